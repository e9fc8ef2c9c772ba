package remote

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/pawl-run/pawl/orchestrator/internal/work"
	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/shared/text"
)

const (
	// blip is how long something may fail before that is worth a line.
	blip = 3 * time.Second
	// leastPatience holds even where --max-wait allows no wait for a provider.
	leastPatience = 10 * time.Second
)

// service is something that may be away for a while. Any number of goroutines may use it, and it is reported once.
type service struct {
	name     string
	patience time.Duration
	say      func(string)
	away     atomic.Bool
}

func newService(name string, maxWait time.Duration, say func(string)) *service {
	return &service{name: name, patience: max(maxWait, leastPatience), say: say}
}

// lasting marks an error that no wait would mend.
type lasting struct{ error }

// outlast repeats try until it succeeds or fails for good, the service has been away for too long, or ctx ends.
func (s *service) outlast(ctx context.Context, try func() error) error {
	return s.outlastFor(ctx, s.patience, try)
}

func (s *service) outlastFor(ctx context.Context, patience time.Duration, try func() error) error {
	var since time.Time
	began := time.Now()
	for pause := 100 * time.Millisecond; ; pause = min(2*pause, 2*time.Second) {
		err := try()
		var final lasting
		switch {
		case errors.As(err, &final):
			return final.error
		case err != nil && ctx.Err() != nil:
			return fmt.Errorf("%s did not answer: %w", s.name, context.Cause(ctx))
		// A busy remote also rejects a push now and then.
		case git.IsRejected(err) && time.Since(began) > leastPatience:
			return err
		}
		if s.heard(err, &since); err == nil {
			return nil
		}
		if !since.IsZero() && time.Since(since) > patience {
			return fmt.Errorf("%s has been away for %s (%w); %w", s.name, patience, err, work.ErrWaited)
		}
		sleep(ctx, pause)
	}
}

// timed makes one call that may hang, which is an outage too.
func (s *service) timed(ctx context.Context, do func(context.Context) error) error {
	hung := fmt.Errorf("%s has not answered for %s; %w", s.name, s.patience, work.ErrWaited)
	limited, cancel := context.WithTimeoutCause(ctx, s.patience, hung)
	defer cancel()
	slow := time.AfterFunc(leastPatience-time.Second, func() { s.report("it is slow to answer") })
	defer slow.Stop()
	err := do(limited)
	if err != nil && errors.Is(context.Cause(limited), hung) {
		return lasting{hung}
	}
	return err
}

// use is outlast for a call that may hang.
func (s *service) use(ctx context.Context, do func(context.Context) error) error {
	return s.outlast(ctx, func() error { return s.timed(ctx, do) })
}

func (s *service) report(why string) {
	if !s.away.Swap(true) {
		s.say(fmt.Sprintf("waiting for %s: %s", s.name, text.Line(why)))
	}
}

// heard takes the result of one call. Since is the caller's own note of when its calls began to fail.
func (s *service) heard(err error, since *time.Time) {
	switch {
	case err == nil, git.IsRejected(err):
		if *since = (time.Time{}); s.away.Swap(false) {
			s.say(s.name + " is back")
		}
	case since.IsZero():
		*since = time.Now()
	case time.Since(*since) > blip:
		s.report(err.Error())
	}
}

// sleep reports whether ctx outlasted the pause.
func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(pause):
		return true
	}
}

var errNoTimeLeft = errors.New("the time for winding up is over")

// lingering returns a context that ends some time after ctx does, for winding up.
func lingering(ctx context.Context, grace time.Duration) (context.Context, func()) {
	longer, end := context.WithCancelCause(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		sleep(longer, grace)
		end(errNoTimeLeft)
	})
	return longer, func() {
		stop()
		end(nil)
	}
}
