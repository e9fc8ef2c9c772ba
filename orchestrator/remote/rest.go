package remote

import (
	"context"
	"sync"
	"time"

	"go.temporal.io/sdk/worker"
)

// rest keeps a worker from a task queue after a fault. It would otherwise be the one that is always free, and take every job.
type rest struct {
	mu     sync.Mutex
	length time.Duration
	until  time.Time
}

func (r *rest) faulted() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.length = min(max(2*r.length, 2*time.Second), time.Minute)
	r.until = time.Now().Add(r.length)
}

func (r *rest) succeeded() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.length, r.until = 0, time.Time{}
}

func (r *rest) over() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return time.Now().After(r.until)
}

// whenFit gives out a slot only to a worker that has rested, and can reach the git remote.
type whenFit struct {
	worker.SlotSupplier
	station *station
	rest    *rest
}

// ReserveSlot implements worker.SlotSupplier.
func (w whenFit) ReserveSlot(ctx context.Context, info worker.SlotReservationInfo) (*worker.SlotPermit, error) {
	permit, err := w.SlotSupplier.ReserveSlot(ctx, info)
	for err == nil && (!w.rest.over() || !w.station.reachesRemote(ctx)) {
		if !sleep(ctx, time.Second) {
			return nil, ctx.Err() // The worker stops, so no one misses the slot.
		}
	}
	return permit, err
}

func (s *station) reachesRemote(ctx context.Context) bool {
	if s.gitRemote.away.Load() {
		err := s.gitRemote.timed(ctx, func(ctx context.Context) error {
			_, err := s.project.Repo.RemoteRefs(ctx, s.Git, idRef)
			return err
		})
		s.gitRemote.heard(err, new(time.Time))
	}
	return !s.gitRemote.away.Load()
}
