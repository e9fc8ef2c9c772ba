package survival

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/shared/proc"
)

// run is one `pawl run`. Its scripts know the driver's process as $DRIVER, and a folder of the run's own as $RUN.
type run struct {
	site *site
	// dir is $RUN, below the home.
	dir string
	pid int
	// exited is closed once err is set, and gone once the driver's last descendant has ended too.
	exited, gone chan struct{}
	err          error
}

// Every descendant inherits this descriptor, whatever its session or parent, so the pipe ends when the last one does.
// It lies far above the driver's own, because a fork in Go takes the one after those for its own use.
const launcher = `exec 200>"$RUN/alive"; echo $$ >&200; export DRIVER=$$; exec >"$RUN/output" 2>&1
%s
exec "$@"`

const killed = 128 + int(syscall.SIGKILL)

// start runs the prelude in the shell that then becomes the driver. No task gets a retry.
func (s *site) start(prelude string, args ...string) *run {
	return s.launch(prelude, append([]string{"pawl", "run", "--retries=0"}, args...)...)
}

// launch is start for any command. One that still runs at the test's end gets SIGTERM.
func (s *site) launch(prelude string, argv ...string) *run {
	r := &run{site: s, dir: fmt.Sprintf("run%d", len(s.runs)+1), exited: make(chan struct{}), gone: make(chan struct{})}
	s.runs = append(s.runs, r)
	dir := filepath.Join(s.home, r.dir)
	require.NoError(s, errors.Join(os.MkdirAll(dir+"/steps", 0o700), syscall.Mkfifo(dir+"/alive", 0o600)))
	go func() {
		defer close(r.exited)
		_, r.err = proc.Capture(s.Context(), proc.Command{
			Argv: append([]string{"bash", "-ec", fmt.Sprintf(launcher, prelude), "bash"}, argv...),
			Dir:  s.repo, Env: append([]string{"RUN=" + dir}, s.env...),
		})
	}()
	alive, err := os.Open(dir + "/alive")
	require.NoError(s, err)
	_, err = fmt.Fscanln(alive, &r.pid)
	require.NoError(s, err)
	go func() {
		defer close(r.gone)
		defer alive.Close()
		_, _ = io.Copy(io.Discard, alive)
	}()
	s.Cleanup(func() { r.await(r.gone, "a process was left behind") })
	return r
}

func (r *run) await(event <-chan struct{}, otherwise string) {
	r.site.Helper()
	select {
	case <-event:
	case <-time.After(patience):
		require.FailNow(r.site, otherwise, r.output())
	}
}

func (r *run) output() string { return r.site.read(r.dir + "/output") }

func (r *run) signal(signal syscall.Signal) { require.NoError(r.site, syscall.Kill(r.pid, signal)) }

// wait returns the driver's exit code.
func (r *run) wait() int {
	r.site.Helper()
	r.await(r.exited, "the run hangs")
	var exit *proc.ExitError
	if errors.As(r.err, &exit) {
		return exit.Code
	}
	require.NoError(r.site, r.err)
	return 0
}

func (r *run) requireExit(code int) *run {
	r.site.Helper()
	require.Equal(r.site, code, r.wait(), r.output())
	return r
}
