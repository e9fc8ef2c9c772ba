package driver

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pawl-run/pawl/gates/proof"
	"github.com/pawl-run/pawl/orchestrator/internal/admission"
	"github.com/pawl-run/pawl/orchestrator/internal/branch"
	"github.com/pawl-run/pawl/orchestrator/internal/work"
	"github.com/pawl-run/pawl/shared/debuglog"
	"github.com/pawl-run/pawl/store/contracts"
	"github.com/pawl-run/pawl/store/event"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
)

// vetting is a task that has a slot, and whose gates are being checked before a session is spent.
type vetting struct {
	task  *plan.Task
	on    proof.Checkout
	since int
}

func builderOf(task string) admission.Session {
	return admission.Session{Purpose: admission.Build, Task: task}
}

// stopSessions stops the sessions that admission no longer allows.
func (d *driver) stopSessions() {
	for session, stop := range d.sessions {
		if d.Admission.MustStop(session) {
			d.logStop(session)
			stop()
		}
	}
	if stop := d.Admission.Stopped(); stop != nil && !d.toldOfStop {
		d.toldOfStop = true
		d.Tell("no new session will start: " + stop.Reason)
	}
}

// dispatch gives the free slots to the tasks that are ready, and starts those whose gates are vetted.
func (d *driver) dispatch() error {
	limits := d.Limits()
	limits.GatesUse = d.gates.poolUse()
	for _, task := range d.nextTasks(limits) {
		d.Admission.Reserve(task.ID)
		d.vetting = append(d.vetting, vetting{task: task, on: d.tip, since: d.State.Seq})
	}
	var open []vetting
	for _, v := range d.vetting {
		decided, err := d.vet(v)
		if err != nil {
			return err
		}
		if !decided {
			open = append(open, v)
		} else if session := builderOf(v.task.ID); !d.Admission.Runs(session) {
			d.Admission.Release(session)
		}
	}
	d.vetting = open
	return nil
}

// vet reports whether the task was dealt with: started, blocked, failed, or no longer admitted.
func (d *driver) vet(v vetting) (decided bool, err error) {
	v.task = d.Plan.Task(v.task.ID) // The plan may have been revised.
	grant, hold := d.admit(builderOf(v.task.ID))
	if hold != nil || d.State.Task(v.task.ID).Phase != state.Idle {
		return true, nil
	}
	if setback := d.Admission.GivesUp(v.task.ID); setback != nil {
		return true, d.store.Append(event.TaskFailed{Task: v.task.ID, Setback: *setback})
	}
	verdict := d.Prover.Vet(d.State, v.task, v.on, v.since)
	d.logVerdict(v.task, "gates", v.on.Commit, verdict)
	switch verdict.Kind {
	case proof.Wants:
		d.want(verdict.Runs)
		return false, nil
	case proof.Passed:
		if _, role := d.State.Preparation(v.task); role != "" {
			d.startPreparer(v.task, role, grant)
			return true, nil
		}
		return true, d.startBuilder(v.task, grant)
	default:
		return true, d.block(v.task, verdict.Reason)
	}
}

func (d *driver) startBuilder(task *plan.Task, grant admission.Grant) error {
	facts := d.Brief(d.scope, task, grant.Agent)
	saved, hasWork := branch.SavedWork(d.State, d.Prover, task, d.tip.Commit)
	announced, err := d.announce(task, grant)
	if err != nil || !announced {
		return err
	}
	request := d.attemptOf(task.ID)
	request.Agent, request.Timeout, request.Stall = grant.Agent, grant.Timeout, d.Config.Stall
	if grant.Agent.TakesHooks() || grant.Agent.SpeaksACP() || d.OnWorkers() {
		request.Hooks = d.Hooks(d.scope, task, d.root)
	}
	d.gates.trials.Add(d.State, d.Prover.Own(task), d.tip)
	executor, history := d.executorFor("implement"), d.history
	d.attend(request, func(ctx context.Context, request work.Attempt) (_ work.Outcome, err error) {
		var resumed branch.Resumed
		if hasWork {
			resumed, err = history.Resume(ctx, saved)
		}
		if err != nil {
			return work.Outcome{}, fmt.Errorf("put its saved work on the tip: %w", err)
		}
		request.Prompt, request.Work = facts.Prompt(resumed, d.root), resumed.Commit
		outcome, err := executor.Attempt(ctx, request)
		if resumed.Missing != "" {
			outcome.Notices = append(outcome.Notices, resumed.Missing+", so its session started afresh")
		}
		return outcome, err
	})
	return nil
}

// announce records the start of a task's next session, unless a person has taken or stopped the task at the last moment.
func (d *driver) announce(task *plan.Task, grant admission.Grant) (announced bool, err error) {
	err = d.store.Update(func() ([]event.Event, error) {
		now := d.State.Task(task.ID)
		announced = now.Phase == state.Idle
		if !announced {
			return nil, nil
		}
		started := event.AttemptStarted{
			Task: task.ID, Attempt: len(now.Attempts) + 1, Base: d.tip.Commit,
			Agent: grant.Agent.Name, Model: grant.Agent.Model, Profile: grant.Agent.Profile,
		}
		if d.Prover.NeedsTester(d.State, task) {
			started.Role = contracts.Tester
		}
		if d.OnWorkers() {
			started.Worker = &journal.Worker{}
		}
		return []event.Event{started}, nil
	})
	return announced, err
}

// startSession is how every session of a run starts. It has its slot until the function that serve returns is called.
func (d *driver) startSession(session admission.Session, serve func(context.Context) (record func() error)) {
	ctx, stop := context.WithCancel(debuglog.With(d.ctx, sessionLabels(session)...))
	d.sessions[session] = stop
	d.Admission.Start(session)
	d.monitor.SessionStarted(session.Task)
	d.background(func() func() error {
		record := serve(ctx)
		return func() error {
			defer stop()
			delete(d.sessions, session)
			d.Admission.Release(session)
			d.monitor.SessionEnded(session.Task)
			return record()
		}
	})
}

// account returns the pause, if any, that a session's end calls for, and slows the run for a rate limit.
func (d *driver) account(ran *state.Attempt, ended *journal.Session) []event.Event {
	pause := d.Admission.Account(ran, ended, time.Now())
	if len(pause) > 0 && ended.Ending == journal.RateLimited {
		d.limiter.RateLimited()
	}
	return pause
}

// attend has serve run an announced attempt, and records its end.
func (d *driver) attend(request work.Attempt, serve func(context.Context, work.Attempt) (work.Outcome, error)) {
	session := builderOf(request.Task)
	d.startSession(session, func(ctx context.Context) func() error {
		outcome, err := serve(ctx, request)
		if ctx.Err() != nil && !errors.Is(err, work.ErrUnsaved) {
			err = nil // It was stopped.
		}
		return func() error {
			err := d.endAttempt(request, outcome, err)
			if outcome.Session != nil {
				d.Admission.SessionEnded(session, d.State.Task(request.Task).Last(), outcome.Session)
			}
			return err
		}
	})
}

// attemptOf describes the task's newest attempt, as the journal announced it.
func (d *driver) attemptOf(task string) work.Attempt {
	last := d.State.Task(task).Last()
	request := work.Announced(d.Plan.ID, task, last)
	request.Placed, request.Said = d.placer(task, last), d.listener(task)
	return request
}

// endAttempt records an outcome, unless its work is still only in its worktree, and returns the executor's error.
func (d *driver) endAttempt(request work.Attempt, outcome work.Outcome, failure error) error {
	if failure != nil {
		failure = fmt.Errorf("task %s: %w", request.Task, failure)
	}
	if errors.Is(failure, work.ErrUnsaved) {
		return failure
	}
	failure = errors.Join(failure, d.relay(request.Task, outcome.Mail.Messages))
	var events []event.Event
	if outcome.Session != nil {
		events = d.account(d.State.Task(request.Task).Last(), outcome.Session)
	}
	return errors.Join(failure, d.store.Append(append(events, outcome.Events(request)...)...))
}

// recoverAttempts records the end of every attempt that a dead driver left open, but for those that workers can go on with.
func (d *driver) recoverAttempts() error {
	const abandoned = "its session was left with the workers, and this run has none, so it starts anew; " +
		"the next run with --remote saves what they did"
	for id, task := range d.State.InFlight() {
		switch {
		case !task.HasSession(), onWorkers(task) && (d.OnWorkers() || d.HandOnly):
		case onWorkers(task):
			d.haltOn(d.endAttempt(d.attemptOf(id), work.Outcome{Notices: []string{abandoned}}, nil))
		default:
			request := d.attemptOf(id)
			d.background(func() func() error {
				outcome, err := d.executor.Recover(d.ctx, request)
				outcome.LastedUntil(request, d.killedAt)
				return func() error { return d.endAttempt(request, outcome, err) }
			})
		}
	}
	d.awaitBackground()
	return d.halted
}
