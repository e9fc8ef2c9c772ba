package driver

import (
	"fmt"

	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
)

// finding is what is known of a build: nothing yet, that it may land, or why not.
type finding struct {
	decided bool
	// reviewing is true of an undecided build whose gates have passed.
	reviewing bool
	setback   *journal.Setback
	// objection is to a gate rather than to the work, and blocks the task.
	objection string
	answers   []journal.Answer
}

func (f finding) passed() bool { return f.decided && f.setback == nil && f.objection == "" }

// judge asks for a build's gates one after another, and stops at the first that objects.
func (d *driver) judge(e *entry) finding {
	b := e.build
	if b.setback != nil {
		return finding{decided: true, setback: b.setback}
	}
	for _, p := range b.proofs {
		q := question{proof: p, on: checkout{b.candidate.Commit, b.candidate.Tree}, task: e.task.ID, since: b.since}
		run := d.ask(q)
		if run == nil {
			return finding{}
		}
		if run.Result != journal.Pass {
			return finding{decided: true, setback: gateSetback(b.candidate, p, run)}
		}
		trouble, decided := d.verify(q)
		if !decided {
			return finding{}
		}
		if trouble != nil {
			return finding{decided: true, objection: notVerified(trouble)}
		}
	}
	if session := d.sessionOf(e.task); session != nil && session.Ending != journal.Finished {
		if found := d.judgeUnfinished(e); !found.passed() {
			return found
		}
	}
	answers, setback := d.settle(e)
	if setback == nil && b.candidate.Hand == nil && d.reviews(e.task) {
		if found := d.judgeReview(e); !found.passed() {
			return found
		}
	}
	return finding{decided: true, setback: setback, answers: answers}
}

// sessionOf returns the session that put the task's newest work forward, or nil where a person did.
func (d *driver) sessionOf(task *plan.Task) *journal.Session {
	if now := d.store.Task(task.ID); now.Work.Hand == nil {
		return now.Author().Session
	}
	return nil
}

// judgeUnfinished passes the work of a session that did not finish only if it turned a gate from red to green.
func (d *driver) judgeUnfinished(e *entry) finding {
	for _, p := range d.gates.of(e.task.ID) {
		run := d.ask(question{proof: p, on: e.build.before, task: e.task.ID, since: e.seq})
		if run == nil {
			return finding{}
		}
		if run.Result == journal.Fail {
			return finding{decided: true}
		}
	}
	return finding{decided: true, setback: &journal.Setback{
		Kind: journal.Unproved, Reason: "its gates pass, but none failed before the work, so they do not show that it is complete",
	}}
}

func gateSetback(candidate journal.Candidate, p proof, run *state.GateRun) *journal.Setback {
	whose := "gate"
	if p.owner == "" {
		whose = "check"
	} else if p.owner != candidate.Task {
		whose = p.owner + "'s gate"
	}
	reason := fmt.Sprintf("%s `%s` failed: %s", whose, p.Name(), run.Reason)
	// The session has these files, so the gate may well pass for it.
	if len(candidate.LeftOut) > 0 {
		reason += "; it ran without what may not land: " + text.List(candidate.LeftOut, 12)
	}
	return &journal.Setback{Kind: journal.GateFailed, Reason: reason, Output: run.Tail, GateRun: run.ID}
}
