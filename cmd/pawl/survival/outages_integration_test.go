//go:build integration

package survival

import (
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/orchestrator/status"
	"github.com/pawl-run/pawl/store/journal"
)

// twoWorkers returns a run of task A that is half way on w1, with w2 standing by.
func twoWorkers(t *testing.T) (f *farm, driver, first *run) {
	f = newFarm(t, tasks("true", "A"))
	first = f.worker("w1", "", workerAgent)
	driver = f.halfWay("w1")
	f.worker("w2", "", workerAgent)
	return f, driver, first
}

const lateWork = `git show $(git for-each-ref --format='%(refname)' 'refs/pawl/repo/attempts/A/1-late-*'):A`

// On two AMD EPYC cores, a killed worker's session reached the next worker after 12 to 13 s, and a frozen one's after 25 s.
func TestIntegrationAKilledWorkersAttemptGoesOnFromItsCheckpoint(t *testing.T) {
	f, driver, first := twoWorkers(t)
	first.signal(syscall.SIGKILL)
	killed := time.Now()
	first.await(first.gone, "a process was left behind")
	f.awaitFiles("A.finished-w2")
	t.Logf("the next worker had it after %s", time.Since(killed))
	driver.requireExit(0)
	f.requireLanded("half\ndone by w2", "w1 A\nw2 A\n")
	assert.Contains(t, f.read("prompt-w2"), "lost its machine")
	assert.Regexp(t, `(?s)on worker w2.*half way on w1.*worker w2 goes on.*finished on w2`, f.sh("pawl logs A"))

	// What the dead worker had not pushed is still in its worktree.
	f.sh("for file in ~/w1/.local/state/pawl/workers/*/worktrees/agent-1/A; do echo unpushed >> $file; done")
	f.worker("w1", "", workerAgent).awaitOutput("as a late result")
	assert.Contains(t, f.drive("").requireExit(0).output(), "will not land")
	assert.Equal(t, "half\nunpushed", f.sh(lateWork))
	assert.Empty(t, f.jobRefs())
}

func TestIntegrationALateResultIsSavedAndNeverLands(t *testing.T) {
	f := newFarm(t, tasks("true", "A"))
	first := f.worker("w1", "", workerAgent, "--only=agents")
	driver := f.halfWay("w1")
	f.worker("w2", "", workerAgent, "--only=agents")
	first.signal(syscall.SIGSTOP)
	frozen := time.Now()
	t.Cleanup(func() { _ = syscall.Kill(first.pid, syscall.SIGCONT) })
	f.write("go", "")
	f.awaitFiles("A.finished-w1", "A.finished-w2")
	t.Logf("the next worker had it after %s", time.Since(frozen))
	first.signal(syscall.SIGCONT)
	first.awaitOutput("no longer this worker's")

	f.worker("judge", "", "--only=gates")
	assert.Contains(t, driver.requireExit(0).output(), "worker w1 gave a late result")
	f.requireLanded("half\ndone by w2", "w1 A\nw2 A\n")
	assert.Equal(t, "half\ndone by w1", f.sh(lateWork))
}

func TestIntegrationAStoppedWorkerHandsItsSessionOn(t *testing.T) {
	f, driver, first := twoWorkers(t)
	first.signal(syscall.SIGTERM)
	first.requireExit(0).await(first.gone, "a process was left behind")
	driver.requireExit(0)
	f.requireLanded("half\ndone by w2", "w1 A\nw2 A\n")
}

func TestIntegrationARestartedDriverTakesUpItsSessions(t *testing.T) {
	for name, finishedMeanwhile := range map[string]bool{"running": false, "finished": true} {
		t.Run(name, func(t *testing.T) {
			f, driver, first := twoWorkers(t)
			driver.signal(syscall.SIGKILL)
			driver.requireExit(killed)
			assert.Equal(t, 1, f.requireAtRest())
			assert.Contains(t, f.sh("pawl status"), "pawl run repo --retries 0 --remote "+f.address+" --git "+f.hub)
			if finishedMeanwhile {
				f.write("go", "")
				first.awaitOutput("the session finished")
			}
			driver = f.drive("")
			driver.awaitOutput("is taken up where it is")
			f.write("go", "")
			driver.requireExit(0)
			f.requireLanded("half\ndone by w1", "w1 A\n")
			assert.Equal(t, "half way on w1\nfinished on w1", f.sh("pawl logs A --raw"))
			assert.Empty(t, f.jobRefs())
		})
	}
}

func TestIntegrationARunWithoutWorkersLeavesTheirSessionsToBeSaved(t *testing.T) {
	f, driver, _ := twoWorkers(t)
	driver.signal(syscall.SIGKILL)
	driver.requireExit(killed)
	assert.Contains(t, f.start("", "--agent-cmd=echo done here > A").requireExit(0).output(), "left with the workers")
	f.drive("").requireExit(0)
	f.awaitAgentGone("A")
	assert.Equal(t, "done here", f.sh("git show pawl/repo:A"))
	assert.Equal(t, "half", f.sh(strings.ReplaceAll(lateWork, "late", "lost")))
}

func TestIntegrationARestartedServerLosesNothing(t *testing.T) {
	for name, forgets := range map[string]bool{"with its data": false, "without its data": true} {
		t.Run(name, func(t *testing.T) {
			f, driver, first := twoWorkers(t)
			f.server.Stop()
			f.write("go", "")
			first.awaitOutput("the session finished")
			f.eventually("the pushed result", func() bool {
				return f.sh(`cd ~/hub.git; git grep -h outcome $(git for-each-ref --format='%(refname)' 'refs/pawl-remote/jobs/*/session-*/*') -- record.json || true`) != ""
			})
			if forgets {
				f.server.Forget()
			}
			f.server.Restart()
			driver.requireExit(0)
			f.requireLanded("half\ndone by w1", "w1 A\n")
		})
	}
}

// A worker cannot tell a server that is away from one that has given it up.
func TestIntegrationTheResultOfAWorkerThatWasCutOffIsLate(t *testing.T) {
	f, driver, first := twoWorkers(t)
	f.server.Stop()
	driver.awaitOutput("waiting for the Temporal server")
	first.awaitOutput("a result would be late")
	f.write("go", "")
	first.awaitOutput("no longer this worker's")
	f.server.Restart()
	assert.Contains(t, driver.requireExit(0).output(), "worker w1 gave a late result")
	assert.Equal(t, "half\ndone by w1", f.sh(lateWork))
	assert.Equal(t, 2, strings.Count(f.read("starts"), "\n"), "another session finished the checkpoint")
	assert.Len(t, f.events(journal.AttemptStarted), 1)
}

func TestIntegrationASessionUnderWaySurvivesAServerThatForgotIt(t *testing.T) {
	f, driver, _ := twoWorkers(t)
	f.server.Stop()
	f.server.Forget()
	f.server.Restart()
	driver.requireExit(0)
	f.awaitAgentGone("A")
	assert.Regexp(t, `^half\ndone by w[12]$`, f.sh("git show pawl/repo:A"))
	assert.Len(t, f.events(journal.AttemptStarted), 1)
}

func TestIntegrationAGitRemoteThatIsAwayCostsOnlyTime(t *testing.T) {
	f, driver, first := twoWorkers(t)
	require.NoError(t, os.Rename(f.hub, f.hub+".away"))
	f.write("go", "")
	first.awaitOutput("waiting for the git remote")
	driver.awaitOutput("worker w1 waits for the git remote")
	require.NoError(t, os.Rename(f.hub+".away", f.hub))
	driver.requireExit(0)
	f.requireLanded("half\ndone by w1", "w1 A\n")
}

func TestIntegrationTheDriverWaitsForTheGitRemoteToo(t *testing.T) {
	f := newFarm(t, tasks("true", "A"))
	f.write("go", "")
	worker := f.worker("w1", "", workerAgent)
	f.install("git", `[ -e ~/away ] && case "$*" in *--dry-run*) ;; *" push "*|*" fetch "*) echo "no route" >&2; exit 128;; esac; exec $TOOLBOX/git "$@"`)
	f.write("away", "")
	driver := f.drive("")
	driver.awaitOutput("waiting for the git remote: git push: no route")
	assert.NotContains(t, worker.output(), "started")
	f.sh("rm ~/away")
	assert.Contains(t, driver.requireExit(0).output(), "the git remote is back")
	f.requireLanded("half\ndone by w1", "w1 A\n")
}

func TestIntegrationCancellingReachesTheAgent(t *testing.T) {
	t.Run("by a signal", func(t *testing.T) {
		f, driver, _ := twoWorkers(t)
		driver.signal(syscall.SIGINT)
		driver.requireExit(130)
		f.awaitAgentGone("A")
		assert.Equal(t, "half", f.sh("git show "+journal.AttemptRef("repo", "A", 1)+":A"))
		f.drive("").requireExit(0)
		assert.Regexp(t, `^half\ndone by w[12]$`, f.sh("git show pawl/repo:A"))
	})
	t.Run("by dropping the task", func(t *testing.T) {
		f, driver, _ := twoWorkers(t)
		f.sh("pawl task drop A --reason 'not needed'")
		f.awaitAgentGone("A")
		driver.requireExit(0)
		assert.Equal(t, status.Dropped, f.status().Tasks[0].Status)
	})
	t.Run("when the driver dies before the end", func(t *testing.T) {
		f := newFarm(t, tasks("true", "A"))
		first := f.worker("w1", "", workerAgent)
		driver := f.halfWay("w1")
		first.signal(syscall.SIGKILL)
		driver.signal(syscall.SIGINT)
		f.eventually("the cancellation", func() bool {
			id := "pawl/" + f.sh(`cd ~/hub.git; git for-each-ref --format='%(refname:lstrip=3)' 'refs/pawl-remote/jobs/*/session-*/request'`)
			return strings.Contains(f.server.Ask("workflow", "show", "-w", strings.TrimSuffix(id, "/request")), "CancelRequested")
		})
		driver.signal(syscall.SIGKILL)
		driver.wait()
		f.worker("w2", "", workerAgent)
		f.drive("").requireExit(0)
		assert.Equal(t, "half\ndone by w2", f.sh("git show pawl/repo:A"))
	})
	t.Run("when its worker is dead", func(t *testing.T) {
		f, driver, first := twoWorkers(t)
		first.signal(syscall.SIGKILL)
		driver.signal(syscall.SIGINT)
		driver.requireExit(130)
		assert.Equal(t, "half", f.sh("git show "+journal.AttemptRef("repo", "A", 1)+":A"))
		assert.Equal(t, "w1 A\n", f.read("starts"))
	})
}

func TestIntegrationPausingWithdrawsWhatNoWorkerHasTaken(t *testing.T) {
	f := newFarm(t, tasks("true", "A"))
	driver := f.drive("")
	driver.awaitOutput("is offered to the workers")
	f.sh("pawl pause")
	driver.awaitOutput("session 1 never began")
	f.worker("w1", "", workerAgent)
	driver.requireExit(3)
	assert.Empty(t, f.read("starts"))
}
