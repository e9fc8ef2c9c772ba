package proc

import (
	"os"
	"syscall"

	psutil "github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sys/unix"
)

// macOS has no subreaper and no parent-death signal. A process escapes if it leaves the job's
// group and loses its parent before any sample has seen it.
const (
	adoptsOrphans = false
	maxrssUnit    = 1
)

const stateZombie = 5

func executable() (string, error) { return os.Executable() }

func adoptOrphans() error { return nil }

func dieWithParent(*syscall.SysProcAttr, syscall.Signal) {}

func processTable() []process {
	rows, _ := unix.SysctlKinfoProcSlice("kern.proc.all")
	var table []process
	for i := range rows {
		if row := &rows[i]; row.Proc.P_stat != stateZombie {
			table = append(table, process{
				pid: int(row.Proc.P_pid), parent: int(row.Eproc.Ppid), group: int(row.Eproc.Pgid),
				born: row.Proc.P_starttime.Nano(),
			})
		}
	}
	return table
}

func residentMemory(members []process) (total uint64) {
	for _, p := range members {
		if memory, err := (&psutil.Process{Pid: int32(p.pid)}).MemoryInfo(); err == nil {
			total += memory.RSS
		}
	}
	return total
}
