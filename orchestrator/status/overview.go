package status

import (
	"context"
	"slices"

	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
)

// Overview returns the status of each of a project's plans, starting with the one that was used last.
// A plan that cannot be read has only its ID, its Problem and a NextStep.
func Overview(ctx context.Context, proj *project.Project) (plans []Plan) {
	for _, source := range inSight(proj) {
		now, err := ofSource(ctx, proj, source)
		if err != nil {
			now = Plan{ID: source.ID, Problem: err.Error(), NextStep: &Step{"pawl validate " + source.ID, "see all that is wrong"}}
		}
		plans = append(plans, now)
	}
	return plans
}

// inSight adds the plan of the current folder to the project's. It leaves out the new id that a file gets in another
// worktree, as running that would do the same tasks again.
func inSight(proj *project.Project) []plan.Source {
	sources, known := proj.SourcesByUse(), journal.Known(proj.Repo.CommonDir)
	if here, err := proj.Locate("plan.toml"); err == nil && !slices.Contains(sources, here) {
		sources = slices.Insert(sources, 0, here)
	}
	wasRun := map[string]bool{}
	for _, source := range sources {
		wasRun[source.Path] = wasRun[source.Path] || slices.Contains(known, source.ID)
	}
	return slices.DeleteFunc(sources, func(s plan.Source) bool { return wasRun[s.Path] && !slices.Contains(known, s.ID) })
}

// OpenObjectives lists those that have a node to come, and none among the plans that still has a next step.
func OpenObjectives(proj *project.Project, plans []Plan) (ids []string) {
	steps := map[string]*Step{}
	for _, s := range plans {
		steps[s.ID] = s.NextStep
	}
	for _, id := range plan.Objectives(proj.Repo.Root) {
		objective, err := plan.LoadObjective(proj.Repo.Root, id)
		if err != nil {
			ids = append(ids, id)
			continue
		}
		toCome, underWay := false, false
		for _, node := range objective.Nodes {
			step, planned := steps[objective.PlanOf(node)]
			toCome, underWay = toCome || !planned && !node.Skip, underWay || step != nil
		}
		if toCome && !underWay {
			ids = append(ids, id)
		}
	}
	return ids
}

func ofSource(ctx context.Context, proj *project.Project, source plan.Source) (Plan, error) {
	p, err := proj.Load(source, plan.Options{Lenient: true})
	if err != nil {
		return Plan{}, err
	}
	defer p.Close()
	return Of(ctx, p)
}

// Finished reports whether nothing is left to do for a plan. That is false of one that cannot be read.
func Finished(ctx context.Context, proj *project.Project, source plan.Source) bool {
	now, err := ofSource(ctx, proj, source)
	return err == nil && (now.NextStep == nil || now.Lifecycle.Over())
}
