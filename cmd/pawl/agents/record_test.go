//go:build integration && linux

package agents

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/stretchr/testify/require"
)

var recording = flag.Bool("record", false, "rewrite the streams in session/testdata")

var (
	// bulk are the fields that hold a program's prompts and inventories, or repeat earlier records.
	bulk      = regexp.MustCompile(`^(messages|sections|toolsAdded|tools|slash_commands|skills|agents|plugins|memory_paths|.*_stats|.*_path_.*|.*socket.*)$`)
	localPart = regexp.MustCompile(`[^"\s]*/worktrees?/[^"\s/]*|127\.0\.0\.1:\d+`)
)

// record keeps a session's stream for the tests that run without the programs.
func (s *site) record(name string, a attempt) {
	if !*recording {
		return
	}
	stream, err := os.ReadFile(filepath.Join(a.Folder, "stdout.log"))
	require.NoError(s.t, err)
	var trimmed strings.Builder
	for line := range strings.Lines(strings.ReplaceAll(string(stream), s.root, "")) {
		var record any
		require.NoError(s.t, json.Unmarshal([]byte(localPart.ReplaceAllString(line, "LOCAL")), &record), line)
		require.NoError(s.t, json.NewEncoder(&trimmed).Encode(trim(record)))
	}
	path := filepath.Join("../../../session/testdata", s.name, name+".jsonl")
	require.NoError(s.t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(s.t, os.WriteFile(path, []byte(trimmed.String()), 0o644))
}

func trim(value any) any {
	switch v := value.(type) {
	case map[string]any:
		for key := range v {
			if v[key] = trim(v[key]); bulk.MatchString(key) {
				delete(v, key)
			}
		}
	case []any:
		for i := range v {
			v[i] = trim(v[i])
		}
	case string:
		return v[:min(len(v), 300)]
	}
	return value
}
