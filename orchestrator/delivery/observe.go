package delivery

import (
	"context"

	"github.com/pawl-run/pawl/orchestrator/delivery/internal/forge"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/store/event"
	"github.com/pawl-run/pawl/store/journal"
)

// Standing is how far a plan's work has come towards its base.
type Standing struct {
	// Forge is true if the remote is a GitHub.
	Forge bool `json:"forge"`
	// Merged is true if all that has landed on the plan's branch is in its base, here or on the forge.
	Merged bool `json:"merged"`
	// InBase is true if the local base branch has it.
	InBase bool `json:"in_base"`
	// Pull is nil where there is none, and where the branch was merged here.
	Pull *Pull `json:"pull,omitempty"`
}

// Pull is a plan's pull request.
type Pull struct {
	Number int    `json:"number"`
	URL    string `json:"url"`
	Draft  bool   `json:"draft"`
	// Closed is true if it was closed and not merged.
	Closed bool `json:"closed"`
	// Behind is true if its head is not the plan's tip.
	Behind bool `json:"behind"`
	// Feedback counts the review threads and failed checks that Address would act on.
	Feedback int `json:"feedback"`
}

// Observe only reads. It asks the forge only if there is one, and the plan has work that is not merged here.
func Observe(ctx context.Context, p *project.Plan) (s Standing, err error) {
	d := &delivery{Plan: p, steps: newSteps(p.ID, false)}
	if d.target, err = findTarget(ctx, p.Project); err != nil {
		return s, err
	}
	s.Forge = d.place != nil
	if len(p.Store.Steps) == 0 {
		return s, nil
	}
	s.InBase = d.repo.Contains(ctx, d.base(), p.Store.Tip())
	if s.InBase || !s.Forge {
		s.Merged = s.InBase
		return s, nil
	}
	pull, err := d.findPull(ctx)
	if pull == nil || err != nil {
		return s, err
	}
	s.Merged = pull.Merged != ""
	s.InBase = s.Merged && d.repo.Contains(ctx, d.base(), pull.Merged)
	s.Pull = &Pull{Number: pull.Number, URL: pull.URL, Draft: pull.Draft, Closed: !pull.Open && !s.Merged, Behind: !s.Merged && pull.Head != p.Store.Tip()}
	if pull.Open {
		items, err := d.feedback(ctx, pull)
		s.Pull.Feedback = len(items)
		return s, err
	}
	return s, nil
}

// findPull connects, and returns the plan's pull request or nil. One that was merged without the plan's newest work is past.
func (d *delivery) findPull(ctx context.Context) (*forge.Pull, error) {
	if err := d.connect(ctx); err != nil {
		return nil, err
	}
	pull, err := d.forge.FindPull(ctx, d.Branch())
	if d.asked = err == nil; pull == nil || err != nil {
		return nil, err
	}
	if tip := d.Store.Tip(); pull.Merged != "" && pull.Head != tip {
		if whole, err := d.forge.Descends(ctx, pull.Head, tip); !whole {
			return nil, err
		}
	}
	d.result.URL, d.pull = pull.URL, pull
	return pull, nil
}

// recordPull keeps in the journal how the step has left the pull request, if that is news.
func (d *delivery) recordPull() error {
	var seen event.PullSeen
	switch pull := d.pull; {
	case !d.asked:
		return nil
	case pull == nil:
	case pull.Merged != "":
		seen = event.PullSeen{Stage: journal.PullMerged, Head: pull.Head}
	case !pull.Open:
		seen = event.PullSeen{Stage: journal.PullClosed, Head: pull.Head}
	case pull.Draft:
		seen = event.PullSeen{Stage: journal.PullDraft, Head: pull.Head}
	default:
		seen = event.PullSeen{Stage: journal.PullReady, Head: pull.Head}
	}
	if seen == d.Store.Pull {
		return nil
	}
	return d.Store.Append(seen)
}

// mayHavePull is false if nothing here shows that the plan's branch has ever left this clone.
func (d *delivery) mayHavePull(ctx context.Context) bool {
	pushed, err := d.repo.Resolve(ctx, "refs/remotes/"+d.remote+"/"+d.Branch())
	return d.Store.Pull.Stage != "" || pushed != "" || err != nil
}

// requireOpenPull returns nil without an error where the pull request is merged.
func (d *delivery) requireOpenPull(ctx context.Context) (*forge.Pull, error) {
	pull, err := d.findPull(ctx)
	switch {
	case err != nil:
		return nil, err
	case pull == nil:
		return nil, project.Refuse("plan %s has no pull request; `pawl submit %[1]s` opens one", d.ID)
	case pull.Merged != "":
		d.note("pull request #%d is merged", pull.Number)
		return nil, nil
	case !pull.Open:
		return nil, d.closed(pull)
	}
	return pull, nil
}

func (d *delivery) closed(pull *forge.Pull) error {
	return project.Refuse("pull request #%d was closed and not merged; reopen it at %s, or merge here with `pawl land %s --local`", pull.Number, pull.URL, d.ID)
}
