package driver

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/pawl-run/pawl/orchestrator/internal/branch"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/state"
)

// footing is how the branch in git compares with the journal, and so where a run starts.
type footing struct {
	// actual is where the branch is, or "".
	actual string
	// landed tells of a move that was announced and never recorded: whether it happened.
	landed bool
	// start is the tip to work from. It is the base's, which is named, while nothing has landed.
	start, base string
	// foreign is true if someone else put the branch where it is.
	foreign bool
}

// findFooting only reads.
func (d *driver) findFooting(ctx context.Context, b *branch.Branch) (f footing, err error) {
	st := d.store.State
	if f.actual, err = b.Tip(ctx); err != nil {
		return f, err
	}
	if f.actual == "" {
		if err := b.CheckName(ctx); err != nil {
			return f, err
		}
	}
	f.start, f.base = st.Tip(), st.BaseBranch
	if st.Landing != nil && f.actual != "" {
		if f.landed, err = b.Repo.IsAncestor(ctx, st.Landing.Commit, f.actual); err != nil {
			return f, err
		}
	}
	if f.landed {
		f.start = st.Landing.Commit
	}
	if len(st.Steps) > 0 || f.landed {
		f.foreign = f.actual != f.start && (f.actual != "" || !b.Repo.Contains(ctx, f.base, f.start))
		return f, nil
	}
	if f.base, f.start, err = d.findBase(ctx, b.Repo); err != nil {
		return f, err
	}
	f.foreign = f.actual != "" && f.actual != f.start && !slices.Contains(st.Starts, f.actual)
	return f, nil
}

func (d *driver) findBase(ctx context.Context, repo *git.Repo) (name, commit string, err error) {
	if name = cmp.Or(d.plan.Base, d.store.BaseBranch); name == "" {
		if name, err = repo.CurrentBranch(ctx); err != nil {
			return "", "", err
		}
	}
	if commit, err = repo.Resolve(ctx, cmp.Or(name, "HEAD")); err != nil || commit != "" {
		return name, commit, err
	}
	switch {
	case d.plan.Base != "":
		return "", "", fmt.Errorf("the plan's base %q is no branch or commit here; correct `base`, or fetch it", name)
	case d.store.Start() != "":
		return name, d.store.Start(), nil
	default:
		return "", "", fmt.Errorf("the repository has no commit to start from; make one, such as `git commit --allow-empty -m Start`")
	}
}

// takeFooting brings the journal and the branch into agreement, and sets the tip.
func (d *driver) takeFooting(b *branch.Branch, f footing) error {
	if landing := d.store.Landing; landing != nil {
		event := journal.Event{Type: journal.NotLanded, Task: landing.Task}
		if f.landed {
			event.Type, event.Commit = journal.Landed, landing.Commit
		}
		if err := d.store.Record(event); err != nil {
			return err
		}
	}
	if f.foreign {
		if !d.Adopt || f.actual == "" {
			return d.branchMoved(f.actual)
		}
		return d.adopt(b, f)
	}
	if f.start != d.store.Tip() {
		if !d.record(journal.Event{Type: journal.Based, Commit: f.start, Text: f.base}) || !d.check(d.store.Sync()) {
			return d.halted
		}
	}
	if f.actual != f.start {
		if err := b.Move(d.ctx, f.actual, f.start); err != nil {
			return err
		}
	}
	return d.standOn(f.start)
}

func (d *driver) standOn(commit string) (err error) {
	d.tip.commit = commit
	d.tip.tree, err = d.history.Tree(d.ctx, commit)
	return err
}

func (d *driver) branchMoved(actual string) error {
	name, own := d.plan.Branch(), d.store.Tip()
	switch {
	case actual == "":
		return project.Refuse("the branch %s was deleted; `git branch %s %s` puts it back where pawl left it", name, name, git.Short(own))
	case own == "":
		return project.Refuse("the branch %s exists, and pawl has no record of making it; rename it, or take it with `pawl run %s --adopt`",
			name, d.plan.ID)
	}
	return project.Refuse("the branch %s was moved by someone else, from %s to %s, and nothing was overwritten; "+
		"take the new tip with `pawl run %s --adopt`, or put it back with `git branch -f %s %s`",
		name, git.Short(own), git.Short(actual), d.plan.ID, name, git.Short(own))
}

// adopt takes a foreign tip if the checks and the gates of the done tasks pass on it.
// A task whose work is not in that tip is no longer done.
func (d *driver) adopt(b *branch.Branch, f footing) error {
	if err := d.standOn(f.actual); err != nil {
		return err
	}
	var lost []string
	for _, task := range d.plan.Tasks {
		if now := d.store.Task(task.ID); now.Phase == state.Done && now.Work.Commit != "" {
			held, err := b.Holds(d.ctx, f.actual, *now.Work)
			if err != nil {
				return err
			}
			if !held {
				lost = append(lost, task.ID)
			}
		}
	}
	proofs := slices.DeleteFunc(d.lastingGates(nil), func(p proof) bool { return slices.Contains(lost, p.owner) })
	if !d.AllowRedBase {
		proofs = append(proofs, d.gates.checks...)
	}
	if err := d.requireGreen(proofs, "cannot adopt "+git.Short(f.actual), "mend the branch, and adopt again"); err != nil {
		return err
	}
	return d.store.Record(journal.Event{Type: journal.Adopted, Commit: f.actual, Text: f.base, Tasks: lost})
}

// requireGreen refuses unless all the gates pass on the tip.
func (d *driver) requireGreen(proofs []proof, problem, remedy string) error {
	red := d.survey(d.tip, proofs)
	if d.halted != nil || len(red) == 0 {
		return d.halted
	}
	run := d.runOf(red[0], d.tip)
	return project.Refuse("%s: `%s` fails on it (%s); %s\n%s", problem, red[0].Name(), run.Reason, remedy, run.Tail)
}
