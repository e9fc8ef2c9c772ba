package status

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/pawl-run/pawl/orchestrator/internal/continuation"
	"github.com/pawl-run/pawl/orchestrator/internal/runspec"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/shared/shell"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
)

// obstacles are what would stop the plain `run` or `land`, so that the advice can lead around them.
type obstacles struct {
	// continueWith is the Continuation with other flags.
	continueWith func(flags ...string) string
	// unset are the variables whose secrets the Continuation needs, and that this shell lacks.
	unset []string
	// raised are the flags that lift the budgets which have run out.
	raised []string
	// unproved is true if a run would refuse the plan for a task that nothing proves.
	unproved bool
	// leave, if set, is the command that switches a checkout away from the plan's branch.
	leave string

	// target is the local branch on which the plan would land. It is the one that is checked out if baseGone, or else "".
	target   string
	baseGone bool
	// behind is true if the target, or else HEAD, has nothing that the plan's branch lacks.
	behind bool
	// clashes is true if the merge with the target has a conflict, or was seen to fail a gate.
	clashes bool
	// rebase, if set, takes out of the plan's branch what the target has dropped.
	rebase string
}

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
	for _, flag := range continuation.Flags(p.Store.State) {
		if _, missing := continuation.Reveal(flag, os.Getenv); missing != "" {
			s.unset = append(s.unset, missing)
		}
	}
	if len(s.runSteps()) > 0 {
		s.leave = leaveCommand(ctx, p)
	}
	var ready []string
	for i, task := range s.Tasks {
		if task.CanStart() {
			ready = append(ready, task.ID)
		}
		if task.Status == Failed && project.IsOneOff(p.Source) && wasRedBefore(p.Store.State, task.ID) {
			s.Tasks[i].Reason += "; it failed before the work too, so if that command is wrong, repeat your --do with --check"
		}
		if added := p.Task(task.ID); added.Is(plan.Update) && task.Status == Failed {
			s.Tasks[i].obsolete = !p.Project.Repo.Contains(ctx, localBase(p), added.Added.Merges)
		}
	}
	if len(ready) > 0 {
		settings, _ := p.Settings() // A status is given even while the settings are faulty.
		s.raised = runspec.RaisedBudgets(p, settings, ready)
	}
}

// wasRedBefore reports whether the gate that failed a task was also seen to fail before any work.
func wasRedBefore(st *state.State, task string) bool {
	run := st.GateRun(st.Task(task).Setback.GateRun)
	return run != nil && slices.ContainsFunc(st.Failures(run.Digest), func(earlier *state.GateRun) bool {
		return earlier.Purpose == journal.Before
	})
}

// leaveCommand is "" unless one of the user's checkouts is on the plan's branch. If git cannot tell, the run will say so.
func leaveCommand(ctx context.Context, p *project.Plan) string {
	repo := p.Project.Repo
	dirs, _ := repo.CheckedOutAt(ctx, p.Branch())
	stateDir, _ := p.Project.StateDir()
	for _, dir := range dirs {
		if stateDir != "" && strings.HasPrefix(dir, stateDir+"/") {
			continue
		}
		if dir != repo.Root {
			return shell.Quote("git", "-C", dir, "switch", "--detach")
		}
		base := localBase(p)
		elsewhere, _ := repo.CheckedOutAt(ctx, base)
		if tip, _ := repo.Resolve(ctx, git.BranchRef(base)); tip == "" || len(elsewhere) > 0 {
			return "git switch --detach"
		}
		return shell.Quote("git", "switch", base)
	}
	return ""
}
