package delivery

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pawl-run/pawl/orchestrator/delivery/internal/forge"
	"github.com/pawl-run/pawl/orchestrator/delivery/internal/github"
	planbranch "github.com/pawl-run/pawl/orchestrator/internal/branch"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/orchestrator/status"
	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/store/state"
)

// LandOptions say how to land a plan.
type LandOptions struct {
	DryRun bool
	// Local merges here, and asks no forge.
	Local bool
	// Partial lands what is done although other tasks are open.
	Partial bool
	// Base is the branch to land on, for a plan whose own base is no branch here.
	Base string
}

// Land merges a finished plan into its base, through its pull request if it has one, once the gates pass on the result.
func Land(ctx context.Context, p *project.Plan, options LandOptions) (Result, error) {
	return deliver(ctx, p, options.DryRun, func(d *delivery) (err error) {
		if err := d.useBase(ctx, options.Base); err != nil {
			return err
		}
		require := d.requireSettled
		if options.Partial {
			require = d.leaveOpen
		}
		if err := require(); err != nil {
			return err
		}
		if len(d.Store.Steps) > 0 && d.repo.Contains(ctx, d.base(), d.Store.Tip()) {
			d.note("%s already has all of plan %s", d.base(), d.ID)
			return nil
		}
		var pull *forge.Pull
		if d.place != nil && !options.Local && len(d.Store.Steps) > 0 {
			// Many a clone of a project on GitHub has no token, and never needs one.
			pull, err = d.findPull(ctx)
			if err != nil && (!errors.Is(err, github.ErrNoToken) || d.mayHavePull(ctx)) {
				return fmt.Errorf("%w\n`pawl land %s --local` merges here without asking GitHub", err, d.ID)
			}
		}
		if pull != nil && pull.Merged != "" {
			d.note("pull request #%d is merged", pull.Number)
			return d.catchUp(ctx, pull)
		}
		if err := d.requireProvedBranch(ctx); err != nil {
			return err
		}
		d.result.Proof = status.Grades(d.Plan)
		// A live run only adds to the tip, so one that was proved is still fit to land in part.
		if besideARun := options.Partial && pull == nil && d.Dir.Running(); !options.DryRun && !besideARun {
			unlock, err := d.Dir.LockDriver(ctx)
			if err != nil {
				return err
			}
			defer unlock()
		}
		if !options.DryRun {
			// What is left here, the next landing lets go of.
			defer func() { _ = d.repo.DeleteRefsBelow(context.WithoutCancel(ctx), d.heldRefs()) }()
		}
		if pull != nil {
			return d.landPull(ctx, pull, options.Partial)
		}
		return d.landHere(ctx)
	})
}

// useBase refuses another branch than a base that exists, because the plan would go on waiting to land there.
func (d *delivery) useBase(ctx context.Context, name string) error {
	if name == "" || name == d.base() {
		return nil
	}
	own, err := d.repo.Resolve(ctx, git.BranchRef(d.base()))
	if own != "" {
		return project.Refuse("plan %s lands on its base, %s; --base is for a plan whose base is gone, so leave it out", d.ID, d.base())
	}
	d.otherBase = name
	return err
}

func (d *delivery) landHere(ctx context.Context) error {
	base := d.base()
	onto, err := d.repo.Resolve(ctx, git.BranchRef(base))
	if err != nil {
		return err
	}
	if onto == "" {
		return project.Refuse("the plan's base %s is no branch here; make it, name another with `pawl land %s --base BRANCH`, "+
			"or correct `base` in %s", base, d.ID, d.Source.Name)
	}
	commit, _, err := d.provedMerge(ctx, onto, base)
	if err != nil {
		return err
	}
	return d.do(func() error { return d.advance(ctx, base, onto, commit) }, "merge %s into %s", d.Branch(), base)
}

// advance takes a local branch forward, and with it the checkout that is on it, if any.
func (d *delivery) advance(ctx context.Context, branch, from, to string) error {
	if err := planbranch.RequireAtRest(d.repo, branch, ""); err != nil {
		return project.Refusal(err.Error())
	}
	dirs, err := d.repo.CheckedOutAt(ctx, branch)
	if err != nil {
		return err
	}
	switch now, err := d.repo.Resolve(ctx, git.BranchRef(branch)); {
	case err != nil:
		return err
	case now != from:
		return d.baseMoved(branch)
	case len(dirs) == 0:
		return d.repo.MoveRef(ctx, git.BranchRef(branch), to, from, "pawl land")
	case len(dirs) > 1:
		return project.Refuse("%s is checked out in both %s and %s; switch one of them away, and run `pawl land %s` again", branch, dirs[0], dirs[1], d.ID)
	}
	if err := d.repo.FastForward(ctx, dirs[0], branch, to); errors.Is(err, git.ErrCutShort) {
		return fmt.Errorf("take %s forward in %s: %w\nonce that is mended, `pawl land %s` finishes it", branch, dirs[0], err, d.ID)
	} else if err != nil {
		return project.Refuse("%s cannot go forward in %s, which was left as it is; commit or move what is in the way, and run `pawl land %s` again\n%v",
			branch, dirs[0], d.ID, err)
	}
	return nil
}

func (d *delivery) baseMoved(name string) error {
	return project.Refuse("%s moved while the gates ran, so nothing was merged; run `pawl land %s` again", name, d.ID)
}

// landPull ends the draft state itself for a partial landing, as `ready` takes only a finished plan.
func (d *delivery) landPull(ctx context.Context, pull *forge.Pull, partial bool) error {
	if !pull.Open {
		return d.closed(pull)
	}
	if err := d.requireProvedHead(pull); err != nil {
		return err
	}
	if pull.Draft && !partial {
		return project.Refuse("pull request #%d is a draft; `pawl ready %s` ends that", pull.Number, d.ID)
	}
	name, proved := d.remote+"/"+pull.Base, ""
	if d.result.DryRun {
		d.result.Did = append(d.result.Did, fmt.Sprintf("fetch %s, and prove %s merged with it", name, d.Branch()))
	} else {
		onto, err := d.fetch(ctx, pull.Base)
		if err != nil {
			return err
		}
		if _, proved, err = d.provedMerge(ctx, onto, name); err != nil {
			return err
		}
		if now, err := d.remoteTip(ctx, pull.Base); err != nil {
			return err
		} else if now != onto {
			return d.baseMoved(name)
		}
	}
	if pull.Draft {
		if err := d.markReady(ctx, pull); err != nil {
			return err
		}
	}
	err := d.do(func() (err error) {
		pull.Merged, err = d.forge.Squash(ctx, pull, d.squashMessage())
		return err
	}, "squash-merge pull request #%d at %s into %s", pull.Number, git.Short(pull.Head), name)
	if err != nil || d.result.DryRun {
		return err
	}
	if err := d.catchUp(ctx, pull); err != nil {
		return err
	}
	// A forge can be told which head to merge, but not onto which base.
	if tree, err := d.repo.Tree(ctx, pull.Merged); err == nil && tree != proved {
		d.note("%s moved in the moment of the merge, so the gates have not run on %s itself", name, git.Short(pull.Merged))
	}
	return nil
}

func (d *delivery) requireProvedHead(pull *forge.Pull) error {
	if tip := d.Store.Tip(); pull.Head != tip {
		return project.Refuse("pull request #%d is at %s, and the commit that pawl proved is %s; `pawl submit %s` comes first",
			pull.Number, git.Short(pull.Head), git.Short(tip), d.ID)
	}
	return nil
}

func (d *delivery) squashMessage() string {
	var message strings.Builder
	for _, task := range d.Tasks {
		if d.Store.Task(task.ID).Phase == state.Done {
			fmt.Fprintf(&message, "- %s: %s\n", task.ID, task.Title)
		}
	}
	return fmt.Sprintf("%s\nPawl-Plan: %s\nPawl-Proved: %s", &message, d.ID, d.Store.Tip())
}

// catchUp fast-forwards the local base to a merge on the forge, or says how to get it.
func (d *delivery) catchUp(ctx context.Context, pull *forge.Pull) error {
	from, err := d.repo.Resolve(ctx, git.BranchRef(pull.Base))
	if err != nil || d.repo.Contains(ctx, pull.Base, pull.Merged) {
		return err
	}
	err = d.do(func() error {
		if _, err := d.fetch(ctx, pull.Base); err != nil {
			return err
		}
		if behind, _ := d.repo.IsAncestor(ctx, from, pull.Merged); !behind {
			return project.Refusal("it is missing, or has commits of its own")
		}
		return d.advance(ctx, pull.Base, from, pull.Merged)
	}, "fast-forward %s to %s", pull.Base, git.Short(pull.Merged))
	if err != nil {
		d.note("your %s lacks the merge; get it with `git switch %[1]s && git pull %s %[1]s` (%[3]v)", pull.Base, d.remote, err)
	}
	return ctx.Err()
}
