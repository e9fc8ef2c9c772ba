//go:build bench

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/shared/proc"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/state"
)

// measure runs pawl once, and returns its seconds and the peak, in MB, of its process tree.
func (r *rig) measure(args ...string) (seconds, megabytes float64) {
	exit, err := proc.Supervise(r.b.Context(), proc.Job{Command: proc.Command{Argv: append([]string{scratch + "/bin/pawl"}, args...), Dir: r.dir, Env: r.env}})
	require.NoError(r.b, err)
	require.Zero(r.b, exit.Code)
	return exit.Duration.Seconds(), float64(exit.PeakMemory) / 1e6
}

// chains gives each task but every tenth a dependency.
func chains(n int) string {
	if n%10 == 1 {
		return ""
	}
	return fmt.Sprintf(`after = ["T%d"]`, n-1)
}

// againstATenth sets a command on a plan against the same on a tenth of it. They take turns, as a machine's speed drifts.
func (r *rig) againstATenth(what string, size, rounds int, before func(), args ...string) {
	var seconds, megabytes [2][]float64
	for range rounds {
		for i, count := range []int{size / 10, size} {
			r.write("../scale.toml", withCheck(check, tasks(1, count, chains)))
			before()
			took, peak := r.measure(append(args, "../scale.toml")...)
			seconds[i], megabytes[i] = append(seconds[i], took), append(megabytes[i], peak)
		}
	}
	show(r.b, fmt.Sprintf("%s, %d tasks; a tenth (s)", what, size), median(seconds[1]), median(seconds[0]), 12)
	show(r.b, fmt.Sprintf("%s, %d tasks; a tenth (MB)", what, size), median(megabytes[1]), median(megabytes[0]), 12)
}

func BenchmarkLargePlan(b *testing.B) {
	r := newRig(b, 50)
	r.againstATenth("validate", 10_000, 5, func() {}, "validate")
	r.againstATenth("status", 10_000, 5, func() {}, "status")
	r.againstATenth("dry run", 10_000, 5, func() {}, "run", "--dry-run", "--agent-cmd", agent)
}

// BenchmarkLongRunThatAdds lets each task add a file, so the longer run also works on a larger repository.
func BenchmarkLongRunThatAdds(b *testing.B) {
	r := newRig(b, 50)
	r.againstATenth("a run that adds files", 2000, 3, r.restore, "run", "--jobs", "4", "--agent-cmd", agent)
}

// BenchmarkLongRunThatEdits lets each task change a file, so both runs work on the same repository.
func BenchmarkLongRunThatEdits(b *testing.B) {
	r := newRig(b, 50)
	r.sh("cd ../pristine; mkdir out; for n in $(seq 2000); do echo >out/T$n.txt; done; git add out; git commit -qm Files")
	r.againstATenth("a run that edits files", 2000, 3, r.restore, "run", "--jobs", "4", "--agent-cmd", agent)
}

// BenchmarkLongJournal repeats the events of a real run, for new tasks, until there are 100,000.
func BenchmarkLongJournal(b *testing.B) {
	r := newRig(b, 50)
	r.sh(r.pawl("long", withCheck(check, tasks(1, 1, nil)), 1, agent, "").script)
	dir := journal.DirOf(filepath.Join(r.dir, ".git"), "long")
	var perTask, events []journal.Event
	require.NoError(b, journal.Open(dir).Read(func(e *journal.Event) {
		if e.Task != "" {
			perTask = append(perTask, *e)
		}
	}))
	const count = 1000
	for n := 0; len(events) < 100_000; n++ {
		for _, e := range perTask {
			e.Task = fmt.Sprint("T", 1+n%count)
			if e.GateRun != nil {
				run := *e.GateRun
				run.ID, e.GateRun = fmt.Sprintf("%020d", n), &run
			}
			events = append(events, e)
		}
	}
	store, err := state.Open(dir, "")
	require.NoError(b, err)
	require.NoError(b, store.Record(events...))
	require.NoError(b, store.Close())
	r.write("../long.toml", withCheck(check, tasks(1, count, nil)))
	info, err := os.Stat(dir.JournalFile())
	require.NoError(b, err)
	times := make([]float64, 21)
	for i := range times {
		times[i], _ = r.measure("status", "../long.toml")
	}
	show(b, fmt.Sprintf("status on 100,000 events, %d MB; 0.3 s (s)", info.Size()/1e6), median(times), 0.3, 1)
}

// BenchmarkManySessions holds 64 sessions until all have started, and reads the driver's peak from the last.
func BenchmarkManySessions(b *testing.B) {
	r := newRig(b, 50)
	wait := `echo >>$TOP/started; until [ $(grep -c "" $TOP/started) = 64 ]; do sleep 0.5; done; grep VmHWM /proc/$(cat $TOP/pid)/status >>$TOP/peak; `
	c := r.pawl("wide", withCheck(check, tasks(1, 64, nil)), 64, wait+agent, "--jobs 64")
	began := time.Now()
	r.sh("echo $$ >../pid; exec " + strings.Split(c.script, " || ")[0])
	r.sh(c.verify)
	peaks := regexp.MustCompile(`[0-9]+`).FindAllString(r.sh("cat ../peak"), -1)
	kilobytes, err := strconv.Atoi(peaks[len(peaks)-1])
	require.NoError(b, err)
	fmt.Printf("64 sessions at once: the driver's peak memory is %d MB (the run took %.1f s)\n", kilobytes/1000, time.Since(began).Seconds())
}
