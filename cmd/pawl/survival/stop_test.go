package survival

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/orchestrator/status"
	"github.com/pawl-run/pawl/store/journal"
)

// stubborn does half of its task and then never ends, unless it finds that half.
const stubborn = `--agent-cmd=if [ -e $PAWL_TASK ]; then echo done >> $PAWL_TASK; exit; fi
trap '' TERM INT HUP; echo half > $PAWL_TASK; sleep 600 & : > "$RUN/$PAWL_TASK"; wait`

// requireResumed continues a stopped run of stubborn sessions, whose work must have been saved by then.
func (s *site) requireResumed(ids ...string) {
	s.Helper()
	require.Equal(s, len(ids), s.requireAtRest())
	for _, id := range ids {
		assert.Equal(s, "half", s.sh("git show "+journal.AttemptRef("repo", id, 1)+":"+id))
	}
	s.start("", stubborn).requireExit(0)
	for _, id := range ids {
		assert.Equal(s, "half\ndone", s.sh("git show pawl/repo:"+id))
	}
}

func TestSignalsStopSessionsAndSaveTheirWork(t *testing.T) {
	t.Parallel()
	// Each waits out the grace period, so they wait together.
	codes := map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143, syscall.SIGHUP: 129}
	runs := map[syscall.Signal]*run{}
	for signal := range codes {
		s := newSite(t, tasks("true", "A", "B"))
		runs[signal] = s.start("", stubborn, "--jobs=2")
		s.awaitFiles("run1/A", "run1/B")
		runs[signal].signal(signal)
	}
	for signal, r := range runs {
		assert.Contains(t, r.requireExit(codes[signal]).output(), "the same command continues")
		r.await(r.gone, "a process was left behind")
		r.site.requireResumed("A", "B")
	}
}

func TestBrokenPipesDoNotEndTheRun(t *testing.T) {
	t.Parallel()
	s := newSite(t, tasks("true", "A", "B"))
	const closedPipe = `mkfifo "$RUN/pipe"; exec 3<>"$RUN/pipe" >"$RUN/pipe" 2>&1 3<&-`
	s.start(closedPipe, ledgerAgent, "--json").requireExit(0)
	s.requireAllLandedOnce("A", "B")
}

func TestInterruptionsInARowAreCapped(t *testing.T) {
	t.Parallel()
	s := newSite(t, tasks("true", "A"))
	for range 20 {
		s.start("export KILL_AT='before agent-work.1'", ledgerAgent).requireExit(killed)
	}
	s.start("", ledgerAgent).requireExit(1)
	task := s.status().Tasks[0]
	assert.Equal(t, status.Failed, task.Status)
	assert.Contains(t, task.Reason, "20 of its sessions in a row")
	assert.Equal(t, 20, strings.Count(s.read("ledger"), "started"))

	s.sh("pawl task retry A")
	s.start("", ledgerAgent).requireExit(0)
	s.requireAllLandedOnce("A")
}

func TestARestartRunsAtFullParallelism(t *testing.T) {
	t.Parallel()
	ids := []string{"A", "B", "C", "D"}
	s := newSite(t, tasks("true", ids...))
	const agent = `--agent-cmd=: > "$RUN/$PAWL_TASK"; until [ -e "$RUN/go" ]; do sleep 0.05; done; echo done > $PAWL_TASK`
	allInSession := func() *run {
		r := s.start("", agent, "--jobs=4")
		for _, id := range ids {
			s.awaitFiles(r.dir + "/" + id)
		}
		return r
	}
	first := allInSession()
	first.signal(syscall.SIGKILL)
	first.requireExit(killed)
	second := allInSession()
	s.write(second.dir+"/go", "")
	second.requireExit(0)
	assert.Equal(t, "4", s.sh("git worktree list | grep -c /agent-"), "the dead run's worktrees are used again")
}

func TestTheMachineIsKeptAwakeForAsLongAsTheRunLives(t *testing.T) {
	t.Parallel()
	s := newSite(t, tasks("true", "A"))
	for _, inhibitor := range []string{"systemd-inhibit", "caffeinate"} {
		s.install(inhibitor, `trap ': > "$RUN/released"; exit' TERM; sleep 600 & echo "$*" > "$RUN/awake"; wait`)
	}
	const agent = `--agent-cmd=until [ -s "$RUN/awake" ]; do sleep 0.02; done; [ -e "$RUN/released" ] || . "$SCRIPTS/agent.sh"`
	s.start("export KILL_AT='before agent-work.1'", agent).requireExit(killed)
	s.start("", agent).requireExit(0)
	s.awaitFiles("run1/released", "run2/released")
	assert.Regexp(t, "^(--what=idle:sleep |-i)", s.read("run2/awake"))
}

func TestAFileThatCannotGrowLosesNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t, tasks("true", "A", "B"))
	// The limit rises with each run, and so cuts the journal at one place after another. A restart itself writes
	// about a block, so the steps must grow: else the runs can make no headway until the cap on interruptions fails a task.
	blocks := 1
	for ; ; blocks += 1 + blocks/8 {
		r := s.start(fmt.Sprintf(`exec > >(cat); exec 2>&1; %s; ulimit -f %d`, mayStopSessions, blocks), ledgerAgent)
		if r.wait() == 0 {
			break
		}
		r.requireExit(2).await(r.gone, "a process was left behind")
		require.Contains(t, r.output(), "file too large")
		s.requireAtRest()
	}
	assert.Greater(t, blocks, 3)
	s.requireAllLandedOnce("A", "B")
}
