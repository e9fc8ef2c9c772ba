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

// measure runs pawl, and returns its median seconds and the median peak, in MB, of its process tree.
func (r *rig) measure(rounds int, before func(), args ...string) (seconds, megabytes float64) {
	var times, peaks []float64
	for range rounds {
		before()
		exit, err := proc.Supervise(r.b.Context(), proc.Job{Command: proc.Command{Argv: append([]string{scratch + "/bin/pawl"}, args...), Dir: r.dir, Env: r.env}})
		require.NoError(r.b, err)
		require.Zero(r.b, exit.Code)
		times, peaks = append(times, exit.Duration.Seconds()), append(peaks, float64(exit.PeakMemory)/1e6)
	}
	return median(times), median(peaks)
}

// chains gives each task but every tenth a dependency.
func chains(n int) string {
	if n%10 == 1 {
		return ""
	}
	return fmt.Sprintf(`after = ["T%d"]`, n-1)
}

func BenchmarkTenTimesTheTasks(b *testing.B) {
	r := newRig(b, 50)
	compare := func(what string, size, rounds int, before func(), args ...string) {
		var seconds, megabytes [2]float64
		for i, count := range []int{size / 10, size} {
			r.write("../scale.toml", withCheck(check, tasks(1, count, chains)))
			seconds[i], megabytes[i] = r.measure(rounds, before, append(args, "../scale.toml")...)
		}
		show(b, fmt.Sprintf("%s, %d tasks; a tenth (s)", what, size), seconds[1], seconds[0], 12)
		show(b, fmt.Sprintf("%s, %d tasks; a tenth (MB)", what, size), megabytes[1], megabytes[0], 12)
	}
	compare("validate", 10_000, 5, func() {}, "validate")
	compare("status", 10_000, 5, func() {}, "status")
	compare("dry run", 10_000, 5, func() {}, "run", "--dry-run", "--agent-cmd", agent)
	compare("run", 2000, 3, r.restore, "run", "--jobs", "4", "--agent-cmd", agent)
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
	seconds, _ := r.measure(7, func() {}, "status", "../long.toml")
	show(b, fmt.Sprintf("status on 100,000 events, %d MB; 0.3 s (s)", info.Size()/1e6), seconds, 0.3, 1)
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
