//go:build soak

package survival

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/store/journal"
)

var seed = flag.Uint64("seed", 1, "chooses the soak's plan and the instants of its kills")

func TestSoakEveryStepOfAStackedQueue(t *testing.T) { stackedQueue.run(t) }

// In the run that docs/guarantees.md cites, all 500 kills hit a live run with work remaining, and cut 79 sessions short.
// After the 250 kills that were timed, the last process was gone within 17 ms.
func TestSoakRandomKills(t *testing.T) {
	const taskCount, kills, reserve = 200, 500, 20
	random := rand.New(rand.NewPCG(*seed, 0))
	var plan strings.Builder
	var ids []string
	for i := range taskCount {
		ids = append(ids, fmt.Sprintf("T%03d", i))
		plan.WriteString(tasks("true", ids[i]))
		if i == taskCount-1 {
			fmt.Fprintf(&plan, "after = [\"%s\"]\n", strings.Join(ids[:i], `", "`))
		} else if i > 0 && random.IntN(3) == 0 {
			fmt.Fprintf(&plan, "after = [%q]\n", ids[random.IntN(i)])
		}
	}
	s := newSite(t, plan.String())
	own := s.usersOwn()
	follower, runs := s.journal(), 0
	countRuns := func(event *journal.Event) {
		if event.Type == journal.RunStarted {
			runs++
		}
	}

	// A run's longest life is steered so that the kills are spread over the whole plan, however fast the machine is.
	const usualLife = 200 * time.Millisecond
	life, remaining := usualLife, taskCount
	var slowestEnd time.Duration
	for kill := 1; kill <= kills; kill++ {
		r := s.start("export WORK_TIME=0.02", ledgerAgent, "--jobs=4")
		require.Eventually(t, func() bool {
			return follower.Read(countRuns) == nil && runs == kill
		}, patience, time.Millisecond, "run %d did not begin", kill)
		time.Sleep(time.Duration(random.Int64N(1 + int64(life))))
		s.write(r.dir+"/killed", "")
		r.signal(syscall.SIGKILL)
		r.requireExit(killed)
		if died := time.Now(); kill%2 == 0 { // The other restarts race with the clean-up.
			r.await(r.gone, "a process was left behind")
			slowestEnd = max(slowestEnd, time.Since(died))
		}
		remaining = s.requireAtRest()
		require.Positive(t, remaining, "kill %d hit no work", kill)
		behind := remaining - reserve - (taskCount-reserve)*(kills-kill)/kills
		life = time.Duration(float64(usualLife) * math.Exp2(min(float64(behind)/3, 4)))
	}
	require.Empty(t, s.events(journal.RunEnded), "every kill must hit a live run")
	s.start("", ledgerAgent, "--jobs=4").requireExit(0)
	s.requireAllLandedOnce(ids...)
	assert.Equal(t, own, s.usersOwn())
	s.sh("git fsck --no-dangling")

	endings := map[journal.Ending]int{}
	for _, event := range s.events(journal.AttemptEnded) {
		if event.Session != nil {
			endings[event.Session.Ending]++
		}
	}
	t.Logf("seed %d: %d kills, %d tasks left after the last; sessions %v; %d announced moves withdrawn; processes gone within %s; %s worktrees",
		*seed, kills, remaining, endings, len(s.events(journal.NotLanded)), slowestEnd.Round(time.Millisecond), s.sh("git worktree list | grep -c detached"))
}
