package driver

import (
	"context"
	"errors"
	"time"

	"github.com/pawl-run/pawl/orchestrator/internal/branch"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/store/config"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/state"
)

// Tip returns the commit that the plan's next landing would be built on. It writes nothing.
func Tip(ctx context.Context, p *project.Plan) (string, error) {
	d := &driver{plan: p.Plan, store: p.Store}
	found, err := d.findFooting(ctx, &branch.Branch{Repo: p.Project.Repo, Plan: p.Plan})
	if err == nil && found.foreign && !p.Dir.Running() {
		err = d.branchMoved(found.actual)
	}
	return found.start, err
}

// Land returns once a task that a person submitted has landed or was refused. A live run does that work.
// Without one, this process drives the landing queue, and starts no session.
func Land(ctx context.Context, p *project.Plan, settings config.Config, task string) error {
	options := Options{Config: settings, landOnly: true}
	if last := p.Store.LastRun; last != nil {
		options.Checks = last.Checks
	}
	for p.Store.Task(task).Phase == state.Queued {
		if p.Dir.Running() {
			select {
			case <-ctx.Done():
				return ctx.Err()
			case <-time.After(followInterval):
			}
			if err := p.Store.Refresh(); err != nil {
				return err
			}
			continue
		}
		ending, err := Run(ctx, p, options)
		if err == nil && ending.Stopped != "" {
			err = project.Refusal(ending.Stopped)
		}
		if err != nil && !errors.Is(err, journal.ErrRunning) {
			// Left in the queue, it would land in some later run, which its author no longer expects.
			withdrawn := journal.Event{Type: journal.Rejected, Task: task, Setback: &journal.Setback{Kind: journal.Unproved, Reason: err.Error()}}
			return errors.Join(err, p.Store.Record(withdrawn))
		}
	}
	return nil
}
