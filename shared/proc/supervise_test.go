package proc_test

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/shared/proc"
)

// With DRIVER_SCRIPT set, the test binary plays a driver that supervises that script.
func TestMain(m *testing.M) {
	script := os.Getenv("DRIVER_SCRIPT")
	if script == "" {
		os.Exit(m.Run())
	}
	lock, err := os.Create("lock")
	if err != nil || syscall.Flock(int(lock.Fd()), syscall.LOCK_EX) != nil {
		os.Exit(2)
	}
	exit, _ := proc.Supervise(context.Background(), proc.Job{
		Command:  proc.Command{Argv: []string{"bash", "-c", script}, Env: append(os.Environ(), fmt.Sprint("DRIVER=", os.Getpid()))},
		Terminal: true, Hold: []*os.File{lock}, ExitFile: "exit",
	})
	syscall.Exit(exit.Code)
}

// drive runs script under a driver of its own, which inherits some signals ignored.
func drive(t *testing.T, script string) (dir string, err error) {
	self, err := os.Executable()
	require.NoError(t, err)
	c := bash(t, `trap '' HUP INT QUIT PIPE TSTP; exec "$0"`)
	c.Argv, c.Env = append(c.Argv, self), append(os.Environ(), "DRIVER_SCRIPT="+script)
	_, err = proc.Capture(t.Context(), c)
	return c.Dir, err
}

func awaitLock(t *testing.T, dir string) {
	lock, err := os.Open(filepath.Join(dir, "lock"))
	require.NoError(t, err)
	eventually(t, func() bool { return syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil })
	require.NoError(t, lock.Close())
}

func needsLinux(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs a subreaper and /proc")
	}
}

func TestSuperviseDeliversAllOutputAndTheExit(t *testing.T) {
	for _, terminal := range []bool{false, true} {
		var stdout, stderr bytes.Buffer
		job := proc.Job{Stdout: &stdout, Stderr: &stderr, Terminal: terminal, ExitFile: filepath.Join(t.TempDir(), "new", "exit")}
		job.Command = bash(t, `cat; if [ -t 1 ]; then echo -n true >&2; else echo -n false >&2; fi; echo -n "$0" >&2; exit 7`)
		input := strings.Repeat("line\n", 100_000)
		job.Stdin, job.Argv = strings.NewReader(input), append(job.Argv, "\xff")

		exit, err := proc.Supervise(t.Context(), job)
		require.NoError(t, err)
		assert.Equal(t, input, stdout.String())
		assert.Equal(t, fmt.Sprint(terminal)+"\xff", stderr.String())
		assert.Equal(t, 7, exit.Code)
		assert.False(t, exit.Stopped)
		assert.Positive(t, exit.PeakMemory)
		stored, ok := proc.ReadExit(job.ExitFile)
		assert.True(t, ok)
		assert.Equal(t, exit, stored)
	}
}

func TestSuperviseEndings(t *testing.T) {
	for name, test := range map[string]struct {
		script, signal string
		code           int
	}{
		"stdin is never read":      {script: `exit 0`},
		"no controlling terminal":  {script: `! (: </dev/tty)`},
		"no file of ours":          {script: `for fd in 3 4 5 6 7; do if (: >&$fd); then exit 1; fi; done`},
		"it signals its group":     {script: `kill 0`, signal: "SIGTERM", code: 143},
		"its supervisor is killed": {script: `kill -9 $PPID; exec sleep 600`, signal: "SIGKILL", code: 137},
	} {
		t.Run(name, func(t *testing.T) {
			job := proc.Job{Command: bash(t, test.script), Terminal: true}
			job.Stdin = bytes.NewReader(make([]byte, 8<<20))
			exit, err := proc.Supervise(t.Context(), job)
			require.NoError(t, err)
			assert.Equal(t, test.code, exit.Code)
			assert.Equal(t, test.signal, exit.Signal)
			assert.False(t, exit.Stopped)
		})
	}
}

func TestSuperviseReportsAFailedStartOrWriter(t *testing.T) {
	_, err := proc.Supervise(t.Context(), proc.Job{Command: proc.Command{Argv: []string{"./missing"}, Dir: t.TempDir()}})
	require.ErrorIs(t, err, fs.ErrNotExist)
	require.ErrorContains(t, err, "./missing")

	closed, err := os.Create(filepath.Join(t.TempDir(), "closed"))
	require.NoError(t, err)
	require.NoError(t, closed.Close())
	_, err = proc.Supervise(t.Context(), proc.Job{Command: bash(t, `seq 100000`), Stdout: closed})
	require.ErrorIs(t, err, fs.ErrClosed)
}

func TestSuperviseLeavesNoDescendant(t *testing.T) {
	needsLinux(t)
	t.Parallel()
	job := proc.Job{Terminal: true, Command: bash(t, `
		setsid bash -c 'echo $$ >detached; exec sleep 600' &
		setsid bash -c 'trap "" TERM; echo $$ >forking; while :; do sleep 600 & echo $! >forked; sleep 0.1; done' &
		bash -c 'echo $$ >stopped; kill -STOP $$' &
		until [ -s detached -a -s forked -a -s stopped ]; do sleep 0.01; done`)}
	exit, err := proc.Supervise(t.Context(), job)
	require.NoError(t, err)
	assert.Zero(t, exit.Code)
	assert.False(t, exit.Stopped)
	for _, name := range []string{"detached", "forking", "stopped"} {
		assert.True(t, gone(pidIn(t, job.Dir, name)), name)
	}
	assert.True(t, gone(-pidIn(t, job.Dir, "forking")), "its group")
}

func TestSuperviseCancellation(t *testing.T) {
	t.Parallel()
	for trap, code := range map[string]int{`exit 0`: 0, ``: 137} {
		job := proc.Job{Command: bash(t, `trap '`+trap+`' TERM; echo $$ >pid; while :; do sleep 0.05; done`)}
		job.ExitFile = filepath.Join(job.Dir, "exit")
		require.NoError(t, os.WriteFile(job.ExitFile, []byte(`{"code":0}`), 0o600))
		ctx, cancel := context.WithCancel(t.Context())
		result := make(chan proc.Exit)
		go func() {
			exit, err := proc.Supervise(ctx, job)
			assert.NoError(t, err)
			result <- exit
		}()
		pid := pidIn(t, job.Dir, "pid")
		cancel()
		exit := <-result
		assert.True(t, exit.Stopped)
		assert.Equal(t, code, exit.Code)
		assert.True(t, gone(pid))
		assert.NoFileExists(t, job.ExitFile)
	}
}

func TestAKilledDriversLocksAreHeldUntilItsJobIsGone(t *testing.T) {
	needsLinux(t)
	t.Parallel()
	dir, err := drive(t, `trap '' TERM; setsid sleep 600 & echo $! >child; echo $$ >job; kill -9 $DRIVER; wait`)
	require.EqualError(t, err, "exit 137")
	awaitLock(t, dir)
	assert.True(t, gone(pidIn(t, dir, "job")))
	assert.True(t, gone(pidIn(t, dir, "child")))
	assert.NoFileExists(t, filepath.Join(dir, "exit"))
}

func TestTheExitFileNeedsNoDriver(t *testing.T) {
	t.Parallel()
	dir, err := drive(t, `trap '' TERM; (until [ -e exit ]; do sleep 0.01; done; kill -9 $DRIVER) & kill -STOP $DRIVER; exit 5`)
	require.EqualError(t, err, "exit 137")
	awaitLock(t, dir)
	exit, ok := proc.ReadExit(filepath.Join(dir, "exit"))
	assert.True(t, ok)
	assert.Equal(t, 5, exit.Code)
}

func TestJobsGetDefaultSignalActions(t *testing.T) {
	needsLinux(t)
	// Signals 32 and 33 are the C library's own. GNU make leaves them ignored, and no program can undo that.
	_, err := drive(t, `exec grep -Eq '^SigIgn:\s0{7}[01][08]0{7}$' /proc/self/status`)
	require.NoError(t, err)
}

func BenchmarkSupervise(b *testing.B) {
	for b.Loop() {
		_, err := proc.Supervise(b.Context(), proc.Job{Command: proc.Command{Argv: []string{"true"}}, Terminal: true})
		require.NoError(b, err)
	}
}
