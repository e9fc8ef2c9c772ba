//go:build soak

package survival

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/store/journal"
)

func TestSoakWorkersUnderRandomFaults(t *testing.T) {
	const taskCount, mostFaults = 80, 300
	var ids []string
	for i := range taskCount {
		ids = append(ids, fmt.Sprintf("T%02d", i))
	}
	// The last task keeps the run alive through all of the faults.
	f := newFarm(t, tasks("true", ids...)+tasks("true", "last")+`after = ["`+strings.Join(ids, `", "`)+"\"]\n")
	const agent = `--agent-cmd=echo $PAWL_TASK >> $SITE/starts; echo "begun $WORKER" >> $PAWL_TASK; sleep 2
		while [ $PAWL_TASK = last ] && [ ! -e $SITE/calm ]; do sleep 0.1; done; echo done >> $PAWL_TASK`
	start := func(n int) *run {
		return f.worker(fmt.Sprint("w", n), "", agent, "--jobs=1", "--dir=yard")
	}
	workers, driver := []*run{start(0), start(1), start(2)}, f.drive("")
	random, dealt := rand.New(rand.NewPCG(*seed, 0)), map[string]int{}
	moment := func() { time.Sleep(time.Duration(random.Int64N(int64(4 * time.Second)))) }
	endWorker := func(signal syscall.Signal) {
		n := random.IntN(len(workers))
		workers[n].signal(signal)
		workers[n].await(workers[n].gone, "a process was left behind")
		workers[n] = start(n)
	}
	for fault := 0; len(f.events(journal.Landed)) < taskCount; fault++ {
		require.Less(t, fault, mostFaults, "the plan makes no headway")
		driver.awaitOutput("at once")
		moment()
		kinds := []string{"driver killed", "driver killed", "driver killed", "worker killed", "worker killed", "worker stopped", "git remote away", "server restarted"}
		kind := kinds[random.IntN(len(kinds))]
		switch dealt[kind]++; kind {
		case "driver killed":
			driver.signal(syscall.SIGKILL)
			driver.requireExit(killed)
			driver = f.drive("")
		case "worker killed":
			endWorker(syscall.SIGKILL)
		case "worker stopped":
			endWorker(syscall.SIGTERM)
		case "git remote away":
			require.NoError(t, os.Rename(f.hub, f.hub+".away"))
			moment()
			require.NoError(t, os.Rename(f.hub+".away", f.hub))
		default:
			f.server.Stop()
			f.server.Restart()
		}
	}
	f.write("calm", "")
	driver.requireExit(0)

	var landed []string
	for _, event := range f.events(journal.Landed) {
		landed = append(landed, event.Task)
	}
	require.ElementsMatch(t, append(ids, "last"), landed)
	assert.ElementsMatch(t, landed, strings.Fields(f.sh("git log --format=%s main..pawl/repo")))
	assert.Empty(t, f.events(journal.Rejected))
	f.sh("pawl audit; git fsck --no-dangling")
	t.Logf("seed %d: %v; %d sessions for %d tasks; %d late results",
		*seed, dealt, strings.Count(f.read("starts"), "\n"), len(landed), len(f.events(journal.Noticed)))
}
