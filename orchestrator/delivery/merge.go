package delivery

import (
	"context"
	"fmt"

	"github.com/pawl-run/pawl/gates/proof"
	"github.com/pawl-run/pawl/orchestrator/internal/branch"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/journal"
)

func (d *delivery) heldRefs() string { return journal.HeldRefs(d.ID, "land") }

// provedMerge returns the plan's tip merged onto a commit of its base, once the gates have passed on that.
func (d *delivery) provedMerge(ctx context.Context, onto, name string) (commit, tree string, err error) {
	var merged proof.Checkout
	if d.result.DryRun {
		scratch, discard, scratchErr := d.repo.Scratch()
		if scratchErr != nil {
			return "", "", scratchErr
		}
		defer discard()
		merged, err = d.merge(ctx, scratch, onto, name)
	} else {
		err = d.repo.Keep(ctx, func(bool) (_ git.Refs, err error) {
			merged, err = d.merge(ctx, d.repo, onto, name)
			return git.Held(d.heldRefs(), merged.Commit), err
		})
	}
	if err != nil {
		return "", "", err
	}
	cure := d.mend()
	if behind, _ := d.repo.IsAncestor(ctx, onto, d.Store.Tip()); behind {
		cure = fmt.Sprintf("%s has not moved, and `%s` finds what broke it", name, d.Continuation())
	}
	return merged.Commit, merged.Tree, d.prove(ctx, merged, d.Branch()+" merged with "+name, cure)
}

func (d *delivery) merge(ctx context.Context, repo *git.Repo, onto, name string) (proof.Checkout, error) {
	tip := d.Store.Tip()
	if err := d.requireNothingComesBack(ctx, repo, onto, name); err != nil {
		return proof.Checkout{}, err
	}
	tree, conflicts, err := repo.Merge(ctx, onto, tip)
	if err != nil {
		return proof.Checkout{}, err
	}
	if len(conflicts) > 0 {
		return proof.Checkout{}, project.Refuse("%s conflicts with %s in %s, so nothing was moved; %s",
			d.Branch(), name, text.List(conflicts, 10), d.mend())
	}
	merged := proof.Checkout{Commit: tip, Tree: tree}
	ahead, err := repo.IsAncestor(ctx, onto, tip)
	if err == nil && !ahead && !d.result.DryRun {
		merged.Commit, err = d.commitMerge(ctx, tree, onto, tip)
	}
	if err != nil {
		return merged, fmt.Errorf("merge %s with %s: %w", d.Branch(), name, err)
	}
	return merged, nil
}

func (d *delivery) requireNothingComesBack(ctx context.Context, repo *git.Repo, onto, name string) error {
	withdrawn, err := (&branch.Branch{Repo: repo, Plan: d.Plan.Plan}).Withdrawn(ctx, d.Store.State, d.base(), onto, name)
	if err != nil || len(withdrawn.Commits) == 0 {
		return err
	}
	return project.Refuse("%s no longer has %s, on which %s was built, and landing would bring that back, so nothing was moved; "+
		"take it out with `%s`, switch away from the branch, and `%s`",
		name, text.List(withdrawn.Commits, 3), d.Branch(), withdrawn.Rebase, d.Continuation("--adopt"))
}

func (d *delivery) commitMerge(ctx context.Context, tree string, parents ...string) (string, error) {
	author, err := d.repo.Committer(ctx)
	if err != nil {
		return "", err
	}
	message := "Merge " + d.Branch() + ": " + text.Line(d.title()) + "\n\nPawl-Plan: " + d.ID
	return d.repo.CommitTree(ctx, author, tree, message, parents...)
}
