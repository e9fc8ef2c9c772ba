package session

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/pawl-run/pawl/store/journal"
)

// linger is how long an agent may stay after its final result.
const linger = 3 * time.Second

// stop is why pawl ended a session.
type stop struct {
	ending journal.Ending
	detail string
}

func (s stop) Error() string { return s.detail }

// guard ends its context when the session has run or been silent for too long, or stays after its end.
type guard struct {
	ctx                       context.Context
	cancel                    context.CancelCauseFunc
	silence                   time.Duration
	timeout, stall, lingering *time.Timer
}

func newGuard(ctx context.Context, spec Spec) *guard {
	g := &guard{silence: spec.Stall}
	g.ctx, g.cancel = context.WithCancelCause(ctx)
	g.timeout = g.after(spec.Timeout, stop{journal.TimedOut, fmt.Sprintf("timed out after %s", spec.Timeout)})
	g.stall = g.after(spec.Stall, stop{journal.Stalled, fmt.Sprintf("no output for %s", spec.Stall)})
	g.lingering = g.after(0, stop{journal.Crashed, "the agent went on after its final result"})
	return g
}

// after returns a timer that ends the session, and is not yet running if d is zero.
func (g *guard) after(d time.Duration, why stop) *time.Timer {
	timer := time.AfterFunc(time.Hour, func() { g.cancel(why) })
	timer.Stop()
	if d > 0 {
		timer.Reset(d)
	}
	return timer
}

// Write takes note of a sign of life.
func (g *guard) Write(p []byte) (int, error) {
	if g.silence > 0 {
		g.stall.Reset(g.silence)
	}
	return len(p), nil
}

// setEnded is told when the agent gives a final result, and when it goes back to work after one.
func (g *guard) setEnded(ended bool) {
	if ended {
		g.lingering.Reset(linger)
	} else {
		g.lingering.Stop()
	}
}

// stopOnError ends the session when log fails, as nothing of it would be seen from then on.
func (g *guard) stopOnError(log io.Writer) io.Writer {
	return writerFunc(func(p []byte) (int, error) {
		n, err := log.Write(p)
		if err != nil {
			g.cancel(stop{journal.Interrupted, "its log could not be written"})
		}
		return n, err
	})
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

// reason says why the session was stopped, given that it was.
func (g *guard) reason() stop {
	why := stop{journal.Interrupted, "pawl was stopped during the session"}
	errors.As(context.Cause(g.ctx), &why)
	return why
}

func (g *guard) release() {
	g.timeout.Stop()
	g.stall.Stop()
	g.lingering.Stop()
	g.cancel(nil)
}
