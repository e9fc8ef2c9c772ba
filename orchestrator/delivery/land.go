package delivery

import (
	"context"
	"fmt"
	"strings"

	"github.com/pawl-run/pawl/orchestrator/delivery/internal/forge"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/store/state"
)

// LandOptions say how to land a plan.
type LandOptions struct {
	DryRun bool
	// Local merges here, and asks no forge.
	Local bool
}

// Land merges a finished plan into its base, through its pull request if it has one, once the gates pass on the result.
func Land(ctx context.Context, p *project.Plan, options LandOptions) (Result, error) {
	return deliver(ctx, p, options.DryRun, func(c *courier) (err error) {
		if err := c.requireSettled(); err != nil {
			return err
		}
		if len(c.Store.Steps) > 0 && c.repo.Contains(ctx, c.base(), c.Store.Tip()) {
			c.note("%s already has all of plan %s", c.base(), c.ID)
			return nil
		}
		var pull *forge.Pull
		if c.place != nil && !options.Local && len(c.Store.Steps) > 0 {
			if pull, err = c.findPull(ctx); err != nil {
				return fmt.Errorf("%w\n`pawl land %s --local` merges here without asking GitHub", err, c.ID)
			}
		}
		if pull != nil && pull.Merged != "" {
			c.note("pull request #%d is merged", pull.Number)
			return c.catchUp(ctx, pull)
		}
		if err := c.requireProvedBranch(ctx); err != nil {
			return err
		}
		if !options.DryRun {
			unlock, err := c.Dir.LockDriver(ctx)
			if err != nil {
				return err
			}
			defer unlock()
		}
		if pull != nil {
			return c.landPull(ctx, pull)
		}
		return c.landHere(ctx)
	})
}

func (c *courier) landHere(ctx context.Context) error {
	base := c.base()
	onto, err := c.repo.Resolve(ctx, git.BranchRef(base))
	if err != nil {
		return err
	}
	if onto == "" {
		return project.Refuse("the plan's base %s is no branch here; make it, or correct `base` in %s", base, c.Source.Name)
	}
	commit, _, err := c.provedMerge(ctx, onto, base)
	if err != nil {
		return err
	}
	return c.do(func() error { return c.advance(ctx, base, onto, commit) }, "merge %s into %s", c.Branch(), base)
}

// advance takes a local branch forward, and with it the checkout that is on it, if any.
func (c *courier) advance(ctx context.Context, branch, from, to string) error {
	dirs, err := c.repo.CheckedOutAt(ctx, branch)
	if err != nil {
		return err
	}
	switch now, err := c.repo.Resolve(ctx, git.BranchRef(branch)); {
	case err != nil:
		return err
	case now != from:
		return c.baseMoved(branch)
	case len(dirs) == 0:
		return c.repo.MoveRef(ctx, git.BranchRef(branch), to, from, "pawl land")
	case len(dirs) > 1:
		return project.Refuse("%s is checked out in both %s and %s; switch one of them away, and run `pawl land %s` again", branch, dirs[0], dirs[1], c.ID)
	}
	if err := c.repo.FastForward(ctx, dirs[0], branch, to); err != nil {
		return project.Refuse("%s cannot go forward in %s, which was left as it is; commit or move what is in the way, and run `pawl land %s` again\n%v",
			branch, dirs[0], c.ID, err)
	}
	return nil
}

func (c *courier) baseMoved(name string) error {
	return project.Refuse("%s moved while the gates ran, so nothing was merged; run `pawl land %s` again", name, c.ID)
}

func (c *courier) landPull(ctx context.Context, pull *forge.Pull) error {
	if !pull.Open {
		return c.closed(pull)
	}
	if err := c.requireProvedHead(pull); err != nil {
		return err
	}
	if pull.Draft {
		return project.Refuse("pull request #%d is a draft; `pawl ready %s` ends that", pull.Number, c.ID)
	}
	name, proved := c.remote+"/"+pull.Base, ""
	if c.result.DryRun {
		c.result.Did = append(c.result.Did, fmt.Sprintf("fetch %s, and prove %s merged with it", name, c.Branch()))
	} else {
		onto, err := c.fetch(ctx, pull.Base)
		if err != nil {
			return err
		}
		if _, proved, err = c.provedMerge(ctx, onto, name); err != nil {
			return err
		}
		if now, err := c.remoteTip(ctx, pull.Base); err != nil {
			return err
		} else if now != onto {
			return c.baseMoved(name)
		}
	}
	err := c.do(func() (err error) {
		pull.Merged, err = c.forge.Squash(ctx, pull, c.squashMessage())
		return err
	}, "squash-merge pull request #%d at %s into %s", pull.Number, git.Short(pull.Head), name)
	if err != nil || c.result.DryRun {
		return err
	}
	if err := c.catchUp(ctx, pull); err != nil {
		return err
	}
	// A forge can be told which head to merge, but not onto which base.
	if tree, err := c.repo.Tree(ctx, pull.Merged); err == nil && tree != proved {
		c.note("%s moved in the moment of the merge, so the gates have not run on %s itself", name, git.Short(pull.Merged))
	}
	return nil
}

func (c *courier) requireProvedHead(pull *forge.Pull) error {
	if tip := c.Store.Tip(); pull.Head != tip {
		return project.Refuse("pull request #%d is at %s, and the commit that pawl proved is %s; `pawl submit %s` comes first",
			pull.Number, git.Short(pull.Head), git.Short(tip), c.ID)
	}
	return nil
}

func (c *courier) squashMessage() string {
	var message strings.Builder
	for _, task := range c.Tasks {
		if c.Store.Task(task.ID).Phase == state.Done {
			fmt.Fprintf(&message, "- %s: %s\n", task.ID, task.Title)
		}
	}
	return fmt.Sprintf("%s\nPawl-Plan: %s\nPawl-Proved: %s", &message, c.ID, c.Store.Tip())
}

// catchUp fast-forwards the local base to a merge on the forge, or says how to get it.
func (c *courier) catchUp(ctx context.Context, pull *forge.Pull) error {
	from, err := c.repo.Resolve(ctx, git.BranchRef(pull.Base))
	if err != nil || c.repo.Contains(ctx, pull.Base, pull.Merged) {
		return err
	}
	err = c.do(func() error {
		if _, err := c.fetch(ctx, pull.Base); err != nil {
			return err
		}
		if behind, _ := c.repo.IsAncestor(ctx, from, pull.Merged); !behind {
			return project.Refusal("it is missing, or has commits of its own")
		}
		return c.advance(ctx, pull.Base, from, pull.Merged)
	}, "fast-forward %s to %s", pull.Base, git.Short(pull.Merged))
	if err != nil {
		c.note("your %s lacks the merge; get it with `git switch %[1]s && git pull %s %[1]s` (%[3]v)", pull.Base, c.remote, err)
	}
	return ctx.Err()
}
