package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/workstreams/worktree"
)

// Check is a command that pawl has chosen to prove a plan's tasks with.
type Check struct {
	Command string
	// From names the files that it was inferred from.
	From string
}

// String tells the user of the choice.
func (c Check) String() string {
	return fmt.Sprintf("test command: %s (inferred from %s; --check names another)", c.Command, c.From)
}

// InferCheck finds the project's test command in the commit that base names, or else in HEAD.
func (p *Project) InferCheck(ctx context.Context, base string) (check Check, err error) {
	commit, err := p.Repo.Resolve(ctx, cmp.Or(base, "HEAD"))
	switch {
	case err != nil:
		return check, err
	case commit == "" && base != "":
		return check, fmt.Errorf("the base %q is no branch or commit here; correct --base, or fetch it", base)
	case commit == "":
		return check, errors.New("the repository has no commit yet, and pawl works only on committed files; commit the project first")
	}
	if check.Command, check.From, err = worktree.TestCommand(ctx, p.Repo, commit); err != nil {
		return check, fmt.Errorf("%w; name the command that must pass with --check 'COMMAND'", err)
	}
	return check, nil
}

// ImportedChecks returns the checks that another tool's plan file has from its last run, and whether it needs one:
// whether it has a task to do that nothing would prove. A file that cannot be read needs none.
func (p *Project) ImportedChecks(source plan.Source) (last []string, needed bool) {
	if !source.Foreign() {
		return nil, false
	}
	loaded, err := p.Load(source, plan.Options{Lenient: true})
	if err != nil {
		return nil, false
	}
	defer loaded.Close()
	return loaded.ExtraChecks, slices.ContainsFunc(loaded.Tasks, loaded.Unproved)
}

// Unproved reports whether a task has no gate and no person to prove it, and needs one.
func (p *Plan) Unproved(task *plan.Task) bool {
	return len(p.Checks) == 0 && p.GateOf(task) == nil && !task.NeedsPerson() && !task.Imported && task.Added == nil
}
