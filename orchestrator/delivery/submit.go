package delivery

import (
	"context"
	"slices"

	"github.com/pawl-run/pawl/orchestrator/delivery/internal/forge"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/state"
)

const longestTitle = 250

// Submit pushes the plan's branch, and opens a draft pull request with the evidence, or brings the one that it has up to date.
func Submit(ctx context.Context, p *project.Plan, dryRun bool) (Result, error) {
	return deliver(ctx, p, dryRun, func(c *courier) error {
		pull, err := c.findPull(ctx)
		switch {
		case err != nil:
			return err
		case pull != nil && pull.Merged != "":
			c.note("pull request #%d is merged", pull.Number)
			return nil
		case pull != nil && !pull.Open:
			return c.closed(pull)
		}
		return c.publish(ctx, pull)
	})
}

// Ready ends the draft state of a finished plan's pull request.
func Ready(ctx context.Context, p *project.Plan, dryRun bool) (Result, error) {
	return deliver(ctx, p, dryRun, func(c *courier) error {
		pull, err := c.requireOpenPull(ctx)
		if pull == nil {
			return err
		}
		if !pull.Draft {
			c.note("pull request #%d is already ready for review", pull.Number)
			return nil
		}
		if err := c.requireSettled(); err != nil {
			return err
		}
		if err := c.requireProvedHead(pull); err != nil {
			return err
		}
		return c.do(func() error { return c.forge.MarkReady(ctx, pull) }, "mark pull request #%d as ready for review", pull.Number)
	})
}

// publish makes the forge show the plan's tip. Pull is nil if there is none yet.
func (c *courier) publish(ctx context.Context, pull *forge.Pull) error {
	if err := c.requireProvedBranch(ctx); err != nil {
		return err
	}
	if err := c.push(ctx); err != nil {
		return err
	}
	evidence, err := c.evidence(ctx)
	if err != nil {
		return err
	}
	if pull != nil {
		if body := withEvidence(pull.Body, evidence); body != pull.Body {
			return c.do(func() error { return c.forge.Describe(ctx, pull, body) }, "update the evidence in pull request #%d", pull.Number)
		}
		return nil
	}
	draft := forge.Pull{Branch: c.Branch(), Base: c.base(), Title: text.Clip(text.Line(c.title()), longestTitle), Body: withEvidence("", evidence)}
	if issue, err := c.tracker.FindIssue(ctx, c.marker()); err != nil {
		c.note("the pull request does not name the plan's issue, if it has one: %v", err)
	} else if issue != nil {
		draft.Body = closing(issue.Number) + draft.Body
	}
	return c.do(func() error {
		if pull, err = c.forge.OpenDraft(ctx, draft); err == nil {
			c.result.URL = pull.URL
		}
		return err
	}, "open a draft pull request from %s into %s", draft.Branch, draft.Base)
}

// push sends the plan's branch and no other ref: saved attempts may hold what was never meant to leave this machine.
func (c *courier) push(ctx context.Context) error {
	tip := c.Store.Tip()
	theirs, err := c.remoteTip(ctx, c.Branch())
	if err != nil || theirs == tip {
		return err
	}
	wasOurs := slices.ContainsFunc(c.Store.Steps, func(step state.Step) bool { return step.Commit == theirs })
	if theirs != "" && !wasOurs && !c.repo.Contains(ctx, c.Branch(), theirs) {
		return project.Refuse("someone else moved %s on %s, and nothing was overwritten; get their work with `git fetch %[2]s %[1]s:%[1]s` or a merge, "+
			"and take it with `pawl run %[3]s --adopt`", c.Branch(), c.remote, c.ID)
	}
	tree, err := c.repo.Tree(ctx, tip)
	if err != nil {
		return err
	}
	if err := c.prove(ctx, tip, tree, c.Branch(), "add a task that mends it, and `pawl run "+c.ID+"`"); err != nil {
		return err
	}
	update := git.Update{Ref: git.BranchRef(c.Branch()), Commit: tip, Old: theirs}
	return c.do(func() error { return c.repo.Push(ctx, c.remote, []git.Update{update}) }, "push %s at %s to %s", c.Branch(), git.Short(tip), c.remote)
}

func (c *courier) remoteTip(ctx context.Context, branch string) (string, error) {
	refs, err := c.repo.RemoteRefs(ctx, c.remote, git.BranchRef(branch))
	return refs[git.BranchRef(branch)], err
}

// fetch updates the remote-tracking branch, as `git fetch` would, and returns its commit.
func (c *courier) fetch(ctx context.Context, branch string) (string, error) {
	tracking := "refs/remotes/" + c.remote + "/" + branch
	if err := c.repo.Fetch(ctx, c.remote, map[string]string{git.BranchRef(branch): tracking}); err != nil {
		return "", err
	}
	return c.repo.Resolve(ctx, tracking)
}
