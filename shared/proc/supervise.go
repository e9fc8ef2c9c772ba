package proc

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"syscall"

	"github.com/pawl-run/pawl/shared/debuglog"
)

// Job is a command that may hang, ignore signals or leave processes behind.
type Job struct {
	Command
	// Stdout and Stderr may be nil. They are written to concurrently, unless they are the same
	// writer, which then gets both in the order of writing.
	Stdout, Stderr io.Writer
	// Terminal puts stdout on a raw pseudo-terminal, which is not a controlling terminal.
	Terminal bool
	// Hold are files, typically locked, that stay open until every process of the job is gone,
	// even if this process dies. The job does not inherit them.
	Hold []*os.File
	// ExitFile, if set, is written as soon as the process exits by itself. See ReadExit.
	ExitFile string
	// Confinement, if set, holds for the job or keeps it from starting.
	Confinement *Confinement
}

// Supervise runs a job until its process exits or ctx ends, and returns when all its descendants
// are gone and its output is delivered. They are ended just the same if this process dies.
// Neither failure nor cancellation is an error: the job could not start, or a writer failed.
func Supervise(ctx context.Context, job Job) (exit Exit, err error) {
	if ctx.Err() != nil {
		return Exit{Stopped: true}, nil
	}
	if debuglog.On() {
		logEnd := job.logStart(ctx)
		defer func() { logEnd(jobOutcome(exit, err)...) }()
	}
	req, err := prepare(job)
	if err != nil {
		return Exit{}, err
	}
	stdout, err := newOutput(job.Stdout, job.Terminal)
	if err != nil {
		return Exit{}, err
	}
	defer func() { err = errors.Join(err, stdout.finish()) }()
	stderr := stdout
	if job.Terminal || !sameWriter(job.Stdout, job.Stderr) {
		if stderr, err = newOutput(job.Stderr, false); err != nil {
			return Exit{}, err
		}
		defer func() { err = errors.Join(err, stderr.finish()) }()
	}

	self, err := executable()
	if err != nil {
		return Exit{}, err
	}
	// With our ends of the outputs held too, our death cannot kill the job by SIGPIPE before it has cleaned up.
	files := append([]*os.File{stdout.ours, stderr.ours}, job.Hold...)
	if req.Isolator != "" {
		listeners, finish, err := job.Confinement.Isolation.awaitListeners(stderr.child)
		if err != nil {
			return Exit{}, err
		}
		defer finish()
		files = append(files, listeners)
	}
	return runSupervisor(ctx, req, &exec.Cmd{
		Path: self, Args: []string{supervisorName}, Env: []string{"GOMAXPROCS=1"},
		Stdin: job.Stdin, Stdout: stdout.child, Stderr: stderr.child,
		ExtraFiles:  files,
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
		WaitDelay:   grace,
	})
}

func sameWriter(a, b io.Writer) bool {
	return a != nil && reflect.ValueOf(a).Comparable() && a == b
}

func prepare(job Job) (request, error) {
	if len(job.Argv) == 0 {
		return request{}, errNoProgram
	}
	cmd := exec.Command(job.Argv[0])
	if cmd.Err != nil {
		return request{}, cmd.Err
	}
	cmd.Dir, cmd.Env = job.Dir, job.Env
	if job.Dir != "" {
		// A failed chdir would be reported as a missing program.
		if _, err := os.Stat(job.Dir); err != nil {
			return request{}, fmt.Errorf("start %s: %w", job.Argv[0], err)
		}
	}
	if job.ExitFile != "" {
		if err := os.MkdirAll(filepath.Dir(job.ExitFile), 0o700); err != nil {
			return request{}, err
		}
		if err := os.Remove(job.ExitFile); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return request{}, err
		}
	}
	req := request{Path: cmd.Path, Argv: job.Argv, Dir: job.Dir, Env: cmd.Environ(), ExitFile: job.ExitFile}
	if job.Confinement != nil {
		req.Confined, req.Writable, req.Mktemp = true, job.Confinement.Writable, job.Confinement.Mktemp
		if isolation := job.Confinement.Isolation; isolation != nil {
			isolator, err := findIsolator()
			if err != nil {
				return request{}, err
			}
			req.Isolator, req.Mounts, req.Ports = isolator, isolation.Mounts, isolation.Ports
		}
	}
	return req, nil
}

func runSupervisor(ctx context.Context, req request, cmd *exec.Cmd) (Exit, error) {
	theirLifeline, lifeline, err := os.Pipe()
	if err != nil {
		return Exit{}, err
	}
	defer func() { _ = lifeline.Close() }()
	reports, theirReports, err := os.Pipe()
	if err != nil {
		return Exit{}, errors.Join(err, theirLifeline.Close())
	}
	defer func() { _ = reports.Close() }()
	cmd.ExtraFiles = append([]*os.File{theirLifeline, theirReports}, cmd.ExtraFiles...)
	req.Files = len(cmd.ExtraFiles)
	err = cmd.Start()
	_, _ = theirLifeline.Close(), theirReports.Close()
	if err != nil {
		return Exit{}, fmt.Errorf("start the supervisor of %s: %w", req.Argv[0], err)
	}

	// A supervisor that cannot be written to is dead, which its missing report shows below.
	_ = gob.NewEncoder(lifeline).Encode(req)
	defer context.AfterFunc(ctx, func() { _ = lifeline.Close() })()
	var last report
	for decoder := gob.NewDecoder(reports); last.Exit == nil; {
		if decoder.Decode(&last) != nil {
			break
		}
	}
	if last.Exit == nil && last.PID > 0 {
		// Somebody killed the supervisor. The job's process group is all that can still be found.
		_ = syscall.Kill(-last.PID, syscall.SIGKILL)
	}
	err = cmd.Wait()

	var died *exec.ExitError
	switch {
	case last.Errno != 0:
		return Exit{}, fmt.Errorf("start %s: %w", req.Argv[0], last.Errno)
	case last.Problem != "":
		return Exit{}, fmt.Errorf("start %s: %s", req.Argv[0], last.Problem)
	case last.Exit != nil:
		return *last.Exit, nil
	case errors.As(err, &died):
		return exitOf(died.Sys().(syscall.WaitStatus)), nil
	}
	return Exit{}, errors.Join(fmt.Errorf("the supervisor of %s ended without a report", req.Argv[0]), err)
}
