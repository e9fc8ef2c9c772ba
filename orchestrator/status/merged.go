package status

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/pawl-run/pawl/gates/proof"
	"github.com/pawl-run/pawl/orchestrator/internal/branch"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/shared/git"
)

// compareWithBase finds whether the local base branch has all that landed, and otherwise whether it could take it.
// It asks no forge, and says no where git cannot tell.
func (s *Plan) compareWithBase(ctx context.Context, p *project.Plan) {
	repo, name := p.Project.Repo, localBase(p)
	if len(p.Store.Steps) == 0 {
		return
	}
	s.target = name
	base, _ := repo.Resolve(ctx, git.BranchRef(name))
	if s.baseGone = base == ""; s.baseGone {
		// The branch that is checked out stands in for it.
		if s.target, _ = repo.CurrentBranch(ctx); s.target == s.Branch {
			s.target = ""
			return
		}
		base, _ = repo.Resolve(ctx, "HEAD")
	}
	if s.Merged, _ = repo.IsAncestor(ctx, s.Tip, base); s.Merged || !s.settled() || s.Tip == s.Start {
		return
	}
	// A squash leaves the tip out of the base's history. That of `pawl land` names it, and any other brings its changes.
	if s.Merged = repo.Mentions(ctx, s.Start, base, "Pawl-Proved: "+s.Tip) || hadTree(ctx, p, base); !s.Merged {
		s.tryMerge(ctx, p, base)
	}
}

// tryMerge merges the tip into a commit of the target, and keeps nothing of that.
func (s *Plan) tryMerge(ctx context.Context, p *project.Plan, base string) {
	scratch, discard, err := p.Project.Repo.Scratch()
	if err != nil {
		return
	}
	defer discard()
	tree, conflicts, err := scratch.Merge(ctx, base, s.Tip)
	if err != nil {
		return
	}
	baseTree, _ := scratch.Tree(ctx, base)
	s.behind, _ = scratch.IsAncestor(ctx, base, s.Tip)
	if s.Merged = !s.behind && len(conflicts) == 0 && tree == baseTree; s.Merged || s.target == "" {
		return
	}
	s.clashes = len(conflicts) > 0 || proof.New(p.Plan, proof.Options{}).SeenRedOn(p.Store.State, tree)
	withdrawn, _ := (&branch.Branch{Repo: scratch, Plan: p.Plan}).Withdrawn(ctx, p.Store.State, s.target, base, s.target)
	s.rebase = withdrawn.Rebase
}

// hadTree reports whether a base was once just what the plan's tip is. The journal knows that even if git has lost the tip.
func hadTree(ctx context.Context, p *project.Plan, base string) bool {
	since, _ := p.Project.Repo.History(ctx, p.Store.Start(), base)
	tip := p.Store.Steps[len(p.Store.Steps)-1]
	return slices.ContainsFunc(since, func(commit git.Commit) bool { return commit.Tree == tip.Tree })
}

// localBase is the branch that the plan goes into, without the name of the remote that it may have been given with.
func localBase(p *project.Plan) string {
	base := cmp.Or(p.Base, p.Store.BaseBranch)
	if !strings.Contains(base, "/") {
		return base
	}
	settings, _ := p.Settings() // A status is given even while the settings are faulty.
	return strings.TrimPrefix(base, cmp.Or(settings.GitHub.Remote, "origin")+"/")
}

// MergedInto names the branch that has the plan's work, if it is Merged.
func (s *Plan) MergedInto() string { return cmp.Or(s.target, "HEAD") }
