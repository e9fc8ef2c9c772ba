package proc_test

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/shared/proc"
)

func bash(t *testing.T, script string) proc.Command {
	return proc.Command{Argv: []string{"bash", "-c", script}, Dir: t.TempDir()}
}

func eventually(t *testing.T, condition func() bool) {
	t.Helper()
	require.Eventually(t, condition, 30*time.Second, 5*time.Millisecond)
}

// pidIn waits for a script to write a pid to a file.
func pidIn(t *testing.T, dir, name string) (pid int) {
	t.Helper()
	eventually(t, func() bool {
		data, _ := os.ReadFile(filepath.Join(dir, name))
		pid, _ = strconv.Atoi(strings.TrimSpace(string(data)))
		return pid > 0
	})
	return pid
}

func gone(pid int) bool { return syscall.Kill(pid, 0) != nil }

func TestCapturePassesInputDirectoryAndEnvironment(t *testing.T) {
	c := bash(t, `cat; echo "$WORD"; ls; echo noise >&2`)
	require.NoError(t, os.WriteFile(filepath.Join(c.Dir, "file"), nil, 0o600))
	c.Stdin, c.Env = strings.NewReader("in\n"), append(os.Environ(), "WORD=word")
	out, err := proc.Capture(t.Context(), c)
	require.NoError(t, err)
	assert.Equal(t, "in\nword\nfile\n", string(out))
}

func TestCaptureFailureKeepsStdoutAndTheEndOfStderr(t *testing.T) {
	out, err := proc.Capture(t.Context(), bash(t, `echo out; seq 100000 >&2; exit 3`))
	var failed *proc.ExitError
	require.ErrorAs(t, err, &failed)
	assert.Equal(t, "out\n", string(out))
	assert.Equal(t, 3, failed.Code)
	assert.True(t, strings.HasSuffix(failed.Stderr, "\n100000"))
	assert.Less(t, len(failed.Stderr), 20_000)
}

func TestCaptureDoesNotWaitForInheritedPipes(t *testing.T) {
	c := bash(t, `sleep 600 & echo $! >pid; head -c 300000 /dev/zero`)
	out, err := proc.Capture(t.Context(), c)
	require.NoError(t, syscall.Kill(pidIn(t, c.Dir, "pid"), syscall.SIGKILL))
	require.NoError(t, err)
	assert.Len(t, out, 300000)
}

func TestCaptureKillsAHelperThatIgnoresCancellation(t *testing.T) {
	t.Parallel()
	c := bash(t, `trap '' TERM; echo $$ >pid; exec sleep 600`)
	ctx, cancel := context.WithCancel(t.Context())
	result := make(chan error)
	go func() { _, err := proc.Capture(ctx, c); result <- err }()
	pid := pidIn(t, c.Dir, "pid")
	cancel()
	require.ErrorIs(t, <-result, context.Canceled)
	assert.True(t, gone(pid))
}

func BenchmarkCapture(b *testing.B) {
	for b.Loop() {
		_, err := proc.Capture(b.Context(), proc.Command{Argv: []string{"true"}})
		require.NoError(b, err)
	}
}
