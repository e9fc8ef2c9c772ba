package driver

import (
	"context"
	"errors"
	"fmt"

	"github.com/pawl-run/pawl/orchestrator/internal/branch"
	"github.com/pawl-run/pawl/orchestrator/internal/brief"
	"github.com/pawl-run/pawl/orchestrator/internal/work"
	"github.com/pawl-run/pawl/session"
	"github.com/pawl-run/pawl/store/contracts"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
)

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
