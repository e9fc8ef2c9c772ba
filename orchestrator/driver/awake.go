package driver

import (
	"context"
	"runtime"

	"github.com/sourcegraph/conc"

	"github.com/pawl-run/pawl/shared/proc"
)

// keepAwake holds off the machine's sleep, where it offers a way, until release is called.
func keepAwake(ctx context.Context) (release func()) {
	argv := []string{"systemd-inhibit", "--what=idle:sleep", "--who=pawl", "--why=A plan is running", "sleep", "infinity"}
	if runtime.GOOS == "darwin" {
		argv = []string{"caffeinate", "-i"}
	}
	ctx, cancel := context.WithCancel(ctx)
	var inhibitor conc.WaitGroup
	if _, err := proc.LookPath(argv[0]); err == nil {
		// A machine that refuses, as a container does, has no sleep to hold off.
		inhibitor.Go(func() { _, _ = proc.Supervise(ctx, proc.Job{Command: proc.Command{Argv: argv}}) })
	}
	return func() {
		cancel()
		inhibitor.Wait()
	}
}
