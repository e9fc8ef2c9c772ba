package hand

import (
	"context"

	"github.com/pawl-run/pawl/gates/conditions"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
)

// Check lists a task's conditions of done, as they stand for the person's working tree. It runs no gate.
// The status of each is satisfied, not-satisfied, or open.
func Check(ctx context.Context, p *project.Plan, task *plan.Task) ([]journal.Answer, error) {
	if now := p.Store.Task(task.ID); now.Phase == state.Done {
		return conditions.Checklist(now), nil
	}
	w, err := open(ctx, p)
	if err != nil {
		return nil, err
	}
	s, err := w.snapshot(ctx, task, everything)
	if err != nil {
		return nil, err
	}
	tree, _, err := w.merge(ctx, s, task)
	if err != nil {
		return nil, err
	}
	changes, err := w.repo.Diff(ctx, w.tip, tree)
	if err != nil {
		return nil, err
	}
	missing, err := w.repo.Lacking(ctx, tree, conditions.PathsToFind(p.Plan, task, git.Paths(changes)))
	proved := "`task done` runs the plan's checks"
	if gate := p.GateOf(task); gate != nil {
		proved = "`task done` runs " + gate.Name() + "; so far: " + p.Store.Verification(gate)
	} else if task.NeedsPerson() {
		proved = "the owner closes it with --manual: " + task.Manual
	}
	list := conditions.Checked([3]string{proved, "the task has a log entry", conditions.NoneMissing})
	list[0].Status = "open"
	if problem := unlogged(p, task); problem != "" {
		list[1].Status, list[1].Evidence = conditions.NotSatisfied, problem
	}
	if len(missing) > 0 {
		list[2].Status, list[2].Evidence = conditions.NotSatisfied, conditions.Missing(missing)
	}
	for _, condition := range p.ConditionsOf(task) {
		list = append(list, journal.Answer{ID: condition.ID, Statement: condition.Statement, Status: "open", Evidence: `needs --answer "` + condition.ID + `: …"`})
	}
	return list, err
}
