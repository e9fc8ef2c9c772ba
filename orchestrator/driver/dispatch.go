package driver

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/pawl-run/pawl/orchestrator/internal/branch"
	"github.com/pawl-run/pawl/orchestrator/internal/brief"
	"github.com/pawl-run/pawl/orchestrator/internal/work"
	"github.com/pawl-run/pawl/session"
	"github.com/pawl-run/pawl/store/contracts"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
	"github.com/pawl-run/pawl/workstreams/schedule"
)

// dispatcher is the part of the driver that starts sessions.
type dispatcher struct {
	// vetting holds the tasks that have a slot, and whose gates are being checked before a session is spent.
	vetting map[string]vetting
	// sessions can stop each running session, by task.
	sessions map[string]context.CancelFunc
	// started holds the tasks that this run has taken up.
	started map[string]bool
	// In the last round a task was held back by a pause that is worth waiting for, or for good by a budget.
	paused    bool
	exhausted string
	// held is set where that was because the plan as a whole takes no work.
	held string
}

type vetting struct {
	on    checkout
	since int
}

// maxCutShort is how many sessions in a row may be cut short without using up a retry.
const maxCutShort = 20

func (d *driver) limits() schedule.Limits {
	starting := make(map[string]bool, len(d.dispatcher.vetting))
	for id := range d.dispatcher.vetting {
		starting[id] = true
	}
	return schedule.Limits{
		Jobs: d.jobs() - len(d.queue.reviews), Starting: starting, GatesUse: d.gates.poolUse(), Wanted: d.wanted, Admit: d.admit, Now: time.Now(),
	}
}

// admit holds the run's own limits against a task that the plan would let start.
func (d *driver) admit(task *plan.Task, chosen []*plan.Task) string {
	if stage := d.store.Lifecycle; stage == journal.OnHold || stage.Over() {
		d.dispatcher.held = fmt.Sprintf("the plan is %s", stage)
		if stage == journal.OnHold {
			d.dispatcher.paused = d.StayWhilePaused
			d.dispatcher.held += "; `pawl activate " + d.plan.ID + "` lets it go on"
		}
		return d.dispatcher.held
	}
	if why := d.admitCount(task, chosen); why != "" {
		return why
	}
	if why := d.admitBudget(task, len(chosen)+len(d.dispatcher.sessions)+len(d.dispatcher.vetting)); why != "" {
		return why
	}
	return d.admitAgent(task)
}

func (d *driver) admitCount(task *plan.Task, chosen []*plan.Task) string {
	if d.MaxTasks == 0 || d.dispatcher.started[task.ID] {
		return ""
	}
	count := len(d.dispatcher.started)
	for _, other := range chosen {
		if !d.dispatcher.started[other.ID] {
			count++
		}
	}
	if count >= d.MaxTasks {
		return fmt.Sprintf("beyond --max-tasks %d", d.MaxTasks)
	}
	return ""
}

// dispatch fills the free slots, and reports whether any session runs or is about to.
func (d *driver) dispatch() (waiting bool) {
	for id, stop := range d.dispatcher.sessions {
		if d.store.Task(id).Phase != state.InSession || d.plan.Task(id) == nil || d.overtime() {
			stop()
		}
	}
	if d.draining.Stopped != "" {
		clear(d.dispatcher.vetting)
		return len(d.dispatcher.sessions) > 0
	}
	d.dispatcher.paused, d.dispatcher.exhausted, d.dispatcher.held = false, "", ""
	order := slices.Sorted(maps.Keys(d.dispatcher.vetting))
	for _, task := range d.scheduler.Next(d.store.State, d.limits()) {
		d.dispatcher.started[task.ID] = true
		d.dispatcher.vetting[task.ID] = vetting{on: d.tip, since: d.store.Seq}
		order = append(order, task.ID)
	}
	for _, id := range order {
		if task := d.plan.Task(id); d.store.Task(id).Phase != state.Idle || d.startOnceVetted(task) {
			delete(d.dispatcher.vetting, id)
		}
	}
	return len(d.dispatcher.sessions)+len(d.dispatcher.vetting) > 0 || d.dispatcher.paused
}

// startOnceVetted reports whether the task was dealt with: started, blocked or failed.
func (d *driver) startOnceVetted(task *plan.Task) bool {
	if now := d.store.Task(task.ID); now.Interruptions >= maxCutShort {
		d.record(journal.Event{Type: journal.TaskFailed, Task: task.ID, Setback: &journal.Setback{
			Kind: journal.GaveUp, Reason: fmt.Sprintf("pawl was stopped or died during %d of its sessions in a row", now.Interruptions),
		}})
		return true
	}
	objection, decided := d.vet(task, d.dispatcher.vetting[task.ID])
	switch {
	case !decided:
		return false
	case objection != "":
		d.block(task.ID, objection)
	default:
		d.startSession(task)
	}
	return true
}

func (d *driver) block(task, reason string) {
	d.record(journal.Event{Type: journal.TaskBlocked, Task: task, Block: &journal.Block{Reason: reason, Needs: "owner"}})
}

// vet checks what a task's gates declare about themselves.
func (d *driver) vet(task *plan.Task, v vetting) (objection string, decided bool) {
	for _, p := range d.gates.of(task.ID) {
		q := question{proof: p, on: v.on, task: task.ID, since: v.since}
		verification, decided := d.verify(q)
		mustBeRed := task.FailsFirst && p.owner != "" && d.store.Task(task.ID).Work == nil
		// A gate that was verified, and then changed and stripped of its case, has only this way left to show that it can fail.
		stale := p.KnownFail == nil && d.store.Stale(p.Gate)
		switch {
		case !decided:
			return "", false
		case verification != nil && verification.Result == journal.Fail:
			return notVerified(verification), true
		case verification == nil && !mustBeRed && !stale:
			continue
		}
		// A case may break something that the task is yet to make. If the gate is red without it, it is tried on the work.
		run := d.ask(q)
		switch {
		case run == nil:
			return "", false
		case run.Result == journal.Pass && verification != nil:
			return notVerified(verification), true
		case run.Result == journal.Pass && stale:
			return fmt.Sprintf("gate `%s` is stale: it has changed since it was verified, and is green before the work; give it a known_fail", p.Name()), true
		case run.Result == journal.Pass:
			return fmt.Sprintf("gate `%s` is already green before the work, and the task has fails_first = true; "+
				"make the gate test what the task adds", p.Name()), true
		}
	}
	return "", true
}

// verify returns the run of a gate's known-fail case if that did not fail as it should, and otherwise nil.
func (d *driver) verify(q question) (trouble *state.GateRun, decided bool) {
	if q.KnownFail == nil || d.store.Verified(q.digest) {
		return nil, true
	}
	q.knownFail = true
	run := d.ask(q)
	if run == nil || run.Result == journal.Pass {
		return nil, run != nil
	}
	return run, true
}

func notVerified(run *state.GateRun) string {
	return fmt.Sprintf("gate `%s` is NOT VERIFIED: %s; mend the gate or its known_fail", run.Gate.Name(), run.Reason)
}

// savedWork returns what a task's next session starts from, if anything.
func (d *driver) savedWork(task *plan.Task, onto string) (branch.Work, bool) {
	now := d.store.Task(task.ID)
	if now.Work == nil {
		return branch.Work{}, false
	}
	author := now.Author()
	return branch.Work{Task: task, Candidate: *now.Work, Onto: onto, Rebased: author == nil || author.Seq < d.store.Rebased}, true
}

// prompter returns a function, for any goroutine, that gives the task's next prompt and the commit of its saved work.
func (d *driver) prompter(task *plan.Task, agent session.Agent) func(context.Context) (prompt, work string, err error) {
	facts := brief.Gather(d.plan, d.rules, d.store.State, task)
	facts.Role, facts.Skills = d.contracts.RoleOf("implement").Text, d.skills()
	facts.Confined = d.Config.Sandbox
	if agent.TakesHooks() && !d.remote() { // A worker may run an agent of its own, which takes none.
		facts.Rules = nil
	}
	saved, hasWork := d.savedWork(task, d.tip.commit)
	return func(ctx context.Context) (_, _ string, err error) {
		var resumed branch.Resumed
		if hasWork {
			resumed, err = d.history.Resume(ctx, saved)
		}
		return facts.Prompt(resumed, d.root), resumed.Commit, err
	}
}

func (d *driver) startSession(task *plan.Task) {
	agent, pause, err := d.availableAgent(task)
	if !d.check(err) || pause != nil {
		d.dispatcher.paused = true // It began while the task was vetted. The next round decides.
		return
	}
	compose := d.prompter(task, agent)
	announced := false
	d.check(d.store.Decide(func() ([]journal.Event, error) {
		now := d.store.Task(task.ID)
		if announced = now.Phase == state.Idle; !announced {
			return nil, nil
		}
		started := journal.Event{
			Type: journal.AttemptStarted, Task: task.ID, Attempt: len(now.Attempts) + 1,
			Commit: d.tip.commit, Agent: agent.Name, Model: agent.Model,
		}
		if d.remote() {
			started.Worker = &journal.Worker{}
		}
		return []journal.Event{started}, nil
	}))
	if !announced || d.halted != nil {
		return
	}
	request := d.attemptOf(task.ID)
	request.Agent, request.Timeout, request.Stall = inRole(agent, d.contracts.RoleOf("implement")), d.timeoutFor(task), d.Config.Stall
	d.boundSession(task, &request.Agent, &request.Timeout)
	if agent.TakesHooks() || d.remote() {
		request.Hooks = brief.ForHooks(d.plan, d.rules, d.store.State, task, d.root)
	}
	d.tryBeforeWork(task.ID, d.tip)
	d.lookout.began(task.ID)
	d.attend(request, func(ctx context.Context, request work.Attempt) (_ work.Outcome, err error) {
		if request.Prompt, request.Work, err = compose(ctx); err != nil {
			return work.Outcome{}, err
		}
		return d.executorFor("implement").Attempt(ctx, request)
	})
}

// attend gives a session its slot for as long as serve takes, and records its end.
func (d *driver) attend(request work.Attempt, serve func(context.Context, work.Attempt) (work.Outcome, error)) {
	ctx, stop := context.WithCancel(d.ctx)
	d.dispatcher.sessions[request.Task] = stop
	d.beside(func() func() {
		outcome, err := serve(ctx, request)
		return func() {
			defer stop()
			delete(d.dispatcher.sessions, request.Task)
			d.lookout.due = true
			if ctx.Err() != nil && !errors.Is(err, work.ErrUnsaved) {
				err = nil
			}
			if d.endAttempt(request, outcome, err); outcome.Session != nil {
				d.heedEnding(request.Task)
				d.heedUnknownUsage(request.Task)
			}
		}
	})
}

// attemptOf describes the task's newest attempt, as the journal announced it.
func (d *driver) attemptOf(task string) work.Attempt {
	last := d.store.Task(task).Last()
	request := work.Attempt{Plan: d.plan.ID, Task: task, Number: last.Number, Started: last.Started, Base: last.Base, Role: contracts.Builder}
	request.Agent.Name, request.Placed = last.Agent, d.placer(task, last)
	return request
}

func (d *driver) endAttempt(request work.Attempt, outcome work.Outcome, err error) {
	if err != nil {
		d.halt(fmt.Errorf("task %s: %w", request.Task, err))
	}
	if errors.Is(err, work.ErrUnsaved) {
		return
	}
	ended := journal.Event{Type: journal.AttemptEnded, Task: request.Task, Attempt: request.Number, Session: outcome.Session, Block: outcome.Mail.Block, Report: outcome.Report}
	if outcome.Snapshot != "" {
		ended.Candidate = &journal.Candidate{Task: request.Task, Attempt: request.Number, Base: request.Base, Snapshot: outcome.Snapshot}
	}
	attempt := d.store.Task(request.Task).Last()
	d.addCost(attempt, outcome.Session)
	events := append(d.providerTrouble(attempt, outcome.Session), ended)
	for _, note := range outcome.Mail.Notes {
		note.Task = request.Task
		events = append(events, note)
	}
	for _, notice := range outcome.Notices {
		events = append(events, journal.Event{Type: journal.Noticed, Tasks: []string{request.Task}, Text: notice})
	}
	d.record(events...)
}

// recoverAttempts records the end of every attempt that a dead driver left open, but for those that workers can go on with.
func (d *driver) recoverAttempts() {
	for id, task := range d.store.InFlight() {
		switch {
		case !task.HasSession(), onWorkers(task) && (d.remote() || d.landOnly):
		case onWorkers(task):
			d.endAttempt(d.attemptOf(id), work.Outcome{Notices: []string{
				"its session was left with the workers, and this run has none, so it starts anew; the next run with --remote saves what they did",
			}}, nil)
		default:
			request := d.attemptOf(id)
			d.beside(func() func() {
				outcome, err := d.executor.Recover(d.ctx, request)
				return func() { d.endAttempt(request, outcome, err) }
			})
		}
	}
	d.await(func() bool { return true })
}
