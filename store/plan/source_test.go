package plan

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/shared/paths"
)

func repository(t *testing.T, files ...string) string {
	t.Helper()
	root := filepath.Join(paths.Real(t.TempDir()), "My repo")
	for _, file := range files {
		path := filepath.Join(root, file)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(smallestPlan), 0o600))
	}
	return root
}

func TestLocate(t *testing.T) {
	root := repository(t, "plan.toml", ".pawl/plans/digest/plan.toml", "digest/code.go", "sub/tasks.toml", "sub/mail.toml", "web/plan.toml", "old/digest.toml")
	assert.Len(t, Discover(root), 2)
	for arg, want := range map[string][2]string{
		"digest":             {"digest", ".pawl/plans/digest/plan.toml"},
		".pawl/plans/digest": {"digest", ".pawl/plans/digest/plan.toml"},
		"plan.toml":          {"My-repo", "plan.toml"},
		"My-repo":            {"My-repo", "plan.toml"},
		".":                  {"My-repo", "plan.toml"},
		"sub/tasks.toml":     {"sub", "sub/tasks.toml"},
		"sub/mail":           {"mail", "sub/mail.toml"},
		"web":                {"web", "web/plan.toml"},
	} {
		got, err := Locate(root, root, arg)
		require.NoError(t, err, arg)
		assert.Equal(t, Source{ID: want[0], Name: want[1], Path: filepath.Join(root, want[1])}, got)
	}

	_, err := Locate(root, root, "")
	require.ErrorContains(t, err, "there are 2 plans, so name one: digest (")
	_, err = Locate(root, root, "digets")
	require.ErrorIs(t, err, ErrNotFound)
	require.ErrorContains(t, err, "did you mean digest?")
	_, err = Locate(root, root, "old/digest.toml")
	require.ErrorContains(t, err, "would both be plan digest")
}

func TestTheOnlyPlanIsFoundThroughALinkedFolder(t *testing.T) {
	root, link := repository(t, "plan.toml"), filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Symlink(root, link))
	src, err := Locate(root, link, "")
	require.NoError(t, err)
	p, problems := Load(src, Options{})
	require.Empty(t, problems)
	assert.Equal(t, "pawl/My-repo", p.Branch())
}

func TestNoPlanShowsTheSmallestOne(t *testing.T) {
	root := t.TempDir()
	_, err := Locate(root, root, "")
	require.ErrorIs(t, err, ErrNotFound)
	assert.ErrorContains(t, err, "[[task]]")
}

func TestDerivedIDsAreSafe(t *testing.T) {
	for path, want := range map[string]string{
		"/a b@{c}/PRD.toml": "a-b-c", "/x/.hidden..v1.lock.toml": "hidden-v1-lock", "/~!/plan.toml": "plan", "/plan.toml": "plan",
		"/cafe\u0301/plan.toml": "café", "/a" + strings.Repeat("é", 90) + ".toml": "a" + strings.Repeat("é", 49),
	} {
		assert.Equal(t, want, idOfPath(path))
	}
}
