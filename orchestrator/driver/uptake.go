package driver

import (
	"fmt"
	"time"

	"github.com/pawl-run/pawl/workstreams/limits"
)

// uptake is the limit of `jobs = "auto"` with workers. Each measures its own machine and takes what it can,
// so the driver only keeps a few more sessions on offer than they take. More would wait on a stale tip.
type uptake struct {
	// taken is the most sessions that workers had at once, since they last fell behind. It starts at one for each.
	taken int
	// kept is when they last kept up with the offer.
	kept time.Time
}

const byWorkers limits.Bound = "workers"

func (u *uptake) spare() int { return max(2, u.taken/4) }

func (u *uptake) limit() limits.Decision {
	return limits.Decision{Jobs: u.taken + u.spare(), Bound: byWorkers, Reason: fmt.Sprintf("the workers take %d, and %d more may wait for one", u.taken, u.spare())}
}

// step reports whether the limit changed.
func (u *uptake) step(taken, waiting int, now time.Time) bool {
	const patience = 30 * time.Second
	if waiting <= u.spare() {
		u.kept = now
	}
	if taken == u.taken || taken < u.taken && now.Sub(u.kept) < patience {
		return false
	}
	u.taken, u.kept = taken, now
	return true
}

func (d *driver) followWorkers() bool {
	taken := 0
	for id := range d.dispatcher.sessions {
		if d.store.Task(id).Last().WorkerName() != "" {
			taken++
		}
	}
	return d.capacity.uptake.step(taken, len(d.dispatcher.sessions)-taken, time.Now())
}
