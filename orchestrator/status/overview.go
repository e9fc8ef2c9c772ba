package status

import (
	"context"

	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/store/plan"
)

// Overview returns the status of each of a project's plans, starting with the one that was used last.
// A plan that cannot be read has only its ID, its Problem and a NextStep.
func Overview(ctx context.Context, proj *project.Project) (plans []Plan) {
	for _, source := range proj.SourcesByUse() {
		now, err := ofSource(ctx, proj, source)
		if err != nil {
			now = Plan{ID: source.ID, Problem: err.Error(), NextStep: &Step{"pawl validate " + source.ID, "see all that is wrong"}}
		}
		plans = append(plans, now)
	}
	return plans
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
