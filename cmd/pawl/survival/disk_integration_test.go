//go:build integration && linux

package survival

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/shared/proc"
	"github.com/pawl-run/pawl/store/journal"
)

// smallDisk moves the repository and the worktrees to a tmpfs for the time of a script.
const smallDisk = `cd; mkdir disk; mount -t tmpfs -o size=4m tmpfs disk
cp -a repo disk/; mount --bind disk/repo repo; export XDG_STATE_HOME=~/disk/state
(cd repo; %s)
umount repo; rm -rf repo; cp -a disk/repo .`

// onSmallDisk runs a script in a mount namespace of its own. It may call `leave BYTES`, which fills the rest of the disk.
func (s *site) onSmallDisk(script string) {
	s.install("systemd-inhibit", "exit 1")
	s.install("leave", `cat /dev/zero > ~/disk/ballast 2>/dev/null || truncate -s "-$1" ~/disk/ballast`)
	own := s.usersOwn()
	_, err := proc.Capture(s.Context(), proc.Command{
		Argv: []string{"unshare", "--map-root-user", "--mount", "bash", "-ec", fmt.Sprintf(smallDisk, script)},
		Env:  append(s.env, fmt.Sprintf("PATH=%s/bin:%s:/usr/bin:/bin", s.home, toolbox)),
	})
	require.NoError(s, err, s.read("output"))
	assert.Equal(s, own, s.usersOwn())
	assert.Zero(s, s.requireAtRest())
	assert.Empty(s, s.events(journal.Noticed))
}

// Each run finds one more page free than the last, so the disk fills at one write after another.
func TestIntegrationAFullDiskStopsTheRunAndFailsNoTask(t *testing.T) {
	t.Parallel()
	// A link takes no page, so the agent itself never fails.
	s := newSite(t, `task = [{ id = "A", title = "A", files = ["A"], check = "test -L A" }, { id = "B", title = "B", files = ["B"], check = "test -L B" }]`)
	s.onSmallDisk(`for ((free = 0; ; free += 4096)); do
		leave $free; test $free -lt 1000000
		if pawl run --retries=0 --agent-cmd 'ln -sf done $PAWL_TASK' > ~/output 2>&1; then break; else test $? = 2; fi
	done`)
	assert.Equal(t, "A\nB", s.sh("git log --format=%s main..pawl/repo | sort"))
}

func TestIntegrationWorkThatDoesNotFitIsSavedOnceThereIsRoom(t *testing.T) {
	t.Parallel()
	s := newSite(t, `task = [{ id = "A", title = "A", check = "test -s big" }]`)
	s.onSmallDisk(`pawl run --retries=0 --agent-cmd 'head -c 500000 /dev/urandom > big; leave 200000' > ~/output 2>&1 && false
		grep -q 'could not be saved yet' ~/output
		rm ~/disk/ballast; pawl run --retries=0 --agent-cmd false > ~/output 2>&1`)
	assert.Equal(t, "500000", s.sh("git cat-file -s pawl/repo:big"))
}
