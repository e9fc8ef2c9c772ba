package proc

import (
	"encoding/json"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Exit is how a supervised process ended.
type Exit struct {
	// Code is 128 plus the signal's number where a signal ended the process.
	Code int `json:"code"`
	// Signal names that signal, such as "SIGKILL".
	Signal string `json:"signal,omitempty"`
	// Stopped means that the job was cancelled or its driver died, so Code says nothing of its work.
	Stopped bool `json:"stopped,omitempty"`
	// PeakMemory is the most resident memory seen in the whole process tree, in bytes.
	PeakMemory uint64        `json:"peak_memory,omitempty"`
	Duration   time.Duration `json:"duration_ns"`
}

func exitOf(status syscall.WaitStatus) Exit {
	if status.Signaled() {
		return Exit{Code: 128 + int(status.Signal()), Signal: unix.SignalName(status.Signal())}
	}
	return Exit{Code: status.ExitStatus()}
}

// ReadExit reads a Job's ExitFile. It reports false unless the process exited by itself.
func ReadExit(path string) (Exit, bool) {
	var exit Exit
	data, err := os.ReadFile(path)
	if err != nil || json.Unmarshal(data, &exit) != nil {
		return Exit{}, false
	}
	return exit, true
}

func writeExit(path string, exit Exit) error {
	data, err := json.Marshal(exit)
	if err != nil {
		return err
	}
	if err := os.WriteFile(path+".tmp", data, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".tmp", path)
}
