package delivery

import (
	"context"
	"slices"

	"github.com/pawl-run/pawl/gates/proof"
	"github.com/pawl-run/pawl/orchestrator/delivery/internal/forge"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/store/state"
)

// Submit pushes the plan's branch, and opens a draft pull request with the evidence, or brings the one that it has up to date.
func Submit(ctx context.Context, p *project.Plan, dryRun bool) (Result, error) {
	return deliver(ctx, p, dryRun, func(d *delivery) error {
		pull, err := d.findPull(ctx)
		switch {
		case err != nil:
			return err
		case pull != nil && pull.Merged != "":
			d.note("pull request #%d is merged", pull.Number)
			return nil
		case pull != nil && !pull.Open:
			return d.closed(pull)
		}
		return d.publish(ctx, pull)
	})
}

// Ready ends the draft state of a finished plan's pull request.
func Ready(ctx context.Context, p *project.Plan, dryRun bool) (Result, error) {
	return deliver(ctx, p, dryRun, func(d *delivery) error {
		pull, err := d.requireOpenPull(ctx)
		if pull == nil {
			return err
		}
		if !pull.Draft {
			d.note("pull request #%d is already ready for review", pull.Number)
			return nil
		}
		if err := d.requireSettled(); err != nil {
			return err
		}
		if err := d.requireProvedHead(pull); err != nil {
			return err
		}
		return d.markReady(ctx, pull)
	})
}

func (d *delivery) markReady(ctx context.Context, pull *forge.Pull) error {
	return d.do(func() error {
		err := d.forge.MarkReady(ctx, pull)
		pull.Draft = err != nil
		return err
	}, "mark pull request #%d as ready for review", pull.Number)
}

// publish makes the forge show the plan's tip. Pull is nil if there is none yet.
func (d *delivery) publish(ctx context.Context, pull *forge.Pull) error {
	if err := d.requireProvedBranch(ctx); err != nil {
		return err
	}
	if err := d.push(ctx); err != nil {
		return err
	}
	if pull != nil && !d.result.DryRun {
		pull.Head = d.Store.Tip()
	}
	evidence, err := d.evidence(ctx)
	if err != nil {
		return err
	}
	if pull != nil {
		if body := withClosing(withEvidence(pull.Body, evidence), d.Store.Issue); body != pull.Body {
			return d.do(func() error { return d.forge.Describe(ctx, pull, body) }, "update the evidence in pull request #%d", pull.Number)
		}
		return nil
	}
	if err := d.discoverIssue(ctx); err != nil {
		d.note("the pull request does not name the plan's issue, if it has one: %v", err)
	}
	draft := forge.Pull{Branch: d.Branch(), Base: d.base(), Title: asTitle(d.title()), Body: withClosing(withEvidence("", evidence), d.Store.Issue)}
	return d.do(func() error {
		if pull, err = d.forge.OpenDraft(ctx, draft); err == nil {
			d.result.URL, d.pull = pull.URL, pull
		}
		return err
	}, "open a draft pull request from %s into %s", draft.Branch, draft.Base)
}

// push sends the plan's branch and no other ref: saved attempts may hold what was never meant to leave this machine.
func (d *delivery) push(ctx context.Context) error {
	tip := d.Store.Tip()
	theirs, err := d.remoteTip(ctx, d.Branch())
	if err != nil || theirs == tip {
		return err
	}
	wasOurs := slices.ContainsFunc(d.Store.Steps, func(step state.Step) bool { return step.Commit == theirs })
	if theirs != "" && !wasOurs && !d.repo.Contains(ctx, d.Branch(), theirs) {
		return project.Refuse("someone else moved %s on %s, and nothing was overwritten; get their work with `git fetch %[2]s %[1]s:%[1]s` or a merge, "+
			"and take it with `%[3]s`", d.Branch(), d.remote, d.Continuation("--adopt"))
	}
	tree, err := d.repo.Tree(ctx, tip)
	if err != nil {
		return err
	}
	cure := "add a task that mends it, and `" + d.Continuation() + "`"
	if err := d.prove(ctx, proof.Checkout{Commit: tip, Tree: tree}, d.Branch(), cure); err != nil {
		return err
	}
	update := git.Update{Ref: git.BranchRef(d.Branch()), Commit: tip, Old: theirs}
	return d.do(func() error { return d.repo.Push(ctx, d.remote, []git.Update{update}) }, "push %s at %s to %s", d.Branch(), git.Short(tip), d.remote)
}

func (d *delivery) remoteTip(ctx context.Context, branch string) (string, error) {
	refs, err := d.repo.RemoteRefs(ctx, d.remote, git.BranchRef(branch))
	return refs[git.BranchRef(branch)], err
}

// fetch updates the remote-tracking branch, as `git fetch` would, and returns its commit.
func (d *delivery) fetch(ctx context.Context, branch string) (string, error) {
	tracking := "refs/remotes/" + d.remote + "/" + branch
	if err := d.repo.Fetch(ctx, d.remote, map[string]string{git.BranchRef(branch): tracking}); err != nil {
		return "", err
	}
	return d.repo.Resolve(ctx, tracking)
}
