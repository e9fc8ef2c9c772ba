package status

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/pawl-run/pawl/gates/proof"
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
	ref := git.BranchRef(name)
	base, err := repo.Resolve(ctx, ref)
	if err != nil || base == "" {
		// With no branch to land on, the user merges it into the one that they are on.
		current, _ := repo.CurrentBranch(ctx)
		if current != s.Branch {
			s.Merged, _ = repo.IsAncestor(ctx, s.Tip, "HEAD")
		}
		return
	}
	s.target = name
	if s.Merged, _ = repo.IsAncestor(ctx, s.Tip, base); s.Merged || !s.settled() || s.Tip == s.Start {
		return
	}
	// A squash leaves the tip out of the base's history. That of `pawl land` names it, and any other brings its changes.
	if s.Merged = repo.Mentions(ctx, s.Start, ref, "Pawl-Proved: "+s.Tip) || hadTree(ctx, p, ref); s.Merged {
		return
	}
	tree, conflicts, moved := trialMerge(ctx, repo, base, s.Tip)
	if !moved {
		return
	}
	baseTree, _ := repo.Tree(ctx, base)
	s.Merged = !conflicts && tree == baseTree
	s.clashes = conflicts || !s.Merged && proof.New(p.Plan, proof.Options{}).SeenRedOn(p.Store.State, tree)
}

// hadTree reports whether a base was once just what the plan's tip is. The journal knows that even if git has lost the tip.
func hadTree(ctx context.Context, p *project.Plan, baseRef string) bool {
	since, _ := p.Project.Repo.History(ctx, p.Store.Start(), baseRef)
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

// trialMerge merges a tip into a base that has moved on, and keeps nothing of that. Moved is false if it has not, or if git fails.
func trialMerge(ctx context.Context, repo *git.Repo, base, tip string) (tree string, conflicts, moved bool) {
	if behind, err := repo.IsAncestor(ctx, base, tip); err != nil || behind {
		return "", false, false
	}
	scratch, discard, err := repo.Scratch()
	if err != nil {
		return "", false, false
	}
	defer discard()
	tree, paths, err := scratch.Merge(ctx, base, tip)
	return tree, len(paths) > 0, err == nil
}
