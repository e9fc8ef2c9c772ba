package hand

import (
	"context"
	"slices"

	"github.com/pawl-run/pawl/orchestrator/internal/work"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
)

// Outcome is what one gate said when a person asked.
type Outcome struct {
	Gate string `json:"gate"`
	// OK is true for a pass, a gate that is verified, and any report.
	OK bool `json:"ok"`
	// On says, in words, what it ran on.
	On     string           `json:"on"`
	Reason string           `json:"reason,omitempty"`
	Run    *journal.GateRun `json:"run,omitempty"`
}

// subject is something to run gates on.
type subject struct{ commit, tree, name string }

// present is the plan's work as it stands: the person's working tree, together with what sessions have landed.
func (d *desk) present(ctx context.Context) (subject, error) {
	anyTask := &plan.Task{}
	s, err := d.snapshot(ctx, anyTask, everything)
	bySession := func(step state.Step) bool {
		landed := d.Store.Task(step.Task).Work
		return landed == nil || landed.Hand == nil || landed.Hand.Checkout == ""
	}
	if err != nil || !slices.ContainsFunc(d.Store.Steps, bySession) {
		return subject{s.commit, s.tree, "your working tree"}, err
	}
	tree, conflicts, err := d.merge(ctx, s, anyTask)
	if err != nil || len(conflicts) > 0 {
		return d.branchTip(ctx)
	}
	commit, err := d.repo.CommitTree(ctx, git.Pawl, tree, "The working tree, on the plan's branch", d.tip)
	return subject{commit, tree, "your working tree merged with " + d.Branch()}, err
}

func (d *desk) branchTip(ctx context.Context) (subject, error) {
	tree, err := d.repo.Tree(ctx, d.tip)
	return subject{d.tip, tree, d.Branch()}, err
}

// run runs a gate afresh, and records that.
func (d *desk) run(ctx context.Context, gate *plan.Gate, on subject, knownFail bool) (Outcome, error) {
	run, err := d.executor.Gate(ctx, work.Gate{
		Plan: d.ID, Gate: *gate, Commit: on.commit, Tree: on.tree, KnownFail: knownFail, Timeout: d.settings.GateTimeout,
	})
	if err != nil {
		return Outcome{}, err
	}
	outcome := Outcome{Gate: gate.Name(), OK: run.Result == journal.Pass || gate.Kind == plan.Report && !knownFail, On: on.name, Reason: run.Reason, Run: &run}
	return outcome, d.Store.Record(journal.Event{Type: journal.GateRan, GateRun: &run})
}

// verify shows that a gate can fail: by its known-fail case, or else by its having been red on some tree.
func (d *desk) verify(ctx context.Context, gate *plan.Gate, on subject) (outcome Outcome, err error) {
	if gate.KnownFail != nil {
		return d.run(ctx, gate, on, true)
	}
	if !d.Store.SeenToFail(gate.Digest()) {
		if outcome, err = d.run(ctx, gate, on, false); err != nil {
			return outcome, err
		}
	}
	outcome.Gate, outcome.OK, outcome.Reason = gate.Name(), d.Store.SeenToFail(gate.Digest()), "it has no known_fail, and was never seen to fail; give it one"
	if outcome.OK {
		outcome.Reason = "it has no known_fail, but was seen to fail on a tree"
	}
	return outcome, nil
}

// requireAbleToFail makes the demands on a task's gates that the landing queue, which only tries known-fail cases, does not.
func (d *desk) requireAbleToFail(ctx context.Context, task *plan.Task) error {
	gates, own := d.CheckGates(), d.GateOf(task)
	if own != nil {
		gates = append([]*plan.Gate{own}, gates...)
	}
	for _, gate := range gates {
		mustBeRed := task.FailsFirst && gate == own && !d.Store.FailedOnATree(gate.Digest())
		if !mustBeRed && (gate.KnownFail != nil || !d.Store.Stale(gate)) {
			continue
		}
		tip, err := d.branchTip(ctx)
		if err != nil {
			return err
		}
		_, err = d.run(ctx, gate, tip, false)
		d.executor.Pool.Close()
		switch {
		case err != nil:
			return err
		case d.Store.FailedOnATree(gate.Digest()):
		case mustBeRed:
			return project.Refuse("task %s has fails_first, but `%s` was never red: mend the gate, or show it red with `pawl gate run %s %[1]s` on a tree without the work",
				task.ID, gate.Name(), d.ID)
		default:
			return d.RequireFresh(gate)
		}
	}
	return nil
}

func each(ctx context.Context, p *project.Plan, gates []*plan.Gate, ask func(*desk, *plan.Gate, subject) (Outcome, error), subjects func(*desk) ([]subject, error)) ([]Outcome, error) {
	d, err := open(ctx, p)
	if err != nil {
		return nil, err
	}
	defer d.executor.Pool.Close()
	places, err := subjects(d)
	if err != nil {
		return nil, err
	}
	outcomes := []Outcome{}
	for _, on := range places {
		for _, gate := range gates {
			outcome, err := ask(d, gate, on)
			if err != nil {
				return nil, err
			}
			outcomes = append(outcomes, outcome)
		}
	}
	return outcomes, nil
}

func presentOnly(ctx context.Context) func(*desk) ([]subject, error) {
	return func(d *desk) ([]subject, error) {
		on, err := d.present(ctx)
		return []subject{on}, err
	}
}

// RunGates runs gates on the plan's work as it stands.
func RunGates(ctx context.Context, p *project.Plan, gates []*plan.Gate) ([]Outcome, error) {
	return each(ctx, p, gates, func(d *desk, gate *plan.Gate, on subject) (Outcome, error) { return d.run(ctx, gate, on, false) }, presentOnly(ctx))
}

// VerifyGates tries to see each gate fail.
func VerifyGates(ctx context.Context, p *project.Plan, gates []*plan.Gate) ([]Outcome, error) {
	return each(ctx, p, gates, func(d *desk, gate *plan.Gate, on subject) (Outcome, error) { return d.verify(ctx, gate, on) }, presentOnly(ctx))
}

// RunEverywhere runs gates on the plan's branch, and on its work as it stands where that differs.
func RunEverywhere(ctx context.Context, p *project.Plan, gates []*plan.Gate) ([]Outcome, error) {
	ask := func(d *desk, gate *plan.Gate, on subject) (Outcome, error) { return d.run(ctx, gate, on, false) }
	return each(ctx, p, gates, ask, func(d *desk) ([]subject, error) {
		present, err := d.present(ctx)
		if err != nil || len(d.Store.Steps) == 0 {
			return []subject{present}, err
		}
		tip, err := d.branchTip(ctx)
		if tip.tree == present.tree {
			return []subject{tip}, err
		}
		return []subject{tip, present}, err
	})
}

// AllOK reports whether no outcome objects.
func AllOK(outcomes []Outcome) bool {
	return !slices.ContainsFunc(outcomes, func(o Outcome) bool { return !o.OK })
}
