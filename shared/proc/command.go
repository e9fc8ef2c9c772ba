// Package proc is the only package that starts processes. Capture runs short, trusted
// helpers; Supervise runs everything else, and leaves none of its descendants behind.
package proc

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/pawl-run/pawl/shared/debuglog"
)

// grace is how long a process has between SIGTERM and SIGKILL.
const grace = 2 * time.Second

// Command is a program to run. No shell is involved.
type Command struct {
	// Argv[0] is looked up in this process's PATH unless it holds a slash; a relative path starts at Dir.
	Argv []string
	Dir  string
	// Env is the whole environment, in which the last value of a name counts. Nil inherits ours.
	Env []string
	// Stdin need not be read by the program, but must itself never block. Nil is the null device.
	Stdin io.Reader
	// Disposable says that a captured program has nothing to clean up. If this process dies, it gets SIGKILL and not SIGTERM.
	Disposable bool
	// LogAs, if set, stands for Argv in the debug log.
	LogAs []string
}

var errNoProgram = errors.New("the command is empty")

// ErrNotInPath is the cause where a program that is named without a slash cannot be found.
var ErrNotInPath = exec.ErrNotFound

// LookPath finds an executable file, in PATH unless name holds a slash.
func LookPath(name string) (string, error) { return exec.LookPath(name) }

// Become replaces this process with the program at path. It returns only if that fails.
func Become(path string, args []string) error {
	argv := append([]string{path}, args...)
	debuglog.Log("process takes over", "command", argv)
	return syscall.Exec(path, argv, os.Environ())
}
