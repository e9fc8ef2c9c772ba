package remote

import (
	"context"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/temporal"
)

func (t *try) now() progress {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.progress
}

func (t *try) isGivenUp() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.givenUp
}

func (t *try) update(change func(*progress)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	before := t.progress
	if change(&t.progress); t.progress != before {
		select {
		case t.changed <- struct{}{}:
		default:
		}
	}
}

// keepBeating sends Temporal's heartbeats, whose answers are how a cancellation arrives.
func (t *try) keepBeating(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-t.changed:
		case <-time.After(beatInterval):
		}
		t.beat(ctx)
	}
}

// beat is not activity.RecordHeartbeat, which would end the session whenever the server is away for a moment.
func (t *try) beat(ctx context.Context) {
	err := call(ctx, func(ctx context.Context) error { return t.server.RecordActivityHeartbeat(ctx, t.token, t.now()) })
	switch {
	case temporal.IsCanceledError(err):
		t.stop(errCancelled)
	case isNotFound(err), isA[*serviceerror.NamespaceNotFound](err):
		t.mu.Lock()
		defer t.mu.Unlock()
		t.givenUp = true
		t.stop(errGivenUp)
	}
}
