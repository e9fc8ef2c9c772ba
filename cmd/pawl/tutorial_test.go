package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/shared/proc"
)

// reader types the manual's commands, as a person with a new home folder would.
type reader struct {
	t    *testing.T
	home string
	env  []string
}

func newReader(t *testing.T) reader {
	home := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(gitConfig), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(home, "folder"), []byte(home), 0o600))
	r := reader{t, home, append(sharedEnvironment(t), "HOME="+home)}
	// Go's telemetry would go on writing there while the folder is removed.
	output, failed := r.types("go telemetry off")
	require.False(t, failed, output)
	return r
}

// types runs commands in the folder where the last ones ended, up to the first that fails, and returns all their output.
func (r reader) types(commands string) (output string, failed bool) {
	script := `exec 2>&1; cd "$(cat ~/folder)"; trap 'pwd >~/folder' EXIT; set -e` + "\n" + commands
	out, err := proc.Capture(r.t.Context(), proc.Command{Argv: []string{"bash", "-c", script}, Env: r.env})
	return string(out), err != nil
}

// blocksOf returns a page's fenced blocks, each as its whole text, its language and its content.
func blocksOf(t *testing.T, page string) [][]string {
	content, err := os.ReadFile(filepath.Join("../..", page))
	require.NoError(t, err)
	return regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$").FindAllStringSubmatch(string(content), -1)
}

// requireExcerpt wants each line of an excerpt as a whole line of the output, in that order. "…" stands for any lines.
func requireExcerpt(t *testing.T, excerpt, output string) {
	t.Helper()
	rest := slices.Collect(strings.Lines(output))
	for line := range strings.Lines(excerpt) {
		if line != "…\n" {
			i := slices.Index(rest, line)
			require.GreaterOrEqual(t, i, 0, "want the line %q in:\n%s", line, output)
			rest = rest[i+1:]
		}
	}
}

// Each sh block of the tutorial is typed, and the text block after it is an excerpt of what that prints.
func TestTheTutorialAndTheReadmeWorkAsWritten(t *testing.T) {
	t.Parallel()
	r := newReader(t)
	var all, last string
	failures := 0
	for _, block := range blocksOf(t, "docs/tutorial.md") {
		if block[1] == "text" {
			requireExcerpt(t, block[2], last)
			continue
		}
		require.Equal(t, "sh", block[1])
		output, failed := r.types(block[2])
		if failed {
			require.Contains(t, output, "\nFailed:\n", "only the run with a failed task may fail")
			failures++
		}
		all, last = all+output, output
	}
	assert.Equal(t, 1, failures)

	readme := blocksOf(t, "README.md")
	requireExcerpt(t, readme[0][2], all)
	scripted := slices.IndexFunc(readme, func(block []string) bool { return strings.Contains(block[2], "--agent-cmd") })
	require.Positive(t, scripted)
	output, failed := r.types(readme[scripted][2] + "git show main:NOTES.md")
	require.False(t, failed, output)
	assert.Regexp(t, `(?m)^T1  green `, output)
}
