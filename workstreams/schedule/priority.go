package schedule

import (
	"cmp"
	"slices"
	"time"

	"github.com/pawl-run/pawl/store/state"
)

// unknownWeight stands in until a task has an estimate or a session was measured.
const unknownWeight = 10 * time.Minute

// timing is what the order was worked out from.
type timing struct {
	// measured is the number of sessions that had been measured, plus one.
	measured int
	// session is the typical time of a session, and landing that from its end until its task is done.
	session, landing time.Duration
}

func byUrgency(a, b *node) int {
	return cmp.Or(cmp.Compare(b.chain, a.chain), a.index-b.index)
}

// rank orders the tasks by the time of the longest chain that each starts. It does so anew only when
// the number of measured sessions has grown by a quarter, which keeps a long run's cost linear.
func (s *Scheduler) rank(st *state.State) {
	if measured := st.Spend.Sessions + 1; measured*4 < s.timing.measured*5 {
		return
	}
	var all, estimates, landings mean
	streams := map[string]mean{}
	for _, n := range s.order {
		task := st.Task(n.ID)
		if took := measuredTime(task); took > 0 {
			all, streams[n.Stream] = all.with(took), streams[n.Stream].with(took)
			if last := task.Last(); task.Phase == state.Done && last.Session != nil {
				landings = landings.with(task.Since.Sub(last.Ended))
			}
		}
		if n.Estimate > 0 {
			estimates = estimates.with(n.Estimate)
		}
	}
	s.timing = timing{measured: st.Spend.Sessions + 1, session: cmp.Or(all.value(), estimates.value(), unknownWeight), landing: landings.value()}
	for _, n := range s.downstream {
		n.weight = cmp.Or(n.Estimate, measuredTime(st.Task(n.ID)), streams[n.Stream].value(), s.timing.session)
		n.chain = 0
		for _, dependant := range n.dependants {
			n.chain = max(n.chain, dependant.chain)
		}
		n.chain += n.weight
	}
	slices.SortFunc(s.order, byUrgency)
}

// measuredTime is how long the task's newest whole session took, or zero.
func measuredTime(task *state.Task) time.Duration {
	for _, attempt := range slices.Backward(task.Attempts) {
		if session := attempt.Session; session != nil && !session.Ending.Excused() {
			return session.Duration
		}
	}
	return 0
}

type mean struct {
	sum   time.Duration
	count int
}

func (m mean) with(d time.Duration) mean { return mean{m.sum + d, m.count + 1} }

func (m mean) value() time.Duration { return m.sum / time.Duration(max(m.count, 1)) }

// worthASlot reports whether a slot should stay empty for a task that is not ready. A session cannot be
// taken back, so a slot given to other work delays the critical path by up to a session's time.
// It is kept when the task's last dependencies are landing, and that takes less than half of such a time.
func (r *round) worthASlot(n *node) bool {
	patience := r.timing.session / 2
	if r.timing.landing > patience || n.NeedsPerson() {
		return false
	}
	for _, before := range n.after {
		task := r.state.Task(before.ID)
		if !task.Settled() && (task.Phase != state.Queued || r.limits.Now.Sub(task.Since) > patience) {
			return false
		}
	}
	for _, holder := range r.holders {
		if !slices.Contains(n.after, holder) && collide(n, holder) != nil {
			return false
		}
	}
	return n.chain+n.weight >= r.workLeft()/time.Duration(max(r.limits.Jobs, 1))
}

func (r *round) workLeft() (left time.Duration) {
	for _, n := range r.order {
		if r.state.Task(n.ID).Phase <= state.InSession {
			left += n.weight
		}
	}
	return left
}
