package hand

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/shared/glob"
	"github.com/pawl-run/pawl/store/event"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
)

// savedWork lists what a task's builders left, the newest first. It refuses a task that has none to judge.
func savedWork(p *project.Plan, task *plan.Task) (saved []journal.Candidate, err error) {
	now := p.Store.Task(task.ID)
	if cutShort := now.Phase == state.Queued && now.Work.Again; !cutShort {
		if err := p.RequireFree(task.ID); err != nil {
			return nil, err
		}
	}
	for _, attempt := range slices.Backward(now.Attempts[now.Inherited:]) {
		if attempt.Snapshot != "" && attempt.Role == "" {
			saved = append(saved, journal.Candidate{
				Task: task.ID, Attempt: attempt.Number, Base: attempt.Base, Snapshot: attempt.Snapshot, Again: true,
			})
		}
	}
	if len(saved) == 0 {
		return nil, project.Refuse("task %s has no saved work; leave out --saved to give it a session", task.ID)
	}
	return saved, nil
}

// Widen adds to a task's files those that its fence kept from landing in any attempt, and returns them.
// Protected files and caches are not among them.
func Widen(ctx context.Context, p *project.Plan, task *plan.Task) (paths []string, err error) {
	saved, err := savedWork(p, task)
	if err != nil {
		return nil, err
	}
	w, err := open(ctx, p)
	if err != nil {
		return nil, err
	}
	for _, work := range saved {
		if has, err := w.repo.Has(ctx, work.Snapshot); err == nil && !has {
			continue // Judging it says that it is missing.
		}
		changes, err := w.repo.Diff(ctx, work.Base, work.Snapshot)
		if err != nil {
			return nil, fmt.Errorf("read the work of attempt %d: %w", work.Attempt, err)
		}
		for _, path := range w.rules.Fenced(task, w.rules.Judge(task, changes)) {
			// A name that would be read as a wider pattern, or as none, is left for a person to write.
			if pattern, err := glob.Normalize(path); err == nil && pattern == path && !strings.ContainsAny(path, "*?") {
				paths = append(paths, path)
			}
		}
	}
	slices.Sort(paths)
	if paths = slices.Compact(paths); len(paths) == 0 {
		return nil, nil
	}
	fenced := task.ID
	if task.Is(plan.Part) {
		fenced = task.Added.For
	}
	err = p.Edit(func(file *plan.File) (event.Edited, error) {
		edited := event.Edited{Summary: "widened the files of task " + fenced, Task: task.ID, Widened: paths}
		return edited, file.Widen(fenced, paths)
	})
	if err != nil {
		return nil, err
	}
	return paths, p.CatchUp()
}

// LandSaved judges a task's saved work again, under the plan as it is now, and starts no builder.
// The newest attempt that passes lands. If none does, the task is left as it was.
func LandSaved(ctx context.Context, p *project.Plan, task *plan.Task) (Closing, error) {
	closing := Closing{Task: task.ID, Gates: []string{}, Notes: []string{}}
	saved, err := savedWork(p, task)
	if err != nil {
		return closing, err
	}
	if err := land(ctx, p, task); err != nil { // An earlier command may have been cut short.
		return closing, err
	}
	var refusals []string
	for _, candidate := range saved {
		if p.Store.Task(task.ID).Phase == state.Done {
			break
		}
		if err := resubmit(p, candidate); err != nil {
			return closing, err
		}
		if err := land(ctx, p, task); err != nil {
			return closing, err
		}
		if refused := p.Store.Task(task.ID).Refused; refused != nil {
			refusals = append(refusals, fmt.Sprintf("attempt %d: %s", candidate.Attempt, refused.Reason))
		}
	}
	now := p.Store.Task(task.ID)
	if now.Phase != state.Done {
		return closing, project.Refuse("none of the saved work of task %s passes:\n  %s\n`pawl task retry %s %[1]s` gives it a session",
			task.ID, strings.Join(refusals, "\n  "), p.ID)
	}
	closing.Notes = append(refusals, fmt.Sprintf("what landed is the work of attempt %d", now.Work.Attempt))
	return closing, closing.read(now)
}

func resubmit(p *project.Plan, candidate journal.Candidate) error {
	return p.Update(func() ([]event.Event, error) {
		return []event.Event{event.Submitted{By: journal.Owner, Candidate: candidate}}, p.RequireFree(candidate.Task)
	})
}

// Requeue gives a failed task fresh attempts, and has the next run judge its newest saved work, if any, before it
// spends one. Unlike LandSaved, that is under the run's own flags.
func Requeue(p *project.Plan, task *plan.Task) error {
	saved, _ := savedWork(p, task) // With none, there is only the retry.
	if err := p.Retry(task.ID, ""); err != nil || len(saved) == 0 {
		return err
	}
	saved[0].Again = false
	return resubmit(p, saved[0])
}
