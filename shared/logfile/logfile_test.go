package logfile

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func read(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(data)
}

func TestALogIsPrivateMaskedAndWrittenAtOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "out.log")
	w, err := Create(path, []string{"A_TOKEN=sk-12345678"})
	require.NoError(t, err)
	for _, part := range []string{"one sk-123", "45678 two sk-"} {
		_, err = io.WriteString(w, part)
		require.NoError(t, err)
	}
	assert.Equal(t, "one [masked] two ", read(t, path))
	assert.Equal(t, "one [masked] two sk-", w.Tail())
	require.NoError(t, w.Close())
	assert.Equal(t, "one [masked] two sk-", read(t, path))
	assert.Equal(t, "one [masked] two sk-", w.Tail())

	for name, mode := range map[string]os.FileMode{path: 0o600, filepath.Dir(path): 0o700} {
		info, err := os.Stat(name)
		require.NoError(t, err)
		assert.Equal(t, mode, info.Mode().Perm())
	}
}

func TestALongLogKeepsItsStartAndEnd(t *testing.T) {
	const size = 4000
	for _, lines := range []int{200, 300, 380, 400, 5000} {
		path := filepath.Join(t.TempDir(), "out.log")
		w, err := create(path, nil, size)
		require.NoError(t, err)
		var written, unclosed strings.Builder
		for i := range lines {
			_, err = fmt.Fprintf(io.MultiWriter(w, &written), "%09d\n", i)
			require.NoError(t, err)
		}
		require.NoError(t, Copy(&unclosed, path))
		require.NoError(t, w.Close())

		all, stored := written.String(), read(t, path)
		assert.LessOrEqual(t, len(stored), size)
		assert.True(t, strings.HasSuffix(unclosed.String(), all[len(all)-size/5:]))
		assert.True(t, strings.HasSuffix(all, w.Tail()))
		if lines < 400 {
			assert.Equal(t, all, stored)
		} else {
			_, end, _ := strings.Cut(stored, " bytes here]\n")
			note := fmt.Sprintf("\n[pawl left out %d bytes here]\n", len(all)-size/2-len(end))
			assert.Equal(t, all[:size/2]+note+all[len(all)-len(end):], stored)
		}
		files, err := os.ReadDir(filepath.Dir(path))
		require.NoError(t, err)
		assert.Len(t, files, 1)
	}
}
