//go:build bench

package bench

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/sourcegraph/conc"
	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/cmd/pawl/internal/temporaltest"
	"github.com/pawl-run/pawl/shared/proc"
)

// onWorkers times a run from a cold start, on so many workers that poll already. They share this machine with it.
func (r *rig) onWorkers(address string, count int, workerFlags string, run contender) float64 {
	r.restore()
	r.sh("cd ..; rm -rf hub.git worker-*; git clone -q --bare repo hub.git")
	ctx, stop := context.WithCancel(r.b.Context())
	var workers conc.WaitGroup
	defer workers.Wait()
	defer stop()
	for n := range count {
		script := fmt.Sprintf("exec pawl-remote worker --address %s --git hub.git --dir worker-%d %s 2>worker-%[2]d.log", address, n, workerFlags)
		workers.Go(func() {
			// One that fails never says that it polls.
			_, _ = proc.Supervise(ctx, proc.Job{Command: proc.Command{Argv: []string{"bash", "-c", script}, Dir: r.top, Env: r.env}})
		})
		require.Eventually(r.b, func() bool {
			log, _ := os.ReadFile(filepath.Join(r.top, fmt.Sprintf("worker-%d.log", n)))
			return strings.Contains(string(log), "whoever can submit")
		}, time.Minute, 20*time.Millisecond)
	}
	began := time.Now()
	r.sh(run.script)
	took := time.Since(began).Seconds()
	r.sh(run.verify)
	return took
}

func BenchmarkWorkers(b *testing.B) {
	const count, rounds = 24, 3
	r, server := newRig(b, 50), temporaltest.Start(b)
	run := r.pawl("spread", withCheck(check, tasks(1, count, nil)), count, "sleep 2; "+agent, "--git ../hub.git --remote "+server.Address)
	times := map[int][]float64{}
	for range rounds {
		for _, workers := range []int{1, 2, 4} {
			times[workers] = append(times[workers], r.onWorkers(server.Address, workers, "--jobs 1", run))
		}
	}
	for _, workers := range []int{1, 2, 4} {
		took := median(times[workers])
		fmt.Printf("%d tasks of 2 s, %d workers of one job: %5.1f s, %5.1f tasks a minute, %.2fx one worker\n", count, workers, took, count/took*60, median(times[1])/took)
	}
	show(b, "four workers; one, of which 3.2x is 0.3125 (s)", median(times[4]), median(times[1]), 1/3.2)
}

// BenchmarkWorkersOverhead leaves only pawl's own work, with git's and Temporal's.
func BenchmarkWorkersOverhead(b *testing.B) {
	const count = 100
	r, server := newRig(b, 50), temporaltest.Start(b)
	run := r.pawl("quick", withCheck(check, tasks(1, count, nil)), count, agent, "--jobs 16 --git ../hub.git --remote "+server.Address)
	times := make([]float64, 3)
	for i := range times {
		times[i] = r.onWorkers(server.Address, 4, "--jobs 4", run)
	}
	fmt.Printf("%d instant tasks, four workers of four jobs: %.1f s, %.1f tasks a second\n", count, median(times), count/median(times))
}
