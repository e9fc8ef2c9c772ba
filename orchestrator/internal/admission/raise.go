package admission

import (
	"math"
	"time"

	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
)

// Raised returns the Budget and TaskBudget that would let tasks go on. Only the bounds that have no room for a session
// are set, each to twice its limit or to twice what that session would bring it to, whichever is more.
// A bound that a task sets for itself outranks any TaskBudget, and so is left out.
func (c *Controller) Raised(tasks []string) (whole, each plan.Budget) {
	whole = raised(c.planBudget(), c.state.Spend)
	whole.Time = raisedTime(c.planBudget().Time, c.elapsedAfterSession())

	shared := c.sharedTaskBudget()
	for _, id := range tasks {
		own, spend := c.Plan.Task(id).Budget, c.state.SpendOn(id)
		wanted := raised(shared, spend)
		if own.Cost == 0 {
			each.Cost = max(each.Cost, wanted.Cost)
		}
		if own.Tokens == 0 {
			each.Tokens = max(each.Tokens, wanted.Tokens)
		}
		if own.Time == 0 {
			each.Time = max(each.Time, raisedTime(shared.Time, spend.Time))
		}
	}
	return whole, each
}

func raised(budget plan.Budget, spend state.Spend) plan.Budget {
	twice := func(bound plan.Budget) float64 {
		for _, m := range meters(bound, spend) {
			if !m.allows(1) {
				return 2 * max(m.limit, m.spent+m.typical)
			}
		}
		return 0
	}
	const cents = 100
	return plan.Budget{
		Cost:   math.Ceil(twice(plan.Budget{Cost: budget.Cost})*cents) / cents,
		Tokens: int64(math.Ceil(twice(plan.Budget{Tokens: budget.Tokens}))),
	}
}

// raisedTime is in whole minutes, so that the start of a run does not use it up.
func raisedTime(limit, needed time.Duration) time.Duration {
	if limit == 0 || needed < limit {
		return 0
	}
	return (2*needed + time.Minute - 1).Truncate(time.Minute)
}
