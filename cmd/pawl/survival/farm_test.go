//go:build integration || soak

package survival

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/cmd/pawl/internal/temporaltest"
	"github.com/pawl-run/pawl/shared/proc"
	"github.com/pawl-run/pawl/store/journal"
)

var buildRemote = sync.OnceValue(func() error {
	_, err := proc.Capture(context.Background(), proc.Command{
		Argv: []string{"go", "build", "-buildvcs=false", "-o", toolbox, "./cmd/pawl-remote"}, Dir: module, Env: append(os.Environ(), "CGO_ENABLED=0"),
	})
	return err
})

// farm is a site with a Temporal server and a git remote of its own. Each worker has another home, and knows the site's as $SITE.
type farm struct {
	*site
	server       *temporaltest.Server
	address, hub string
}

func newFarm(t *testing.T, plan string) *farm {
	t.Parallel()
	f := &farm{site: newSite(t, plan), server: temporaltest.Start(t)}
	require.NoError(t, buildRemote())
	f.address, f.hub = f.server.Address, filepath.Join(f.home, "hub.git")
	f.capture("git", "init", "-q", "--bare", f.hub)
	return f
}

const workerAgent = `--agent-cmd=. "$SCRIPTS/worker-agent.sh"`

// worker starts one, and waits until it polls.
func (f *farm) worker(name, prelude string, args ...string) *run {
	prelude = "export SITE=$HOME WORKER=" + name + " HOME=$HOME/" + name + "; mkdir -p $HOME; cd\n" + prelude
	w := f.launch(prelude, append([]string{"pawl-remote", "worker", "--address", f.address, "--git", f.hub, "--name", name, "--checkpoint=300ms"}, args...)...)
	w.awaitOutput("whoever can submit")
	return w
}

func (f *farm) drive(prelude string, args ...string) *run {
	return f.start(prelude, append([]string{"--remote", f.address, "--git", f.hub}, args...)...)
}

// halfWay runs the plan until the logs of its task A show that the worker has pushed half of it.
func (f *farm) halfWay(worker string) *run {
	driver := f.drive("")
	f.eventually("a checkpoint", func() bool {
		return strings.Contains(f.read("repo/.git/pawl/repo/attempts/A/1/stdout.log"), "half way on "+worker) &&
			f.sh(`git grep -h half $(git for-each-ref --format='%(refname)^' 'refs/pawl-remote/jobs/*/session-A-*/[0-9]*') -- A || true`) != ""
	})
	return driver
}

func (f *farm) eventually(what string, holds func() bool) {
	f.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			for _, r := range f.runs {
				f.Logf("%s:\n%s", r.dir, r.output())
			}
			require.FailNow(f, "waited in vain for "+what)
		}
	}
}

func (r *run) awaitOutput(words string) {
	r.site.Helper()
	(&farm{site: r.site}).eventually(strconv.Quote(words), func() bool { return strings.Contains(r.output(), words) })
}

// awaitAgentGone waits for the end of the session that did half of a task.
func (f *farm) awaitAgentGone(task string) {
	pid, err := strconv.Atoi(strings.TrimSpace(f.read(task + ".pid")))
	require.NoError(f, err)
	f.eventually("the agent's end", func() bool { return syscall.Kill(pid, 0) != nil })
}

// requireLanded checks that task A landed with that content, in one attempt, from sessions that started so.
func (f *farm) requireLanded(content, starts string) {
	f.Helper()
	assert.Equal(f, content, f.sh("git show pawl/repo:A"))
	assert.Equal(f, starts, f.read("starts"))
	assert.Len(f, f.events(journal.AttemptStarted), 1)
	assert.Len(f, f.events(journal.Landed), 1)
	assert.Empty(f, f.events(journal.Rejected))
}

func (f *farm) jobRefs() string {
	return f.capture("git", "-C", f.hub, "for-each-ref", "refs/pawl-remote/jobs")
}
