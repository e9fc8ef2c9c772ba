package worktree

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/shared/gittest"
	"github.com/pawl-run/pawl/store/config"
)

// site is a repository, and a state folder that is reached through a link.
type site struct {
	t     *testing.T
	repo  *git.Repo
	state string
}

func newSite(t *testing.T, script string) *site {
	t.Helper()
	root := gittest.New(t, "mkdir ../real; ln -s real ../state; echo a > a\n"+script+"\nsave")
	t.Setenv("VIRTUAL_ENV", "")
	repo, err := git.Open(t.Context(), root)
	require.NoError(t, err)
	return &site{t: t, repo: repo, state: filepath.Join(filepath.Dir(root), "state")}
}

func (s *site) sh(script string) string { return gittest.Sh(s.t, s.repo.Root, script) }

func (s *site) pool(settings config.Worktree) *Pool {
	pool, err := NewPool(s.t.Context(), s.repo, s.state, settings)
	require.NoError(s.t, err)
	s.t.Cleanup(pool.Close)
	return pool
}

func (s *site) acquire(pool *Pool, kind Kind) *Slot {
	slot, err := pool.Acquire(kind, "")
	require.NoError(s.t, err)
	s.t.Cleanup(slot.close)
	return slot
}

func (s *site) slot(settings config.Worktree) *Slot { return s.acquire(s.pool(settings), ForAgents) }

func (s *site) tryPrepare(slot *Slot) error {
	return slot.Prepare(s.t.Context(), s.sh("git rev-parse HEAD"), filepath.Join(s.state, "setup.log"))
}

// in prepares the slot at the user's HEAD, and runs script there.
func (s *site) in(slot *Slot, script string) string {
	s.t.Helper()
	require.NoError(s.t, s.tryPrepare(slot))
	return gittest.Sh(s.t, slot.Dir, script)
}

// saved takes a snapshot, and lists the paths that it changed.
func (s *site) saved(slot *Slot) string {
	s.t.Helper()
	snapshot, err := slot.Snapshot(s.t.Context(), s.sh("git rev-parse HEAD"), "p/T1/1")
	require.NoError(s.t, err)
	require.Empty(s.t, snapshot.Incomplete)
	return s.sh("git diff --name-only HEAD " + snapshot.Commit + " | xargs")
}

func TestAWorktreeIsReusedCleanWithinItsKind(t *testing.T) {
	s := newSite(t, "")
	pool := s.pool(config.Worktree{})
	first := s.acquire(pool, ForAgents)
	s.in(first, "echo x > a; touch junk")
	pool.Release(first)

	assert.NotEqual(t, first.Dir, s.acquire(pool, ForGates).Dir)
	again := s.acquire(pool, ForAgents)
	assert.Equal(t, first.Dir, again.Dir)
	assert.Equal(t, "a\na", s.in(again, "ls; cat a"))

	pool.Release(again)
	pool.Close()
	assert.Equal(t, first.Dir, s.slot(config.Worktree{}).Dir, "by the next run too")
}

func TestPoolsShareNoWorktreeAndNoPort(t *testing.T) {
	s := newSite(t, "")
	pools := []*Pool{s.pool(config.Worktree{}), s.pool(config.Worktree{})}
	dirs, ports := map[string]bool{}, map[string]bool{}
	for i := range 6 {
		slot := s.acquire(pools[i%2], []Kind{ForAgents, ForGates}[i/4])
		env := variables(slot.Environment())
		assert.Equal(t, strconv.Itoa(firstPort+portsPerSlot*slot.number), env["PAWL_PORT"])
		assert.Equal(t, strconv.Itoa(slot.number), env["PAWL_SLOT"])
		dirs[slot.Dir], ports[env["PAWL_PORT"]] = true, true
	}
	assert.Len(t, dirs, 6)
	assert.Len(t, ports, 6)
}

func TestPortsInUseArePassedOver(t *testing.T) {
	s := newSite(t, "")
	first := s.slot(config.Worktree{})
	first.close()
	listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(first.port()+portsPerSlot-1))
	if errors.Is(err, syscall.EADDRINUSE) {
		t.Skip("another program took the port just now")
	}
	require.NoError(t, err)
	defer listener.Close()
	assert.NotEqual(t, first.port(), s.slot(config.Worktree{}).port())
}

func TestLeasedWorkWaitsToBeReclaimed(t *testing.T) {
	s := newSite(t, "")
	dead, next := s.pool(config.Worktree{}), s.pool(config.Worktree{})
	leased := s.acquire(dead, ForAgents)
	s.in(leased, "touch work")
	require.NoError(t, leased.Lease("p/T1/1"))

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := next.Reclaim(cancelled, "p/T1/1")
	require.ErrorIs(t, err, context.Canceled, "it waits while the worktree is locked")

	dead.Release(leased)
	assert.NotEqual(t, leased.Dir, s.acquire(dead, ForAgents).Dir)
	assert.NotEqual(t, leased.Dir, s.acquire(next, ForAgents).Dir)
	none, err := next.Reclaim(t.Context(), "p/T2/1")
	require.NoError(t, err)
	assert.Nil(t, none)

	reclaimed, err := next.Reclaim(t.Context(), "p/T1/1")
	require.NoError(t, err)
	assert.Equal(t, "work", s.saved(reclaimed))
	require.NoError(t, reclaimed.EndLease())
	next.Release(reclaimed)
	assert.Equal(t, leased.Dir, s.acquire(next, ForAgents).Dir)
}

func TestSetAsideWorkIsNeverCleaned(t *testing.T) {
	s := newSite(t, "")
	slot := s.slot(config.Worktree{Setup: new("touch ready")})
	s.in(slot, "touch work")
	require.NoError(t, slot.SetAside("p/T1/1"))
	require.NoError(t, slot.SetAside("p/T1/1"), "again, as after a crash")
	assert.Equal(t, "a\nready", s.in(slot, "ls"))
	assert.FileExists(t, filepath.Join(slot.Aside("p/T1/1"), "work"))
}

func TestAStateFolderThatCannotBeMade(t *testing.T) {
	s := newSite(t, "")
	s.state = os.DevNull
	_, err := s.pool(config.Worktree{}).Acquire(ForAgents, "")
	require.ErrorContains(t, err, "XDG_STATE_HOME")
}
