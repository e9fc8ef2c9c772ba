package branch

import (
	"context"
	"fmt"
	"slices"

	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/shared/shell"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
)

// Withdrawal is work that a plan's branch took from its base, and that the base has dropped since.
// Landing the plan would bring it back.
type Withdrawal struct {
	// Commits describe the work, and are empty if there is none.
	Commits []string
	// Rebase is the command that takes it out of the plan's branch.
	Rebase string
}

// Withdrawn compares the branch with its local base, which would be merged at the commit onto, known as name.
// A base that was only rebased still has the changes, and one on a forge may just not have been pushed to.
func (b *Branch) Withdrawn(ctx context.Context, st *state.State, base, onto, name string) (Withdrawal, error) {
	taken := []string{st.Start()}
	for _, added := range st.Added {
		if added.Kind == plan.Update {
			taken = append(taken, added.Merges)
		}
	}
	for _, commit := range slices.Backward(taken) {
		if b.Repo.Contains(ctx, base, commit) || !b.Repo.Contains(ctx, b.Plan.Branch(), commit) {
			continue
		}
		dropped, err := b.Repo.Unmatched(ctx, onto, commit)
		if err != nil {
			return Withdrawal{}, fmt.Errorf("compare %s with %s: %w", b.Plan.Branch(), name, err)
		}
		if len(dropped) == 0 {
			continue
		}
		tree, conflicts, err := b.Repo.Merge(ctx, onto, commit)
		if err != nil {
			return Withdrawal{}, err
		}
		same, err := b.Repo.Tree(ctx, onto)
		if err != nil {
			return Withdrawal{}, err
		}
		if squashed := tree == same && len(conflicts) == 0; !squashed {
			return Withdrawal{dropped, shell.Quote("git", "rebase", "--onto", name, git.Short(commit), b.Plan.Branch())}, nil
		}
	}
	return Withdrawal{}, nil
}
