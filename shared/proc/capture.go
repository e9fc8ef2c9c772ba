package proc

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"runtime"
	"strings"
	"syscall"

	"github.com/pawl-run/pawl/shared/debuglog"
)

const maxStderr = 16 << 10

// ExitError reports that a captured command ran and failed.
type ExitError struct {
	// Code is 128 plus the signal's number where a signal ended the process.
	Code int
	// Stderr is the end of what the command wrote there, without surrounding space.
	Stderr string
}

func (e *ExitError) Error() string {
	if e.Stderr == "" {
		return fmt.Sprintf("exit %d", e.Code)
	}
	return fmt.Sprintf("exit %d: %s", e.Code, e.Stderr)
}

// Capture runs a short, trusted helper and returns its stdout, also when it fails with an
// *ExitError. The helper has no terminal, so Ctrl-C reaches it only through ctx, whose error
// is then returned. What it leaves running after its own exit is neither awaited nor ended.
func Capture(ctx context.Context, c Command) ([]byte, error) {
	var stdout bytes.Buffer
	err := Stream(ctx, c, &stdout)
	return stdout.Bytes(), err
}

// Stream is Capture for output of any size.
func Stream(ctx context.Context, c Command, stdout io.Writer) (err error) {
	if len(c.Argv) == 0 {
		return errNoProgram
	}
	var stderr lastBytes
	if debuglog.On() {
		logEnd := c.logStart(ctx)
		defer func() { logEnd(helperOutcome(err, stderr)...) }()
	}
	out, err := newOutput(stdout, false)
	if err != nil {
		return err
	}
	errOut, err := newOutput(&stderr, false)
	if err != nil {
		return errors.Join(err, out.finish())
	}

	cmd := exec.CommandContext(ctx, c.Argv[0], c.Argv[1:]...)
	cmd.Dir, cmd.Env = c.Dir, c.Env
	cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Stdin, out.child, errOut.child
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	dieWithParent(cmd.SysProcAttr, syscall.SIGTERM)
	if c.Disposable {
		dieWithParent(cmd.SysProcAttr, syscall.SIGKILL)
	}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = grace

	// The parent-death signal is sent when the starting thread ends, so that thread must stay ours.
	runtime.LockOSThread()
	err = cmd.Run()
	runtime.UnlockOSThread()
	outputErr := errors.Join(out.finish(), errOut.finish())

	var failed *exec.ExitError
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		err = outputErr
	case ctx.Err() != nil:
		if cmd.Process != nil {
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		}
		err = ctx.Err()
	case errors.As(err, &failed):
		err = &ExitError{Code: exitOf(failed.Sys().(syscall.WaitStatus)).Code, Stderr: strings.TrimSpace(string(stderr))}
	}
	return err
}

type lastBytes []byte

func (b *lastBytes) Write(p []byte) (int, error) {
	*b = append(*b, p...)
	*b = (*b)[max(0, len(*b)-maxStderr):]
	return len(p), nil
}
