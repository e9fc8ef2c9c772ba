package schedule

import (
	"time"

	"github.com/pawl-run/pawl/store/state"
)

// TimeLeft estimates how long the tasks that need no person will take: the longer of their longest chain,
// and of all their work shared among the slots. It is zero until there is an estimate or a measured session to go by.
func (s *Scheduler) TimeLeft(st *state.State, jobs int, now time.Time) time.Duration {
	if s.rank(st); s.timing.session == unknownWeight {
		return 0
	}
	held := s.HeldBack(st)
	chains := make([]time.Duration, len(s.order))
	var longest, work time.Duration
	for _, n := range s.downstream {
		task, own := st.Task(n.ID), n.weight
		if task.Phase > state.Queued || task.Phase == state.ByHand || n.NeedsPerson() || held[n.ID] != "" {
			continue
		}
		switch task.Phase {
		case state.InSession:
			own = max(0, own-now.Sub(task.Since))
		case state.Queued:
			own = 0
		default:
		}
		for _, dependant := range n.dependants {
			chains[n.index] = max(chains[n.index], chains[dependant.index])
		}
		chains[n.index] += own + s.timing.landing
		longest, work = max(longest, chains[n.index]), work+own
	}
	return max(longest, work/time.Duration(max(jobs, 1)))
}
