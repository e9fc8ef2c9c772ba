package git

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/shared/gittest"
)

// A reset may skip its scans only where nothing at all was done.
func TestResetSeesEveryKindOfTouch(t *testing.T) {
	dir := gittest.New(t, "mkdir a b; echo one >a/f; echo two >b/f; echo x >.gitignore; git add -A; git commit -qm files")
	repo, err := Open(t.Context(), dir)
	require.NoError(t, err)
	head, err := repo.Resolve(t.Context(), "HEAD")
	require.NoError(t, err)
	state, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	w := repo.Worktree(filepath.Join(state, "tree"))
	for _, touch := range []string{
		"true", "cp -p a/f ../was; echo eno >a/f; touch -r ../was a/f", "chmod +x a/f", "touch a/x", "mkdir a/empty", "rm b/f",
		"mv a c; mv b a; mv c b", "ln a/f ../link; echo eno >../link", "git init -q a",
	} {
		// A file written in the very tick of a reset counts as touched, so the first may not be enough.
		require.Eventually(t, func() bool {
			_, err := w.Reset(t.Context(), head, nil)
			return err == nil && w.untouched()
		}, time.Minute, time.Millisecond)
		gittest.Sh(t, w.Dir, touch)
		require.Equal(t, touch == "true", w.untouched(), touch)
		_, err := w.Reset(t.Context(), head, nil)
		require.NoError(t, err)
		require.Equal(t, "one\nf", gittest.Sh(t, w.Dir, "git status --porcelain --ignored; cat a/f; ls -A a"), touch)
		require.NoError(t, os.RemoveAll(filepath.Join(state, "link")))
	}
}
