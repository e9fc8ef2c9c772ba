package driver

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/pawl-run/pawl/gates/proof"
	"github.com/pawl-run/pawl/orchestrator/internal/branch"
	"github.com/pawl-run/pawl/orchestrator/internal/landing"
	"github.com/pawl-run/pawl/shared/debuglog"
	"github.com/pawl-run/pawl/store/event"
)

// advanceQueue does what the landing queue asks for.
func (d *driver) advanceQueue() (err error) {
	limits := landing.Limits{GateJobs: d.limiter.GateJobs(), Batch: d.Prover.BatchSize()}
	for _, step := range d.queue.Advance(d.tip.Commit, limits, loggingJudge{d}) {
		d.logStep(step)
		switch step.Action {
		case landing.StartBuild:
			d.startBuild(step)
		case landing.RunGates:
			d.want(step.Verdict.Runs)
		case landing.StartReview:
			err = d.startReview(step.Change, step.Verdict.Proof)
		case landing.Land:
			err = d.land(step)
		case landing.Reject:
			err = d.reject(step)
		case landing.Block:
			err = d.block(step.Entry.Task, step.Verdict.Reason)
		case landing.Freeze:
			err = d.store.Append(event.TestsFrozen{Tests: *step.Verdict.Tests})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *driver) startBuild(step landing.Step) {
	task, build := step.Entry.Task, step.Entry.Build
	saved, _ := branch.SavedWork(d.State, d.Prover, task, build.Onto)
	saved.Sides = step.Entry.Sides
	gates, history := d.Prover.Select(d.State, task, step.Ahead), d.history
	d.background(func() func() error {
		change, err := history.Build(debuglog.With(d.ctx, "task", task.ID), saved, gates)
		return func() error {
			if err != nil {
				return fmt.Errorf("build the commit of task %s: %w", task.ID, err)
			}
			build.Change, step.Entry.Sides = &change, cmp.Or(change.Sides, step.Entry.Sides)
			return nil
		}
	})
}

func (d *driver) reject(step landing.Step) error {
	task := step.Entry.Task
	rejection, failed := d.queue.Reject(step, d.RetriesFor(task))
	if err := d.store.Append(rejection); err != nil {
		return err
	}
	if failed {
		d.Admission.TaskFailed(task.ID, step.Verdict.Setback, len(d.Pending()) > 0)
	}
	return nil
}

// land journals the intent, moves the branch, and journals the landing.
func (d *driver) land(step landing.Step) error {
	if d.moving {
		return nil
	}
	err := d.store.Update(func() ([]event.Event, error) { return d.queue.Announce(step) })
	if err != nil || d.State.Landing == nil {
		return err
	}
	d.moving = true
	from, candidate := d.tip.Commit, step.Change.Candidate
	ctx, history := context.WithoutCancel(d.ctx), d.history
	d.background(func() func() error {
		moveErr := history.Move(ctx, from, candidate.Commit)
		actual, readErr := candidate.Commit, error(nil)
		if moveErr != nil {
			actual, readErr = history.Tip(ctx)
		}
		return func() error {
			d.moving = false
			switch {
			case readErr != nil:
				return errors.Join(moveErr, readErr)
			case actual == candidate.Commit:
				d.tip = proof.Checkout{Commit: candidate.Commit, Tree: candidate.Tree}
				d.Admission.TaskLanded()
				return d.store.Append(landing.Settle(d.State, true)...)
			case actual != from:
				moveErr = branch.Moved(d.Plan, d.State, actual)
			}
			return errors.Join(moveErr, d.store.Append(landing.Settle(d.State, false)...))
		}
	})
	return nil
}
