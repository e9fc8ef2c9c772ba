package limits

import (
	"math"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/store/config"
)

const gib = 1 << 30

var settings = config.Limits{MinJobs: 1, StartJobs: 3, MaxJobs: 9, MemoryPercent: 80, CPUPressure: 60}

// night is a machine with endless work, on which every slot is always filled.
type night struct {
	memory, peak uint64
	// cores is how many sessions it takes to keep every core busy, and quota how many the provider bears.
	cores, quota int
}

// simulate returns the limit at each reading of eight hours, and the provider's refusals.
func (n night) simulate(t *testing.T) (jobs []int, refusals int) {
	now := time.Unix(0, 0)
	c := NewController(settings, 0, now)
	running, pressure := 0, 0.0
	for range 8 * 60 * 12 {
		now = now.Add(5 * time.Second)
		used := uint64(running) * n.peak
		require.LessOrEqual(t, used, max(n.memory, n.peak), "out of memory")
		pressure += (100*math.Min(1, math.Max(0, float64(running-n.cores))/float64(n.cores)) - pressure) / 12
		reading := Reading{
			Machine: Machine{AvailableMemory: n.memory - min(used, n.memory), CPUPressure: pressure},
			Now:     now, SessionPeak: n.peak, Running: running, Backlog: true, RateLimited: running > n.quota,
		}
		if c.Step(reading) {
			require.NotEmpty(t, c.Reason)
		}
		if reading.RateLimited {
			refusals++
		}
		running, jobs = c.Jobs, append(jobs, c.Jobs)
	}
	return jobs, refusals
}

func TestControllerSettlesAtTheTightestBound(t *testing.T) {
	for name, c := range map[string]struct {
		night
		low, high int
	}{
		"a large machine reaches the ceiling": {night{64 * gib, gib / 2, 32, 99}, 9, 9},
		"memory":                              {night{8 * gib, gib, 32, 99}, 4, 5},
		"one session even where none fits":    {night{gib, 2 * gib, 32, 99}, 1, 1},
		"CPU":                                 {night{64 * gib, gib / 2, 4, 99}, 5, 6},
	} {
		t.Run(name, func(t *testing.T) {
			jobs, _ := c.simulate(t)
			for _, n := range jobs[len(jobs)/8:] {
				require.True(t, c.low <= n && n <= c.high, "%d jobs", n)
			}
		})
	}
}

func TestControllerHalvesOnARefusalAndGrowsByOne(t *testing.T) {
	jobs, refusals := night{64 * gib, gib / 2, 32, 5}.simulate(t)
	require.Equal(t, 3, jobs[0])
	for i := 1; i < len(jobs); i++ {
		if jobs[i-1] == 6 {
			require.Equal(t, 3, jobs[i])
		} else {
			require.Contains(t, []int{0, 1}, jobs[i]-jobs[i-1])
		}
	}
	require.InDelta(t, 8*60/15, refusals, 1, "three steps of five minutes lead to each refusal")
}

func TestControllerDoesNotGrowWithoutWork(t *testing.T) {
	c := NewController(settings, 0, time.Unix(0, 0))
	require.False(t, c.Step(Reading{Machine: Machine{AvailableMemory: 64 * gib}, Now: time.Unix(3600, 0)}))
}

func TestContainerRoom(t *testing.T) {
	for name, c := range map[string]struct {
		files map[string]string
		want  uint64
	}{
		"no limit": {map[string]string{"proc/self/cgroup": "0::/a\n", "sys/fs/cgroup/a/memory.max": "max\n"}, math.MaxUint64},
		"a parent's limit, less what cannot be reclaimed": {map[string]string{
			"proc/self/cgroup": "0::/a/b\n", "sys/fs/cgroup/a/b/memory.max": "5000\n", "sys/fs/cgroup/a/memory.max": "1000\n",
			"sys/fs/cgroup/a/memory.current": "700\n", "sys/fs/cgroup/a/memory.stat": "anon 1\ninactive_file 200\n",
		}, 500},
		"version 1, mounted at the top": {map[string]string{
			"proc/self/cgroup": "3:cpu:/x\n4:memory:/docker/x\n", "sys/fs/cgroup/memory/memory.limit_in_bytes": "1000\n",
			"sys/fs/cgroup/memory/memory.usage_in_bytes": "1200\n",
		}, 0},
	} {
		root := fstest.MapFS{}
		for path, content := range c.files {
			root[path] = &fstest.MapFile{Data: []byte(content)}
		}
		require.Equal(t, c.want, containerRoom(root), name)
	}
}

func TestRunSlots(t *testing.T) {
	dir := t.TempDir()
	first, err := TakeRunSlot(dir, 1)
	require.NoError(t, err)
	second, err := TakeRunSlot(dir, 1)
	require.NoError(t, err)
	require.Nil(t, second)
	require.Equal(t, 1, ActiveRuns(dir, 1))
	first()
	require.Zero(t, ActiveRuns(dir, 1))
}
