package driver

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/pawl-run/pawl/orchestrator/internal/admission"
	"github.com/pawl-run/pawl/orchestrator/internal/consult"
	"github.com/pawl-run/pawl/orchestrator/internal/work"
	"github.com/pawl-run/pawl/store/event"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
)

// question is one session, within a run, of a role that only reads.
type question struct {
	session admission.Session
	stage   string
	// role, if empty, is the stage's.
	role string
	// attempt is the one that it is about, if any. The session gets a checkout of commit.
	attempt int
	commit  string
	// since, if set, is the commit from which the prompt is given the diff.
	since  string
	prompt func(diff string) string
	// answered may add to the record of the session, and returns the events that come before that.
	answered func(work.Answer, *event.Consulted) []event.Event
}

// admits reports whether a question could be put now, and on what terms. One that is under way cannot.
func (d *driver) admits(session admission.Session) (admission.Grant, bool) {
	if d.Admission.Runs(session) {
		return admission.Grant{}, false
	}
	grant, hold := d.admit(session)
	return grant, hold == nil
}

func (d *driver) ask(q question, grant admission.Grant) {
	request := work.Attempt{
		Plan: d.Plan.ID, Task: q.session.Task, Number: q.attempt, Started: time.Now(), Base: q.commit,
		Role: cmp.Or(q.role, d.Contracts.RoleOf(q.stage).Name), Agent: grant.Agent, Timeout: grant.Timeout, Stall: d.Config.Stall,
	}
	executor, history := d.executorFor(q.stage), d.history
	d.startSession(q.session, func(ctx context.Context) func() error {
		var answer work.Answer
		var diff string
		var err error
		if q.since != "" {
			diff, err = history.Patch(ctx, q.since, q.commit)
		}
		if err == nil {
			request.Prompt = q.prompt(diff)
			answer, err = executor.Consult(ctx, request)
		}
		switch {
		case err != nil && ctx.Err() == nil:
			return func() error { return fmt.Errorf("run the %s's session: %w", request.Role, err) }
		case err != nil:
			answer = work.Answer{Session: journal.Session{Ending: journal.Interrupted, Duration: time.Since(request.Started)}}
		}
		return func() error { return d.endQuestion(q, request, answer) }
	})
}

func (d *driver) endQuestion(q question, request work.Attempt, answer work.Answer) error {
	ran := consult.Ran(request, answer)
	events := d.account(ran, &answer.Session)
	consulted := consult.Event(request, answer)
	events = append(events, q.answered(answer, &consulted)...)
	if review := consulted.Review; review != nil {
		review.Log = consult.LogOf(request)
		review.Agent, _ = ran.Ran()
		if d.Admission.CutByBudget(q.session, &answer.Session) {
			review.Ending = journal.Interrupted // The commentator is not to blame for its silence.
		}
	}
	if err := d.store.Append(append(events, consulted)...); err != nil {
		return err
	}
	d.Admission.SessionEnded(q.session, ran, &answer.Session)
	return nil
}

// startPreparer has a role look into a task, in the slot that was reserved for its builder.
func (d *driver) startPreparer(task *plan.Task, role string, grant admission.Grant) {
	d.Tell(task.ID + ": the " + role + " prepares it")
	prompt := consult.PreparePrompt(d.Spec, task, role, d.root)
	d.ask(question{
		session: admission.Session{Purpose: admission.Prepare, Task: task.ID}, stage: "implement", role: role,
		commit: d.tip.Commit, prompt: func(string) string { return prompt },
		answered: func(answer work.Answer, consulted *event.Consulted) []event.Event {
			return consult.ReadFindings(task, answer, consulted)
		},
	}, grant)
}
