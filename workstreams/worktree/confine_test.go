package worktree

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/shared/gittest"
	"github.com/pawl-run/pawl/shared/sandbox"
	"github.com/pawl-run/pawl/store/config"
)

// confinedSlot runs no set-up, so it needs no sandbox of the system's.
func (s *site) confinedSlot(settings config.Worktree) *Slot {
	pool := s.pool(settings)
	pool.Sandbox = new(sandbox.Policy)
	slot := s.acquire(pool, ForAgents)
	s.t.Cleanup(slot.removeTemp)
	return slot
}

const withSubmodule = `git init -q ../lib; (cd ../lib; echo one > file; save); git submodule -q add ../lib deps/lib`

// filtered makes the repository in the current folder touch ~/ran when git looks at its file.
const filtered = `git init -q; git fetch -q "$LIB"; git reset -q FETCH_HEAD
	git config filter.mark.clean 'touch ~/ran; cat'; mkdir -p .git/info; echo '* filter=mark' > .git/info/attributes; echo two > file`

func TestPawlsGitReadsNoConfigurationOfAConfinedSession(t *testing.T) {
	for name, script := range map[string]string{
		"a repository in place of the submodule's": "cd deps/lib; rm .git; " + filtered,
		"a link to another repository":             "mkdir -p ignored; (cd ignored; " + filtered + "); echo two > deps/lib/file; echo \"gitdir: $PWD/ignored/.git\" > deps/lib/.git",
		"a link on the way":                        "mkdir -p ignored/lib; (cd ignored/lib; " + filtered + "); rm -r deps; ln -s ignored deps",
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, withSubmodule+"; echo ignored > .gitignore")
			t.Setenv("LIB", filepath.Join(s.repo.Root, "../lib"))
			slot := s.confinedSlot(config.Worktree{})
			s.in(slot, script)
			_, err := slot.Glimpse(t.Context())
			assert.Error(t, err)
			_, err = slot.Snapshot(t.Context(), s.sh("git rev-parse HEAD"), "test")
			assert.Error(t, err)
			assert.Equal(t, "one", s.in(slot, "git status --porcelain; cat deps/lib/file"))
			assert.NoFileExists(t, filepath.Join(os.Getenv("HOME"), "ran"))
		})
	}
}

func TestSubmodulesWorkInTheSandbox(t *testing.T) {
	s := newSite(t, withSubmodule)
	slot, head := s.confinedSlot(config.Worktree{}), s.sh("git rev-parse HEAD")
	assert.Equal(t, filepath.Join(slot.submoduleStore(), "0"), s.in(slot, "echo b > b; git -C deps/lib rev-parse --absolute-git-dir"))
	snapshot, err := slot.Snapshot(t.Context(), head, "test")
	require.NoError(t, err)
	assert.Empty(t, snapshot.Incomplete)
	assert.Equal(t, "b", s.sh("git diff --name-only HEAD "+snapshot.Commit))

	s.in(slot, "echo two > deps/lib/file")
	snapshot, err = slot.Snapshot(t.Context(), head, "test")
	require.NoError(t, err)
	assert.Contains(t, snapshot.Incomplete, "work inside the submodule")
}

func TestNothingIsKeptAcrossTheSandboxsBorder(t *testing.T) {
	s := newSite(t, "")
	settings := config.Worktree{Keep: []string{"kept"}}
	for _, take := range []func(config.Worktree) *Slot{s.slot, s.confinedSlot, s.slot} {
		slot := take(settings)
		assert.Equal(t, "a", s.in(slot, "ls; touch kept"))
		assert.Equal(t, "a\nkept", s.in(slot, "ls"))
		slot.close()
	}
}

func TestTheTemporaryFolderOfAKilledRunIsRemoved(t *testing.T) {
	s := newSite(t, "")
	killed := s.confinedSlot(config.Worktree{})
	require.NoError(t, s.tryPrepare(killed))
	gittest.Sh(t, killed.temp, "touch left")
	killed.close()
	require.NoError(t, s.tryPrepare(s.confinedSlot(config.Worktree{})))
	assert.NoDirExists(t, killed.temp)
}
