package oneoff

import (
	"context"
	"os"
	"slices"

	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/orchestrator/status"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
)

// Current returns the plan of `run --do` that a command means if it names none: the one that was worked on last.
// Where the repository also has plan files, it steps back once it is finished, or once one of those was run or edited.
func Current(ctx context.Context, proj *project.Project) (_ plan.Source, found bool) {
	isOneOff := func(id string) bool {
		_, err := os.Stat(proj.OneOff(id).Path)
		return err == nil
	}
	if proj.Personal != nil || !slices.ContainsFunc(journal.Known(proj.Repo.CommonDir), isOneOff) {
		return plan.Source{}, false
	}
	sources := proj.SourcesByUse()
	if len(sources) == 0 || !project.IsOneOff(sources[0]) {
		return plan.Source{}, false
	}
	hasPlanFiles := slices.ContainsFunc(sources, func(source plan.Source) bool { return !project.IsOneOff(source) })
	return sources[0], !hasPlanFiles || !status.Finished(ctx, proj, sources[0])
}
