package driver

import (
	"slices"
	"sort"

	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/state"
)

// sweep runs the checks and every done task's gate on the final tip, and finds the commit that broke each red one.
func (d *driver) sweep() (broken []journal.Breakage) {
	var proofs []proof
	if !d.landOnly {
		proofs = d.lastingGates(nil)
	}
	if len(d.store.Steps) > 0 && !d.landOnly {
		proofs = append(proofs, d.gates.checks...)
	}
	for _, p := range d.survey(d.tip, proofs) {
		if d.halted != nil {
			return nil
		}
		breakage := journal.Breakage{Task: p.owner, GateRun: d.runOf(p, d.tip).ID}
		if p.owner != "" {
			step := d.bisect(p)
			breakage.Commit, breakage.ByTask = step.Commit, step.Task
		}
		broken = append(broken, breakage)
	}
	return broken
}

// bisect finds the step at which a done task's gate turned red, among those since the task landed.
// It is the task's own where the gate, as it is defined now, never passed.
func (d *driver) bisect(p proof) state.Step {
	steps := d.store.Steps
	for i, step := range slices.Backward(steps) {
		if step.Task == p.owner {
			steps = steps[i:]
			break
		}
	}
	if len(steps) == 0 {
		return state.Step{}
	}
	return steps[sort.Search(len(steps)-1, func(i int) bool {
		tree, err := d.history.Tree(d.ctx, steps[i].Commit)
		return !d.check(err) || len(d.survey(checkout{steps[i].Commit, tree}, []proof{p})) > 0
	})]
}
