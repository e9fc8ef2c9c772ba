package status

import (
	"context"
	"slices"

	"github.com/pawl-run/pawl/orchestrator/internal/runspec"
	"github.com/pawl-run/pawl/orchestrator/project"
)

// findObstacles notes what would stop the plain continuation, so that the advice can lead around it.
func (s *Plan) findObstacles(ctx context.Context, p *project.Plan) {
	s.continueWith = p.Continuation
	if s.Running || s.Lifecycle.Over() {
		return
	}
	// Another tool's plan gets its check when it is run.
	s.unproved = p.Format == "" && slices.ContainsFunc(p.Tasks, p.Unproved)
	if s.LastRun == nil {
		return
	}
	if len(s.runSteps()) > 0 {
		current, _ := p.Project.Repo.CurrentBranch(ctx) // If git cannot tell, the run will say so.
		s.checkedOut = current == s.Branch
	}
	var ready []string
	for _, task := range s.Tasks {
		if task.CanStart() {
			ready = append(ready, task.ID)
		}
	}
	if len(ready) > 0 {
		settings, _ := p.Settings() // A status is given even while the settings are faulty.
		s.raised = runspec.RaisedBudgets(p, settings, ready)
	}
}
