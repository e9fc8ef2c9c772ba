package admission

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/pawl-run/pawl/session"
	"github.com/pawl-run/pawl/store/config"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
)

func (p *Policy) planBudget() plan.Budget { return p.Budget.Or(p.Plan.Budget).Or(p.Settings.Budget) }

// sharedTaskBudget has the bounds of a task that sets none of its own.
func (p *Policy) sharedTaskBudget() plan.Budget {
	return p.TaskBudget.Or(p.Plan.TaskBudget).Or(p.Settings.TaskBudget)
}

// taskBudget is none for a session that has no task in the plan.
func (p *Policy) taskBudget(id string) plan.Budget {
	task := p.Plan.Task(id)
	if task == nil {
		return plan.Budget{}
	}
	return task.Budget.Or(p.sharedTaskBudget())
}

// meter is one bound of a budget, and what counts against it.
type meter struct {
	name, format string
	limit, spent float64
	// typical is what a session is expected to add, or zero while none was measured.
	typical float64
}

// meters counts a session that reported nothing, as one that was killed does, as a typical one.
func meters(budget plan.Budget, spend state.Spend) (all []meter) {
	add := func(m meter, reported int) {
		if m.limit > 0 {
			m.typical = m.spent / float64(max(reported-spend.Free, 1))
			m.spent += m.typical * float64(spend.Sessions-reported)
			all = append(all, m)
		}
	}
	add(meter{name: "cost", format: "$%.4g", limit: budget.Cost, spent: spend.CostUSD}, spend.Priced)
	add(meter{name: "token", format: "%.0f", limit: float64(budget.Tokens), spent: float64(spend.Tokens)}, spend.Counted)
	return all
}

// allows reports whether so many more typical sessions fit. The margin only absorbs rounding.
func (m meter) allows(sessions int) bool {
	return m.spent < m.limit && m.spent+float64(sessions)*m.typical <= m.limit*(1+1e-9)
}

func (m meter) noRoom(whose string) string {
	return noRoom(whose, m.name, fmt.Sprintf(m.format, m.spent), fmt.Sprintf(m.format, m.limit))
}

func noRoom(whose, name, spent, limit string) string {
	return fmt.Sprintf("%s %s budget has no room for another session (%s of %s is spent); raise it to go on",
		whose, name, spent, limit)
}

// budgetHold holds a session that would probably overrun a budget, given those that have a slot or are about to.
func (c *Controller) budgetHold(s Session, chosen int) *Hold {
	if reason := c.exhausted(s.Task); reason != "" {
		return &Hold{Cause: Exhausted, Reason: reason, Final: true}
	}
	others := len(c.slots) + chosen
	if _, own := c.slots[s]; own {
		others--
	}
	for _, m := range meters(c.planBudget(), c.state.Spend) {
		// With nothing measured, sessions go one at a time.
		if others > 0 && (m.typical == 0 || !m.allows(others+1)) {
			reason := fmt.Sprintf("waits to see what the running sessions leave of the %s budget", m.name)
			return &Hold{Cause: Busy, Reason: reason}
		}
	}
	return nil
}

// exhausted says which budget has no room for even one more session of a task, or is "".
func (c *Controller) exhausted(task string) string {
	whole, own, spend := c.planBudget(), c.taskBudget(task), c.state.SpendOn(task)
	for _, m := range meters(whole, c.state.Spend) {
		if !m.allows(1) {
			return m.noRoom("the plan's")
		}
	}
	for _, m := range meters(own, spend) {
		if !m.allows(1) {
			return m.noRoom("task " + task + "'s")
		}
	}
	switch {
	case whole.Time > 0 && c.elapsedAfterSession() >= whole.Time:
		return noRoom("the plan's", "time", c.elapsed().Round(time.Second).String(), whole.Time.String())
	case own.Time > 0 && spend.Time >= own.Time:
		return fmt.Sprintf("task %s's time budget of %s is spent; raise it to go on", task, own.Time)
	}
	return ""
}

// elapsed is the time of all of the plan's runs so far.
func (c *Controller) elapsed() time.Duration {
	if c.began.IsZero() {
		return c.state.RunTime
	}
	return c.state.RunTime + c.round.now.Sub(c.state.Clock)
}

// elapsedAfterSession is what one more typical session would bring that time to.
func (c *Controller) elapsedAfterSession() time.Duration {
	return c.elapsed() + c.state.Spend.Time/time.Duration(max(c.state.Spend.Sessions, 1))
}

// deadline is the time at which sessions are stopped, or zero. They get a tenth more than the plan's time budget,
// because work that is nearly finished is worth more than punctuality.
func (c *Controller) deadline() time.Duration {
	limit := c.planBudget().Time
	if limit == 0 {
		return 0
	}
	return limit + max(limit/10, 10*time.Second)
}

func (c *Controller) overtime() bool { return c.deadline() > 0 && c.elapsed() > c.deadline() }

// OutOfTime reports whether the plan's time budget is spent.
func (c *Controller) OutOfTime() bool { return c.deadline() > 0 && c.elapsed() >= c.planBudget().Time }

// bound tells a session what is left for it.
func (c *Controller) bound(s Session, agent session.Agent) Grant {
	grant := Grant{Agent: agent, Timeout: c.Settings.Timeout}
	if task := c.Plan.Task(s.Task); task != nil && s.Purpose == Build {
		grant.Timeout = cmp.Or(task.Timeout, grant.Timeout)
	}
	own, spend := c.taskBudget(s.Task), c.state.SpendOn(s.Task)
	if own.Time > 0 {
		grant.Timeout = min(grant.Timeout, own.Time-spend.Time)
	}
	if s.Purpose == Consult && c.deadline() > 0 { // No run is there to ask MustStop.
		grant.Timeout = min(grant.Timeout, c.deadline()-c.elapsed())
	}
	costs := slices.Concat(
		meters(plan.Budget{Cost: own.Cost}, spend),
		meters(plan.Budget{Cost: c.planBudget().Cost}, c.state.Spend),
	)
	for _, m := range costs {
		if left := m.limit - m.spent; grant.Agent.MaxCostUSD == 0 || left < grant.Agent.MaxCostUSD {
			grant.Agent.MaxCostUSD = left
		}
	}
	return grant
}

// CutByBudget reports whether a session, whose end is yet to be recorded, timed out because its task had no more time.
func (c *Controller) CutByBudget(s Session, ended *journal.Session) bool {
	limit := c.taskBudget(s.Task).Time
	return ended.Ending == journal.TimedOut && limit > 0 && c.state.SpendOn(s.Task).Time+ended.Duration >= limit
}

func (p *Policy) priceOf(agent, model string) (config.Price, bool) {
	if price, ok := p.Settings.Prices[model]; ok && model != "" {
		return price, true
	}
	price, ok := p.Settings.Prices[agent]
	return price, ok
}

// addCost works out a cost from the settings' prices where the agent reported only tokens.
func (p *Policy) addCost(ran *state.Attempt, usage *journal.Usage) {
	price, known := p.priceOf(ran.Ran())
	if usage == nil || usage.CostUSD != nil || !known {
		return
	}
	perMillion := float64(usage.Input)*price.Input +
		float64(usage.Output)*price.Output +
		float64(usage.CacheRead)**cmp.Or(price.CacheRead, &price.Input) +
		float64(usage.CacheWrite)**cmp.Or(price.CacheWrite, &price.Input)
	usage.CostUSD = new(perMillion / 1e6)
}

// CheckEnforceable refuses a budget of a task's that the agent's sessions would never count against.
func (p *Policy) CheckEnforceable(task string, agent session.Agent) error {
	budget := p.taskBudget(task).Or(p.planBudget())
	tokens, cost := agent.Reports()
	_, priced := p.priceOf(agent.Name, agent.Model)
	switch {
	case budget.Cost > 0 && !tokens:
		return fmt.Errorf("a cost budget cannot be enforced: agent %s reports neither cost nor tokens; "+
			"use a time budget, or a built-in agent", agent.Name)
	case budget.Cost > 0 && !cost && !priced:
		return fmt.Errorf("a cost budget cannot be enforced: agent %s reports no cost; give input and output prices "+
			"per million tokens under [prices.%[1]s] in .pawl/config.toml, or use a token budget", agent.Name)
	case budget.Tokens > 0 && !tokens:
		return fmt.Errorf("a token budget cannot be enforced: agent %s reports no tokens; "+
			"use a time budget, or a built-in agent", agent.Name)
	}
	return nil
}

// unmeasured says why a budget cannot be enforced after all, or is "".
// The agent of a finished session may have lacked its model's prices, been a worker's own, or left out what its protocol makes optional.
func (p *Policy) unmeasured(task string, ran *state.Attempt, usage *journal.Usage) string {
	agent, _ := ran.Ran()
	switch budget := p.taskBudget(task).Or(p.planBudget()); {
	case budget.Cost > 0 && (usage == nil || usage.CostUSD == nil):
		return fmt.Sprintf("the cost budget cannot be enforced: agent %s reported no cost; "+
			"give prices under [prices.%[1]s] in .pawl/config.toml", agent)
	case budget.Tokens > 0 && usage == nil && agent != ran.Agent:
		return fmt.Sprintf("the token budget cannot be enforced: agent %s of worker %s reported no tokens; "+
			"use a time budget", agent, ran.WorkerName())
	case budget.Tokens > 0 && (usage == nil || usage.Input+usage.Output+usage.CacheRead+usage.CacheWrite == 0):
		return fmt.Sprintf("the token budget cannot be enforced: agent %s reported no tokens; use a time budget", agent)
	}
	return ""
}
