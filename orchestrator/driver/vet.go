package driver

import (
	"fmt"

	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
)

type vetting struct {
	on    checkout
	since int
}

// startOnceVetted reports whether the task was dealt with: started, blocked or failed.
func (d *driver) startOnceVetted(task *plan.Task) bool {
	if now := d.store.Task(task.ID); now.Interruptions >= maxCutShort {
		d.record(journal.Event{Type: journal.TaskFailed, Task: task.ID, Setback: &journal.Setback{
			Kind: journal.GaveUp, Reason: fmt.Sprintf("pawl was stopped or died during %d of its sessions in a row", now.Interruptions),
		}})
		return true
	}
	objection, decided := d.vet(task, d.dispatcher.vetting[task.ID])
	switch {
	case !decided:
		return false
	case objection != "":
		d.block(task.ID, objection)
	default:
		d.startSession(task)
	}
	return true
}

func (d *driver) block(task, reason string) {
	d.record(journal.Event{Type: journal.TaskBlocked, Task: task, Block: &journal.Block{Reason: reason, Needs: "owner"}})
}

// vet checks what a task's gates declare about themselves.
func (d *driver) vet(task *plan.Task, v vetting) (objection string, decided bool) {
	for _, p := range d.gates.of(task.ID) {
		q := question{proof: p, on: v.on, task: task.ID, since: v.since}
		verification, decided := d.verify(q)
		mustBeRed := task.FailsFirst && p.owner != "" && d.store.Task(task.ID).Work == nil
		// A gate that was verified, and then changed and stripped of its case, has only this way left to show that it can fail.
		stale := p.KnownFail == nil && d.store.Stale(p.Gate)
		switch {
		case !decided:
			return "", false
		case verification != nil && verification.Result == journal.Fail:
			return notVerified(verification), true
		case verification == nil && !mustBeRed && !stale:
			continue
		}
		// A case may break something that the task is yet to make. If the gate is red without it, it is tried on the work.
		run := d.ask(q)
		switch {
		case run == nil:
			return "", false
		case run.Result == journal.Pass && verification != nil:
			return notVerified(verification), true
		case run.Result == journal.Pass && stale:
			return fmt.Sprintf("gate `%s` is stale: it has changed since it was verified, and is green before the work; give it a known_fail", p.Name()), true
		case run.Result == journal.Pass:
			return fmt.Sprintf("gate `%s` is already green before the work, and the task has fails_first = true; "+
				"make the gate test what the task adds", p.Name()), true
		}
	}
	return "", true
}

// verify returns the run of a gate's known-fail case if that did not fail as it should, and otherwise nil.
func (d *driver) verify(q question) (trouble *state.GateRun, decided bool) {
	if q.KnownFail == nil || d.store.Verified(q.digest) {
		return nil, true
	}
	q.knownFail = true
	run := d.ask(q)
	if run == nil || run.Result == journal.Pass {
		return nil, run != nil
	}
	return run, true
}

func notVerified(run *state.GateRun) string {
	return fmt.Sprintf("gate `%s` is NOT VERIFIED: %s; mend the gate or its known_fail", run.Gate.Name(), run.Reason)
}
