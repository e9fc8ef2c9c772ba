package admission

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/orchestrator/internal/profile"
	"github.com/pawl-run/pawl/store/config"
	"github.com/pawl-run/pawl/store/contracts"
	"github.com/pawl-run/pawl/store/event"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
)

var (
	start   = time.Unix(1e9, 0)
	builder = Session{Purpose: Build, Task: "A"}
	review  = Session{Purpose: Review, Task: "A"}
	other   = Session{Purpose: Build, Task: "B"}
)

// night is a run of two jobs that began at start, over the tasks A and B.
type night struct{ *Controller }

func newNight(t *testing.T) night {
	const source = `task = [{ id = "A", title = "A", check = "a" }, { id = "B", title = "B", check = "b" }]`
	p, problems := plan.Parse(plan.Source{ID: "p"}, []byte(source), plan.Options{})
	require.NotNil(t, p, "%v", problems)
	roles, err := contracts.Load(t.TempDir(), nil)
	require.NoError(t, err)
	settings := config.Config{Timeout: time.Hour, MaxWait: time.Hour}
	agents := &profile.Chooser{Settings: settings, Plan: p, Roles: roles}
	n := night{New(Policy{Plan: p, Settings: settings, Agents: agents}, state.New())}
	n.record(event.RunStarted{})
	n.Begin(start)
	n.NewRound(start, 2)
	return n
}

func (n night) record(events ...event.Event) {
	for _, e := range events {
		line := event.Encode(e)
		line.Seq, line.At = n.state.Seq+1, start
		n.state.Apply(&line)
	}
}

// spend records a session of A that cost a dollar and took a minute, and queues its work.
func (n night) spend() {
	ended := &journal.Session{Ending: journal.Finished, Duration: time.Minute, Usage: &journal.Usage{CostUSD: new(1.0)}}
	n.record(
		event.AttemptStarted{Task: "A", Attempt: 1},
		event.AttemptEnded{Task: "A", Attempt: 1, Session: ended, Candidate: &journal.Candidate{Task: "A", Attempt: 1}},
	)
}

func TestOneRuleHoldsEveryRole(t *testing.T) {
	const all, inARun, builders = 3, 2, 1
	stage := func(to journal.Lifecycle) func(night) {
		return func(n night) { n.record(event.LifecycleChanged{To: to}) }
	}
	limited := func(wait time.Duration) func(night) {
		return func(n night) { n.record(event.Paused{Agent: "claude", Until: start.Add(wait)}) }
	}
	for name, c := range map[string]struct {
		given func(night)
		// held is how many of a builder, a reviewer and a role outside any task are held, in that order.
		held  int
		cause Cause
		final bool
	}{
		"nothing in the way":   {given: func(night) {}},
		"a budget with room":   {given: func(n night) { n.Budget.Cost = 2 }},
		"a paused plan":        {stage(journal.OnHold), all, Inactive, true},
		"with someone there":   {func(n night) { n.StayWhilePaused = true; stage(journal.OnHold)(n) }, all, Inactive, false},
		"a closed plan":        {stage(journal.Closed), inARun, Inactive, true},
		"the plan's cost":      {func(n night) { n.Budget.Cost = 1.5 }, all, Exhausted, true},
		"the plan's time":      {func(n night) { n.Budget.Time = time.Minute }, all, Exhausted, true},
		"the task's cost":      {func(n night) { n.TaskBudget.Cost = 1.5 }, inARun, Exhausted, true},
		"the task's time":      {func(n night) { n.TaskBudget.Time = time.Minute }, inARun, Exhausted, true},
		"what another may use": {func(n night) { n.Budget.Cost = 2.5; n.Start(other) }, all, Busy, false},
		"no slot":              {func(n night) { n.NewRound(start, 1); n.Start(other) }, all, Busy, false},
		"a provider's limit":   {limited(time.Minute), all, Exhausted, false},
		"beyond --max-wait":    {limited(2 * time.Hour), all, Exhausted, true},
		"--max-tasks":          {func(n night) { n.MaxTasks = 1; n.Reserve("B") }, builders, Busy, true},
		"--fail-fast":          {func(n night) { n.FailFast = true; n.TaskFailed("B", journal.Setback{}, true) }, builders, Failures, true},
		"a lost login": {
			func(n night) { n.SessionEnded(other, &state.Attempt{}, &journal.Session{Ending: journal.Login}) },
			all, Environment, true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			n := newNight(t)
			n.spend()
			c.given(n)
			for i, session := range []Session{builder, review, {Purpose: Consult, Role: &contracts.Role{}}} {
				_, hold := n.Admit(session)
				require.Equal(t, i < c.held, hold != nil, "purpose %d: %v", i, hold)
				if hold != nil {
					assert.Equal(t, Hold{Cause: c.cause, Final: c.final, Reason: hold.Reason}, *hold)
				}
			}
		})
	}
}

func TestASessionIsToldWhatIsLeft(t *testing.T) {
	n := newNight(t)
	n.Budget.Cost, n.TaskBudget = 10, plan.Budget{Cost: 4, Time: 5 * time.Minute}
	n.spend()
	for _, session := range []Session{builder, review} {
		grant, hold := n.Admit(session)
		require.Nil(t, hold)
		assert.InDelta(t, 3, grant.Agent.MaxCostUSD, 1e-9)
		assert.Equal(t, 4*time.Minute, grant.Timeout)
		assert.Equal(t, session == review, grant.Agent.ReadOnly)
	}
}

func TestWhichRunningSessionsAreStopped(t *testing.T) {
	drop := event.TaskDropped{Task: "A"}
	for name, c := range map[string]struct {
		then func(night)
		stop bool
	}{
		"none while all is well":   {func(night) {}, false},
		"none for a pause":         {func(n night) { n.record(event.LifecycleChanged{To: journal.OnHold}) }, false},
		"none just past a budget":  {func(n night) { n.NewRound(start.Add(65*time.Minute), 2) }, false},
		"all a tenth past it":      {func(n night) { n.NewRound(start.Add(67*time.Minute), 2) }, true},
		"those of a dropped task":  {func(n night) { n.record(drop) }, true},
		"even if it is back again": {func(n night) { n.record(drop, event.TaskRetried{Task: "A"}) }, true},
	} {
		for _, session := range []Session{builder, review} {
			n := newNight(t)
			n.Budget.Time = time.Hour
			if session == review {
				n.spend()
			} else {
				n.record(event.AttemptStarted{Task: "A", Attempt: 1})
			}
			n.Start(session)
			c.then(n)
			assert.Equal(t, c.stop, n.MustStop(session), "%s, purpose %d", name, session.Purpose)
		}
	}
}

func TestARunEndsForItsGravestHold(t *testing.T) {
	n := newNight(t)
	n.spend()
	n.FailFast, n.TaskBudget.Cost = true, 1
	n.TaskFailed("B", journal.Setback{}, true)
	assert.Equal(t, Failures, n.Ending().Cause)
	_, hold := n.Admit(builder)
	assert.Same(t, hold, n.Ending())
	assert.Equal(t, Exhausted, n.Ending().Cause)
	assert.False(t, n.Waiting())
	n.NewRound(start, 2)
	assert.Equal(t, Failures, n.Ending().Cause, "a hold lasts for its round, and a stop for the run")
}

func TestOnlyABudgetWithNoRoomIsRaised(t *testing.T) {
	for name, c := range map[string]struct {
		given       func(night)
		whole, each plan.Budget
	}{
		"there is room":   {given: func(n night) { n.Budget, n.TaskBudget.Time = plan.Budget{Cost: 2, Time: time.Hour}, time.Hour }},
		"the plan's cost": {given: func(n night) { n.Budget.Cost = 1.5 }, whole: plan.Budget{Cost: 4}},
		"the plan's time": {given: func(n night) { n.Settings.Budget.Time = time.Second }, whole: plan.Budget{Time: 2 * time.Minute}},
		"each task's": {
			given: func(n night) { n.Plan.TaskBudget = plan.Budget{Cost: 1, Time: time.Minute} },
			each:  plan.Budget{Cost: 4, Time: 2 * time.Minute},
		},
		"a task's own": {given: func(n night) { n.TaskBudget.Cost, n.Plan.Task("A").Budget.Cost = 1, 1 }},
	} {
		n := newNight(t)
		n.spend()
		c.given(n)
		whole, each := n.Raised([]string{"A", "B"})
		assert.Equal(t, []plan.Budget{c.whole, c.each}, []plan.Budget{whole, each}, name)
	}
}
