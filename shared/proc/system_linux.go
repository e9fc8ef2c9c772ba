package proc

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	adoptsOrphans = true
	maxrssUnit    = 1024
)

// executable still names the running program after its file was replaced or deleted.
func executable() (string, error) { return "/proc/self/exe", nil }

func adoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

func dieWithParent(attr *syscall.SysProcAttr, signal syscall.Signal) { attr.Pdeathsig = signal }

// Fields of /proc/PID/stat, counted from the one after the program's name.
const (
	statParent   = 1
	statGroup    = 2
	statBorn     = 19
	statResident = 21
)

// processTable reads one file a process, where gopsutil reads several; it runs every second for every job.
// Zombies are listed, because a process whose first thread has ended looks like one.
func processTable() []process {
	entries, _ := os.ReadDir("/proc")
	var table []process
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if stat, ok := readStat(pid); ok {
			table = append(table, process{pid: pid, parent: int(stat[statParent]), group: int(stat[statGroup]), born: stat[statBorn]})
		}
	}
	return table
}

func residentMemory(members []process) (total uint64) {
	for _, p := range members {
		stat, _ := readStat(p.pid)
		total += uint64(stat[statResident]) * uint64(os.Getpagesize())
	}
	return total
}

func readStat(pid int) (stat [statResident + 1]int64, ok bool) {
	data, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	// The name is in parentheses, and may itself hold spaces and parentheses.
	fields := strings.Fields(string(data[bytes.LastIndexByte(data, ')')+1:]))
	if err != nil || len(fields) < len(stat) {
		return stat, false
	}
	for _, i := range [...]int{statParent, statGroup, statBorn, statResident} {
		stat[i], _ = strconv.ParseInt(fields[i], 10, 64)
	}
	return stat, true
}
