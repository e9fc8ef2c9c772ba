package limits

import (
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"runtime"
	"strconv"
	"strings"

	"github.com/shirou/gopsutil/v4/load"
	"github.com/shirou/gopsutil/v4/mem"
)

// Machine is what this machine, or the container on it, has to give.
type Machine struct {
	Cores           int    `json:"cores"`
	AvailableMemory uint64 `json:"available_memory"`
	// CPUPressure is the share of the last minute, in percent, in which some process waited for a core.
	CPUPressure float64 `json:"cpu_pressure"`
}

// Cores heeds a container's CPU limit, as Go's runtime does.
func Cores() int { return runtime.GOMAXPROCS(0) }

// GateJobs leaves each gate two cores, as most test runners use several. Two at least keep a slow gate from stopping all others.
func GateJobs() int { return max(2, Cores()/2) }

// Measure reads the machine. What cannot be read bounds nothing.
func Measure() Machine {
	m := Machine{Cores: Cores(), AvailableMemory: math.MaxUint64}
	if memory, err := mem.VirtualMemory(); err == nil {
		m.AvailableMemory = memory.Available
	}
	root := os.DirFS("/")
	m.AvailableMemory = min(m.AvailableMemory, containerRoom(root))
	var ok bool
	if m.CPUPressure, ok = stallShare(root); !ok {
		if average, err := load.Avg(); err == nil && average.Load1 > float64(m.Cores) {
			m.CPUPressure = 100 * (1 - float64(m.Cores)/average.Load1)
		}
	}
	return m
}

func stallShare(root fs.FS) (share float64, ok bool) {
	data, _ := fs.ReadFile(root, "proc/pressure/cpu")
	var lastTenSeconds float64
	_, err := fmt.Sscanf(string(data), "some avg10=%f avg60=%f", &lastTenSeconds, &share)
	return share, err == nil
}

// containerRoom is the least room under any memory limit of this process's control group or those above it.
func containerRoom(root fs.FS) uint64 {
	room := uint64(math.MaxUint64)
	groups, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) != 3 || fields[1] != "" && fields[1] != "memory" {
			continue
		}
		limitFile, usageFile, cacheKey := "memory.max", "memory.current", "inactive_file"
		if fields[1] == "memory" { // Version 1.
			limitFile, usageFile, cacheKey = "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"
		}
		// Inside a container the group's own folder is often mounted as the top, which the walk ends at.
		for group := path.Clean("/" + fields[2]); ; group = path.Dir(group) {
			dir := path.Join("sys/fs/cgroup", fields[1], group)
			if limit, ok := number(root, path.Join(dir, limitFile), ""); ok {
				usage, _ := number(root, path.Join(dir, usageFile), "")
				cache, _ := number(root, path.Join(dir, "memory.stat"), cacheKey+" ")
				room = min(room, limit-min(limit, usage-min(usage, cache)))
			}
			if group == "/" {
				break
			}
		}
	}
	return room
}

// number reads what follows prefix on the first line that has it.
func number(root fs.FS, file, prefix string) (uint64, bool) {
	data, _ := fs.ReadFile(root, file)
	for line := range strings.Lines(string(data)) {
		if value, ok := strings.CutPrefix(line, prefix); ok {
			n, err := strconv.ParseUint(strings.TrimSpace(value), 10, 64)
			return n, err == nil
		}
	}
	return 0, false
}
