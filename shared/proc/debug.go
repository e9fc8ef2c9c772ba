package proc

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/pawl-run/pawl/shared/debuglog"
)

// briefGitCall is how long git may run before its start is logged. Its calls are many, and most take milliseconds.
const briefGitCall = 500 * time.Millisecond

func (c Command) logStart(ctx context.Context) (end func(outcome ...any)) {
	argv := c.Argv
	if c.LogAs != nil {
		argv = c.LogAs
	}
	topic, brief := "process", time.Duration(0)
	if len(argv) > 0 && argv[0] == "git" {
		topic, brief = "git", briefGitCall
	}
	return debuglog.Begin(ctx, topic, brief, "command", argv, "dir", c.Dir)
}

// helperOutcome describes the end of a captured command.
func helperOutcome(err error, stderr lastBytes) []any {
	if len(stderr) == maxStderr { // The cut may have halved a secret, which could then not be masked.
		_, stderr, _ = bytes.Cut(stderr, []byte("\n"))
	}
	var failed *ExitError
	switch {
	case err == nil:
		return []any{"exit", 0}
	case errors.As(err, &failed):
		return []any{"exit", failed.Code, "stderr", debuglog.Tail(stderr)}
	default:
		return []any{"error", err, "stderr", debuglog.Tail(stderr)}
	}
}

// jobOutcome describes the end of a supervised command.
func jobOutcome(exit Exit, err error) []any {
	if err != nil && exit == (Exit{}) {
		return []any{"error", err}
	}
	outcome := []any{"exit", exit.Code, "signal", exit.Signal, "error", err}
	if exit.Stopped {
		outcome = append(outcome, "stopped", true)
	}
	return outcome
}
