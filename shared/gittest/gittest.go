// Package gittest makes real repositories for tests, out of reach of the user's own git settings.
package gittest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/shared/proc"
)

const config = `[user]
	name = Tester
	email = tester@example.com
	useConfigOnly = true
[init]
	defaultBranch = main
[protocol "file"]
	allow = always
`

// New gives the test a private home, and returns a new repository in which script has run.
// It lies alone in a temporary folder, and its path has a space.
func New(t *testing.T, script string) string {
	t.Helper()
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "GIT_") || name == "XDG_CONFIG_HOME" {
			t.Setenv(name, "")
			require.NoError(t, os.Unsetenv(name))
		}
	}
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	require.NoError(t, os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(config), 0o600))
	parent, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	Sh(t, parent, "git init -q 'my repo'; cd 'my repo'\n"+script)
	return filepath.Join(parent, "my repo")
}

// Sh runs a bash script in dir, and returns its output without surrounding space. It must succeed.
// The script may call `save`, which commits everything.
func Sh(t *testing.T, dir, script string) string {
	t.Helper()
	const save = `save() { git add -A; git commit -q --allow-empty -m "${1:-work}"; }` + "\n"
	out, err := proc.Capture(t.Context(), proc.Command{Argv: []string{"bash", "-eo", "pipefail", "-c", save + script}, Dir: dir})
	require.NoError(t, err, "%s\n%s", script, out)
	return strings.TrimSpace(string(out))
}
