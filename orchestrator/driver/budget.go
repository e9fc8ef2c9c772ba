package driver

import (
	"fmt"
	"time"

	"github.com/pawl-run/pawl/session"
	"github.com/pawl-run/pawl/store/config"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
)

func (d *driver) planBudget() plan.Budget { return d.Budget.Or(d.plan.Budget).Or(d.Config.Budget) }

func (d *driver) taskBudget(task *plan.Task) plan.Budget {
	return task.Budget.Or(d.TaskBudget).Or(d.plan.TaskBudget).Or(d.Config.TaskBudget)
}

// meter is one bound of a budget, and what counts against it.
type meter struct {
	name         string
	limit, spent float64
	// typical is what a session is expected to add, or zero while none was measured.
	typical float64
	format  string
}

// meters counts a session that reported nothing, as one that was killed does, as a typical one.
func meters(budget plan.Budget, spend state.Spend) (all []meter) {
	add := func(name, format string, limit, spent float64, measured, unmeasured int) {
		if limit > 0 {
			typical := spent / float64(max(measured, 1))
			all = append(all, meter{name, limit, spent + typical*float64(unmeasured), typical, format})
		}
	}
	add("cost", "$%.4g", budget.Cost, spend.CostUSD, spend.Priced-spend.Free, spend.Sessions-spend.Priced)
	add("token", "%.0f", float64(budget.Tokens), float64(spend.Tokens), spend.Counted-spend.Free, spend.Sessions-spend.Counted)
	return all
}

// allows reports whether so many more typical sessions fit. The margin only absorbs rounding.
func (m meter) allows(sessions int) bool {
	return m.spent < m.limit && m.spent+float64(sessions)*m.typical <= m.limit*(1+1e-9)
}

func (m meter) exhausted(whose string) string {
	return fmt.Sprintf("%s %s budget has no room for another session ("+m.format+" of "+m.format+" is spent); raise it to go on",
		whose, m.name, m.spent, m.limit)
}

// admitBudget holds a task back where its session would probably overrun a budget, given the others that run or are about to.
func (d *driver) admitBudget(task *plan.Task, others int) string {
	if why := d.exhaustedBudget(task); why != "" {
		d.dispatcher.exhausted = why
		return why
	}
	for _, m := range meters(d.planBudget(), d.store.Spend) {
		// With nothing measured, sessions go one at a time.
		if others > 0 && (m.typical == 0 || !m.allows(others+1)) {
			return fmt.Sprintf("waits to see what the running sessions leave of the %s budget", m.name)
		}
	}
	return ""
}

func (d *driver) exhaustedBudget(task *plan.Task) string {
	whole, own, spend := d.planBudget(), d.taskBudget(task), d.store.Task(task.ID).Spend
	for _, m := range meters(whole, d.store.Spend) {
		if !m.allows(1) {
			return m.exhausted("the plan's")
		}
	}
	for _, m := range meters(own, spend) {
		if !m.allows(1) {
			return m.exhausted("task " + task.ID + "'s")
		}
	}
	typical := d.store.Spend.Time / time.Duration(max(d.store.Spend.Sessions, 1))
	switch {
	case whole.Time > 0 && d.elapsed()+typical >= whole.Time:
		return fmt.Sprintf("the plan's time budget has no room for another session (%s of %s is spent); raise it to go on",
			d.elapsed().Round(time.Second), whole.Time)
	case own.Time > 0 && spend.Time >= own.Time:
		return fmt.Sprintf("task %s's time budget of %s is spent; raise it to go on", task.ID, own.Time)
	}
	return ""
}

// elapsed is the time of all of the plan's runs so far.
func (d *driver) elapsed() time.Duration {
	if d.began.IsZero() {
		return d.store.RunTime
	}
	return d.store.RunTime + time.Since(d.store.Clock)
}

// overtime reports whether running sessions must be stopped. They get a tenth more than the
// plan's time budget, because work that is nearly finished is worth more than punctuality.
func (d *driver) overtime() bool {
	limit := d.planBudget().Time
	return limit > 0 && d.elapsed() > limit+max(limit/10, 10*time.Second)
}

// boundSession tells a session what is left for it.
func (d *driver) boundSession(task *plan.Task, agent *session.Agent, timeout *time.Duration) {
	own, spend := d.taskBudget(task), d.store.Task(task.ID).Spend
	if own.Time > 0 {
		*timeout = min(*timeout, own.Time-spend.Time)
	}
	for _, m := range append(meters(plan.Budget{Cost: own.Cost}, spend), meters(plan.Budget{Cost: d.planBudget().Cost}, d.store.Spend)...) {
		if left := m.limit - m.spent; agent.MaxCostUSD == 0 || left < agent.MaxCostUSD {
			agent.MaxCostUSD = left
		}
	}
}

func (d *driver) priceOf(agent, model string) (config.Price, bool) {
	if price, ok := d.Config.Prices[model]; ok && model != "" {
		return price, true
	}
	price, ok := d.Config.Prices[agent]
	return price, ok
}

// addCost works out a cost from the settings' prices where the agent reported only tokens.
func (d *driver) addCost(attempt *state.Attempt, ended *journal.Session) {
	price, known := d.priceOf(attempt.Ran())
	if ended == nil || ended.Usage == nil || ended.Usage.CostUSD != nil || !known {
		return
	}
	cached := func(own *float64) float64 {
		if own == nil {
			return price.Input
		}
		return *own
	}
	u := ended.Usage
	u.CostUSD = new((float64(u.Input)*price.Input + float64(u.Output)*price.Output +
		float64(u.CacheRead)*cached(price.CacheRead) + float64(u.CacheWrite)*cached(price.CacheWrite)) / 1e6)
}

// checkEnforceable refuses a budget that nothing would ever count against.
func (d *driver) checkEnforceable(task *plan.Task, agent session.Agent) error {
	budget := d.taskBudget(task).Or(d.planBudget())
	tokens, cost := agent.Reports()
	_, priced := d.priceOf(agent.Name, agent.Model)
	switch {
	case budget.Cost > 0 && !tokens:
		return fmt.Errorf("a cost budget cannot be enforced: agent %s reports neither cost nor tokens; use a time budget, or a built-in agent", agent.Name)
	case budget.Cost > 0 && !cost && !priced:
		return fmt.Errorf("a cost budget cannot be enforced: agent %s reports no cost; give input and output prices per million tokens "+
			"under [prices.%[1]s] in .pawl/config.toml, or use a token budget", agent.Name)
	case budget.Tokens > 0 && !tokens:
		return fmt.Errorf("a token budget cannot be enforced: agent %s reports no tokens; use a time budget, or a built-in agent", agent.Name)
	}
	return nil
}

// heedUnknownUsage stops a run whose agent turns out not to report what a budget counts:
// it lacks its model's prices, or is a worker's own.
func (d *driver) heedUnknownUsage(id string) {
	task, last := d.plan.Task(id), d.store.Task(id).Last()
	if task == nil || last == nil || last.Session == nil || last.Session.Ending != journal.Finished {
		return
	}
	agent, _ := last.Ran()
	switch budget, usage := d.taskBudget(task).Or(d.planBudget()), last.Session.Usage; {
	case budget.Cost > 0 && (usage == nil || usage.CostUSD == nil):
		d.drain(ExitEnvironment, fmt.Sprintf("the cost budget cannot be enforced: agent %s reported no cost; give prices under [prices.%[1]s] in .pawl/config.toml", agent))
	case budget.Tokens > 0 && usage == nil && agent != last.Agent:
		d.drain(ExitEnvironment, fmt.Sprintf("the token budget cannot be enforced: agent %s of worker %s reported no tokens; use a time budget", agent, last.WorkerName()))
	}
}
