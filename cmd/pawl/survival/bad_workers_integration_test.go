//go:build integration

package survival

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pawl-run/pawl/orchestrator/status"
	"github.com/pawl-run/pawl/store/journal"
)

func TestIntegrationAFaultThatEveryWorkerHasStopsTheRunAndIsNamed(t *testing.T) {
	f := newFarm(t, tasks("true", "A"))
	f.worker("bare", "")
	assert.Contains(t, f.drive("").requireExit(2).output(), `pawl: task A: on worker bare: the agent program "claude" was not found`)
	assert.Zero(t, f.status().Tasks[0].Attempts)
}

func TestIntegrationAFaultyWorkersJobWaitsForASoundOne(t *testing.T) {
	f := newFarm(t, tasks("true", "A", "B"))
	f.worker("w1", "", workerAgent, "--jobs=1")
	driver := f.drive("")
	f.eventually("a session", func() bool { return f.read("starts") != "" })
	bare := f.worker("bare", "")
	driver.awaitOutput("a job waits for another worker, as it failed on worker bare")
	// Its rests add up to more than the run's patience with a fault that every worker has.
	f.eventually("five faults", func() bool { return strings.Count(bare.output(), "was not found") >= 5 })
	f.write("go", "")
	driver.requireExit(0)
	assert.Len(t, f.events(journal.AttemptStarted), 2)
}

func TestIntegrationAWorkerThatCannotFetchLeavesJobsToOthers(t *testing.T) {
	f := newFarm(t, tasks("true", "A"))
	f.write("go", "")
	f.sh("ln -s hub.git ~/way")
	f.worker("cut", "", workerAgent, "--git", f.home+"/way")
	f.sh("rm ~/way")
	driver := f.drive("")
	driver.awaitOutput("worker cut waits for the git remote")
	f.worker("w2", "", workerAgent)
	driver.requireExit(0)
	f.requireLanded("half\ndone by w2", "w2 A\n")
}

func TestIntegrationAFailingSetUpIsBlamedOnItsCause(t *testing.T) {
	const settings = "[worktree]\nsetup = 'test -n \"$HAS_TOOLS\" && ! grep -q broken A'\nsetup_inputs = ['A']\n"
	t.Run("the worker", func(t *testing.T) {
		f := newFarm(t, tasks("true", "A"))
		f.write("repo/.pawl/config.toml", settings)
		f.worker("w1", "export HAS_TOOLS=1", "--only=agents", "--agent-cmd=echo done > A")
		f.worker("judge", "", "--only=gates")
		assert.Contains(t, f.drive("").requireExit(2).output(), "pawl: on worker judge: the worktree set-up")
		assert.Equal(t, status.Todo, f.status().Tasks[0].Status)
	})
	t.Run("the work", func(t *testing.T) {
		f := newFarm(t, tasks("true", "A"))
		f.write("repo/.pawl/config.toml", settings)
		f.worker("w1", "export HAS_TOOLS=1", "--agent-cmd=echo done, broken > A")
		f.drive("").requireExit(1)
		assert.Contains(t, f.status().Tasks[0].Reason, "the worktree set-up")
	})
}

func TestIntegrationWhatTheGitRemoteRejectsIsNoOutage(t *testing.T) {
	t.Run("a session's work", func(t *testing.T) {
		f := newFarm(t, tasks("true", "A", "B"))
		f.install("pre-receive", `while read -r old new ref; do ! git grep -q forbidden $new^ -- A 2>/dev/null || exit 1; done`)
		f.sh("mkdir -p ~/hub.git/hooks; cp ~/bin/pre-receive ~/hub.git/hooks")
		f.worker("w1", "", "--dir=yard", `--agent-cmd=echo done forbidden > $PAWL_TASK`)
		assert.Contains(t, f.drive("").requireExit(1).output(), "which worker w1 keeps as refs/pawl-worker/refused/")
		tasks := f.status().Tasks
		assert.Contains(t, tasks[0].Reason, "the git remote refused its work")
		assert.Equal(t, status.Done, tasks[1].Status)
		assert.Equal(t, "done forbidden", f.sh(`cd ~/w1/yard/repo; git show $(git for-each-ref --format='%(refname)' refs/pawl-worker/refused):A`))
	})
	t.Run("a shallow clone", func(t *testing.T) {
		f := newFarm(t, tasks("true", "A"))
		f.sh("git commit -q --allow-empty -m Second; git rev-parse HEAD > .git/shallow")
		assert.Contains(t, f.drive("").requireExit(2).output(), "git fetch --unshallow")
	})
}
