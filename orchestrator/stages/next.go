package stages

import (
	"context"
	"fmt"
	"slices"

	"github.com/pawl-run/pawl/orchestrator/delivery"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/orchestrator/status"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/journal"
)

// Next is what a plan needs now: a stage that pawl can safely run, a person, or nothing.
type Next struct {
	Plan  string `json:"plan"`
	Stage string `json:"stage,omitempty"`
	// Waits says for whom or what, with the command that goes on.
	Waits string `json:"waits,omitempty"`
	// Merged is true once the plan's work is in the local base branch.
	Merged bool `json:"merged"`
}

// Over reports whether nothing is left to do.
func (n Next) Over() bool { return n.Stage == "" && n.Waits == "" }

// NextOf derives a plan's next stage from its journal, git and the forge. Approving and merging are never a stage to run.
func NextOf(ctx context.Context, p *project.Plan) (Next, error) {
	now, err := status.Of(ctx, p)
	if err != nil {
		return Next{}, err
	}
	if next := beforeDelivery(now); !next.Over() || now.Lifecycle == journal.Abandoned || len(p.Store.Steps) == 0 {
		next.Merged = next.Over() && now.Lifecycle != journal.Abandoned
		return next, nil
	}
	standing, err := delivery.Observe(ctx, p)
	if now.Merged && !standing.Forge {
		standing.Merged, standing.InBase = true, true // It was squashed by hand.
	}
	return afterWork(p.ID, standing, learned(p)), err
}

func beforeDelivery(now status.Plan) Next {
	waits := func(format string, args ...any) Next { return Next{Plan: now.ID, Waits: fmt.Sprintf(format, args...)} }
	var stopped []string
	for _, task := range slices.Concat(now.With(status.Failed), now.With(status.Blocked), now.With(status.Doing)) {
		stopped = append(stopped, fmt.Sprintf("%s (%s)", task.ID, task.Status))
	}
	switch {
	case now.Lifecycle == journal.Abandoned:
	case now.Lifecycle == journal.Proposed:
		return waits("your approval: read the draft, then `pawl approve %s`", now.ID)
	case now.Running:
		return waits("the live run; `pawl watch %s` follows it", now.ID)
	case now.Lifecycle == journal.OnHold:
		return waits("the end of its pause: `pawl activate %s`", now.ID)
	case len(now.Tasks) == 0:
		return waits("its first task: `pawl task add %s`", now.ID)
	case slices.ContainsFunc(now.Tasks, status.Task.CanStart):
		return Next{Plan: now.ID, Stage: "implement"}
	case len(stopped) > 0:
		return waits("you, on %s; see `pawl status %s`", text.List(stopped, 8), now.ID)
	case len(now.Broken) > 0:
		return waits("a task that mends what is red on its tip; see `pawl status %s`", now.ID)
	case now.Stale != nil && !now.Merged:
		return waits("you: %s", now.Stale.Reason)
	case now.CutShort() && !now.Merged:
		return Next{Plan: now.ID, Stage: "implement"} // The closing sweep was cut short.
	}
	return Next{Plan: now.ID}
}

func afterWork(id string, standing delivery.Standing, learned bool) Next {
	next, pull := Next{Plan: id, Merged: standing.InBase}, standing.Pull
	switch {
	case standing.Merged && !learned:
		next.Stage = "learn"
	case standing.Merged:
	case !standing.Forge:
		next.Waits = fmt.Sprintf("you to merge it: `pawl land %s`", id)
	case pull != nil && pull.Closed:
		next.Waits = fmt.Sprintf("you: %s was closed without merging; reopen it, or `pawl abandon %s`", pull.URL, id)
	case pull != nil && pull.Feedback > 0:
		next.Stage = "address"
	case pull == nil || pull.Behind:
		next.Stage = "submit"
	case pull.Draft:
		next.Waits = fmt.Sprintf("you to read the draft %s, then `pawl ready %s`", pull.URL, id)
	default:
		next.Waits = fmt.Sprintf("a review of %s, and then for you to merge it: `pawl land %s`", pull.URL, id)
	}
	return next
}
