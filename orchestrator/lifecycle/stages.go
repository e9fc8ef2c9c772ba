package lifecycle

import (
	"context"
	"slices"
	"strings"

	"github.com/pawl-run/pawl/gates/proof"
	"github.com/pawl-run/pawl/orchestrator/hand"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/event"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
)

// move records the plan's new stage, and returns the instruction file whose block of active plans changed, if one did.
func move(p *project.Plan, to journal.Lifecycle, reason string) (changed string, err error) {
	err = p.Update(func() ([]event.Event, error) {
		if err := p.RequireApproved(); err != nil && to != journal.Abandoned {
			return nil, err
		}
		if p.Store.Lifecycle == to {
			return nil, nil
		}
		return []event.Event{event.LifecycleChanged{By: journal.Owner, To: to, Reason: reason}}, nil
	})
	if err != nil {
		return "", err
	}
	return SyncBlock(p.Project, to == journal.Active)
}

// Activate makes a plan one whose brief interactive sessions get. It returns its warnings, and the file that now lists it.
func Activate(p *project.Plan) (warnings []string, changed string, err error) {
	if len(p.Tasks) == 0 {
		return nil, "", project.Refuse("plan %s has no tasks; add one with `pawl task add %[1]s --title … --check …`", p.ID)
	}
	for _, gate := range p.Gates {
		if err := p.RequireFresh(gate); err != nil {
			return nil, "", err
		}
	}
	mentionsDocs := func(task *plan.Task) bool {
		words := strings.ToLower(task.Title + " " + strings.Join(slices.Concat(task.Files, task.Hints), " "))
		return slices.ContainsFunc([]string{"doc", "readme", "guide", ".md"}, func(word string) bool { return strings.Contains(words, word) })
	}
	if !slices.ContainsFunc(p.Tasks, mentionsDocs) {
		warnings = append(warnings, "no task mentions the docs that should ship with this work")
	}
	changed, err = move(p, journal.Active, "")
	return warnings, changed, err
}

// Pause holds a plan until it is activated: no session starts, and interactive sessions no longer get its brief.
func Pause(p *project.Plan) error {
	_, err := move(p, journal.OnHold, "")
	return err
}

// Resume ends a pause, and leaves the plan in the stage that it had before.
func Resume(p *project.Plan) error {
	if p.Store.Lifecycle != journal.OnHold {
		return nil
	}
	_, err := move(p, p.Store.PreviousLifecycle, "")
	return err
}

// Abandon ends a plan that will not be finished. All of it stays where it is.
func Abandon(p *project.Plan, reason string, confirmed bool) error {
	if !confirmed {
		return project.Refuse("abandoning a plan is the owner's decision; if that is you, or they have agreed, pass --confirmed-by-owner")
	}
	_, err := move(p, journal.Abandoned, reason)
	return err
}

// Closing is what a plan's gates say now, and whether it was closed.
type Closing struct {
	Plan   string         `json:"plan"`
	Gates  []hand.Outcome `json:"gates"`
	Green  bool           `json:"green"`
	Closed bool           `json:"closed"`
	// ProseOnly are the learnings that nothing enforces.
	ProseOnly []*state.Learning `json:"prose_only_learnings"`
}

// Close runs every gate afresh, and closes the plan if all pass and the owner has confirmed.
func Close(ctx context.Context, p *project.Plan, confirmed bool) (closing Closing, err error) {
	closing = Closing{Plan: p.ID, ProseOnly: []*state.Learning{}}
	if err := p.RequireOpen(); err != nil {
		return closing, err
	}
	var open []string
	for _, task := range p.Tasks {
		if !p.Store.Task(task.ID).Settled() {
			open = append(open, task.ID)
		}
	}
	if len(open) > 0 {
		return closing, project.Refuse("plan %s cannot close: not done or dropped: %s; "+
			"finish or drop them, or use `pawl abandon`", p.ID, text.List(open, 15))
	}
	closingGates := proof.New(p.Plan, proof.Options{}).Closing(p.Store.State)
	if stale := proof.Stale(p.Store.State, closingGates); stale != nil {
		return closing, project.Refusal(proof.StaleReason(p.ID, stale))
	}
	var gates []*plan.Gate
	for _, gate := range closingGates {
		gates = append(gates, &gate.Gate)
	}
	closing.Gates, err = hand.RunEverywhere(ctx, p, gates)
	if err != nil {
		return closing, err
	}
	for _, l := range p.Store.Learnings {
		if l.Standing != journal.Retracted && (l.Enforcement == "" || l.Enforcement == "prose") {
			closing.ProseOnly = append(closing.ProseOnly, l)
		}
	}
	closing.Green = hand.AllOK(closing.Gates)
	if closing.Green && confirmed {
		_, err = move(p, journal.Closed, "")
		closing.Closed = err == nil
	}
	return closing, err
}
