package debugview

import (
	"errors"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/shared/debuglog"
)

const (
	secret = `it's "s3cr3t"\` + "\n0123456789"
	head   = "09:05:07.080 debug it happened"
)

func lineOf(t *testing.T, args ...any) string {
	var out strings.Builder
	record := slog.NewRecord(time.Date(2026, 1, 2, 9, 5, 7, 80e6, time.UTC), slog.LevelDebug, "it happened", 0)
	record.Add(args...)
	require.NoError(t, New(&out, []string{"A_TOKEN=" + secret}).Handle(t.Context(), record))
	return out.String()
}

func TestAValueIsMaskedAndThenQuotedAndCut(t *testing.T) {
	pad := strings.Repeat("x", maxValue-10)
	for name, c := range map[string]struct {
		value any
		want  string
	}{
		"a duration":         {1500 * time.Millisecond, " v=1.5s"},
		"nothing":            {nil, ""},
		"empty":              {"", ""},
		"control characters": {"a\nb\r\x1b[2J\u202e\xff", ` v="a\nb\r\x1b[2J\u202e\xff"`},
		"an error":           {errors.New("no " + secret), ` v="no [masked]"`},
		"arguments":          {[]string{"sh", "-c", "echo " + secret}, ` v="sh -c 'echo [masked]'"`},
		"cut at its end":     {pad + secret + "and more", " v=" + pad + "[masked]a…"},
		"cut at its start":   {debuglog.Tail("first" + secret + pad + "\n"), " v=…t[masked]" + pad},
	} {
		assert.Equal(t, head+c.want+"\n", lineOf(t, "v", c.value), name)
	}
}

func TestALineIsBounded(t *testing.T) {
	line := lineOf(t, slices.Repeat([]any{"v", strings.Repeat("\x00", maxValue)}, 3)...)
	assert.Len(t, []rune(line), maxLine+1)
	assert.True(t, strings.HasSuffix(line, "…\n"))
}
