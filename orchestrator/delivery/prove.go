package delivery

import (
	"context"
	"slices"

	"github.com/pawl-run/pawl/orchestrator/audit"
	"github.com/pawl-run/pawl/orchestrator/driver"
	"github.com/pawl-run/pawl/orchestrator/internal/local"
	"github.com/pawl-run/pawl/orchestrator/internal/work"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
)

func (c *courier) requireSettled() error {
	var open []string
	for _, task := range c.Tasks {
		if !c.Store.Task(task.ID).Settled() {
			open = append(open, task.ID)
		}
	}
	if len(open) > 0 {
		return project.Refuse("plan %s has open tasks (%s); `pawl run %[1]s` works on them, and `pawl task drop` gives one up", c.ID, text.List(open, 5))
	}
	return nil
}

// requireProvedBranch refuses a branch that has no work, or is not what the journal says.
func (c *courier) requireProvedBranch(ctx context.Context) error {
	if len(c.Store.Steps) == 0 {
		return project.Refuse("nothing has landed on %s yet; `pawl run %s` comes first", c.Branch(), c.ID)
	}
	if c.base() == "" {
		return project.Refuse(`plan %s was started on no branch; name the one that it goes into with base = "…" in %s`, c.ID, c.Source.Name)
	}
	if _, err := driver.Tip(ctx, c.Plan); err != nil {
		return err
	}
	report, err := audit.Run(ctx, c.Plan, false)
	if err == nil && !report.OK {
		return project.Refuse("%s holds work that is not proved; `pawl audit %s` says which", c.Branch(), c.ID)
	}
	return err
}

// lastingGate returns the gate that must go on passing for a task that is done, or nil.
func (c *courier) lastingGate(task *plan.Task) *plan.Gate {
	gate, now := c.GateOf(task), c.Store.Task(task.ID)
	if gate == nil || now.Phase != state.Done || now.Work.OnOwnersWord() || !gate.Lasts() || gate.Kind == plan.Report {
		return nil
	}
	return gate
}

// gates are the plan's checks and its lasting gates, each once.
func (c *courier) gates() []*plan.Gate {
	gates, seen := c.CheckGates(), map[string]bool{}
	for _, task := range c.Tasks {
		gates = append(gates, c.lastingGate(task))
	}
	return slices.DeleteFunc(gates, func(gate *plan.Gate) bool {
		if gate == nil || gate.Kind == plan.Report || seen[gate.Digest()] {
			return true
		}
		seen[gate.Digest()] = true
		return false
	})
}

// prove refuses unless all the gates pass on a commit, which what names.
func (c *courier) prove(ctx context.Context, commit, tree, what, cure string) error {
	settings := c.settings
	settings.Sandbox = settings.Sandbox || c.RanConfined()
	executor, err := local.Open(ctx, c.Project, settings)
	if err != nil {
		return err
	}
	defer executor.Pool.Close()
	for _, gate := range c.gates() {
		if err := c.RequireFresh(gate); err != nil {
			return err
		}
		earlier := c.Store.GateRun(journal.GateRunID(tree, gate.Digest(), false))
		if earlier != nil && earlier.Result == journal.Pass && gate.Kind != plan.Reality {
			continue
		}
		if err := c.do(func() error {
			run, err := executor.Gate(ctx, work.Gate{Plan: c.ID, Gate: *gate, Commit: commit, Tree: tree, Timeout: c.settings.GateTimeout})
			if err != nil {
				return err
			}
			if err := c.Store.Record(journal.Event{Type: journal.GateRan, GateRun: &run}); err != nil || run.Result == journal.Pass {
				return err
			}
			return project.Refuse("`%s` fails on %s (%s), so nothing was moved; %s. The output is in %s\n%s",
				gate.Name(), what, run.Reason, cure, c.Dir.GateLog(run.Log), run.Tail)
		}, "prove %s with `%s`", what, gate.Name()); err != nil {
			return err
		}
	}
	if c.result.DryRun {
		return nil
	}
	return c.Store.Sync()
}

func (c *courier) mend() string {
	return "merge " + c.base() + " into " + c.Branch() + ", mend it there, switch away from it, and take it with `pawl run " + c.ID + " --adopt`"
}

// provedMerge returns the plan's tip merged onto a commit of its base, once the gates have passed on that.
func (c *courier) provedMerge(ctx context.Context, onto, name string) (commit, tree string, err error) {
	repo, tip := c.repo, c.Store.Tip()
	if c.result.DryRun {
		var discard func()
		if repo, discard, err = repo.Scratch(); err != nil {
			return "", "", err
		}
		defer discard()
	}
	tree, conflicts, err := repo.Merge(ctx, onto, tip)
	if err != nil {
		return "", "", err
	}
	if len(conflicts) > 0 {
		return "", "", project.Refuse("%s conflicts with %s in %s, so nothing was moved; %s", c.Branch(), name, text.List(conflicts, 10), c.mend())
	}
	ahead, err := repo.IsAncestor(ctx, onto, tip)
	if commit = tip; err == nil && !ahead && !c.result.DryRun {
		var author git.Author
		if author, err = repo.Committer(ctx); err == nil {
			commit, err = repo.CommitTree(ctx, author, tree, "Merge "+c.Branch()+": "+text.Line(c.title())+"\n\nPawl-Plan: "+c.ID, onto, tip)
		}
	}
	if err != nil {
		return "", "", err
	}
	return commit, tree, c.prove(ctx, commit, tree, c.Branch()+" merged with "+name, c.mend())
}
