package proof

import (
	"fmt"
	"slices"

	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
)

// Lasting returns the gates that must go on passing on the plan's work, wherever it is taken: those of the done tasks,
// and then the checks. A gate that several tasks share is listed for each.
func (p *Prover) Lasting(st *state.State) []Gate { return append(p.ofDoneTasks(st), p.checks...) }

func (p *Prover) ofDoneTasks(st *state.State) (gates []Gate) {
	for _, task := range p.plan.Tasks {
		if st.Task(task.ID).Phase != state.Done {
			continue
		}
		if gate := p.lastingGate(st, task); gate != nil {
			gates = append(gates, *gate)
		}
	}
	return gates
}

// lastingGate returns nil for a gate that is not meant to last, or that the owner's word stood in for.
func (p *Prover) lastingGate(st *state.State, task *plan.Task) *Gate {
	own := p.Own(task)
	if own == nil || !own.Lasts() || st.Task(task.ID).Work.OnOwnersWord() {
		return nil
	}
	return own
}

// Adopting returns the lasting gates that a tip of someone else's must pass. Lost are the done tasks whose work it
// lacks, which are to be done again. The checks are spared where the run may start from a red base.
func (p *Prover) Adopting(st *state.State, lost []string, allowRedBase bool) []Gate {
	return slices.DeleteFunc(p.Lasting(st), func(gate Gate) bool {
		return slices.Contains(lost, gate.Owner) || gate.Owner == "" && allowRedBase
	})
}

// Closing returns the lasting gates, and those that the plan declares for no task or check, in the plan's order.
func (p *Prover) Closing(st *state.State) (gates []Gate) {
	lasting, owned := map[string]bool{}, map[string]bool{}
	for _, gate := range p.Lasting(st) {
		lasting[gate.Key] = true
	}
	for _, task := range p.plan.Tasks {
		if own := p.Own(task); own != nil {
			owned[own.Key] = true
		}
	}
	for _, declared := range p.plan.AllGates() {
		gate := NewGate(declared)
		if gate.Kind != plan.Report && (lasting[gate.Key] || !owned[gate.Key] && gate.Lasts()) {
			gates = append(gates, gate)
		}
	}
	return gates
}

// Stale returns the first of the gates that was verified and has changed since, or nil. Its passes vouch for nothing.
func Stale(st *state.State, gates []Gate) *plan.Gate {
	for _, gate := range gates {
		if gate.ID != "" && st.Stale(&gate.Gate) {
			return &gate.Gate
		}
	}
	return nil
}

// StaleLasting is Stale for the lasting gates, once there is work that rests on them.
func (p *Prover) StaleLasting(st *state.State) *plan.Gate {
	// Only a declared gate can be stale, and most plans have few.
	if len(st.Steps) == 0 || !slices.ContainsFunc(p.plan.Gates, st.Stale) {
		return nil
	}
	return Stale(st, p.Lasting(st))
}

// StaleReason says what is wrong with a stale gate, and how to mend it.
func StaleReason(planID string, gate *plan.Gate) string {
	mend := "run"
	if gate.KnownFail == nil {
		mend = "give it a known_fail again, and run"
	}
	return fmt.Sprintf("gate %s is stale: it has changed since it was verified; %s `pawl gate verify %s %[1]s`",
		gate.ID, mend, planID)
}

// Red returns what a closing sweep found broken, and has not passed on the tip since.
// A gate that was edited meanwhile is red until it has passed there as it is now.
func (p *Prover) Red(st *state.State) (red []journal.Breakage) {
	if len(st.Broken) == 0 {
		return nil
	}
	lasting := p.Lasting(st)
	for _, breakage := range st.Broken {
		run := st.GateRun(breakage.GateRun)
		stillRed := func(gate Gate) bool {
			return gate.Owner == breakage.Task && (gate.Key == run.Digest || !st.PassedOnTip(gate.Key))
		}
		if run != nil && slices.ContainsFunc(lasting, stillRed) {
			red = append(red, breakage)
		}
	}
	return red
}

// SeenRedOn reports whether one of the lasting gates did not pass on a tree, when it was last run there.
func (p *Prover) SeenRedOn(st *state.State, tree string) bool {
	return slices.ContainsFunc(p.Lasting(st), func(gate Gate) bool {
		run := st.GateRun(Run{Gate: gate, On: Checkout{Tree: tree}}.ID())
		return run != nil && run.Result != journal.Pass
	})
}

// Objections says, a sentence each, why the plan's done work cannot be relied on as it stands.
func (p *Prover) Objections(st *state.State) (objections []string) {
	for _, task := range p.plan.Tasks {
		if st.IsReused(task.ID) {
			objections = append(objections, st.Task(task.ID).Block.Reason)
		}
	}
	if stale := p.StaleLasting(st); stale != nil {
		objections = append(objections, StaleReason(p.plan.ID, stale))
	}
	for _, breakage := range p.Red(st) {
		run := st.GateRun(breakage.GateRun)
		objections = append(objections, fmt.Sprintf("`%s` was red on the tip (%s), and has not passed there since",
			run.Gate.Name(), run.Reason))
	}
	return objections
}

// Survey finds which of some gates do not pass on one checkout. Where tests fail, it tries once more.
type Survey struct {
	gates, pending []Gate
	on             Checkout
	since          int
	reuse          Reuse
	results        map[string]*state.GateRun // by digest
}

// NewSurvey begins a survey.
func NewSurvey(st *state.State, gates []Gate, on Checkout, reuse Reuse) *Survey {
	return &Survey{
		gates: gates, pending: distinct(gates), on: on, since: st.Seq, reuse: reuse,
		results: map[string]*state.GateRun{},
	}
}

// Wanted returns the next runs, up to a limit. The survey is over once there are none.
func (s *Survey) Wanted(st *state.State, limit int) (runs []Run) {
	e := evidence{State: st, since: s.since, reuse: s.reuse}
	// Only the front of a long list is looked at, or every result would cost a pass over all of it.
	var open []Gate
	looked := 0
	for ; looked < len(s.pending) && len(runs) < limit; looked++ {
		gate := s.pending[looked]
		wanted := Run{Gate: gate, On: s.on}
		run, again := e.result(wanted), true
		if run != nil {
			wanted, again = wanted.Repeated(run)
		}
		if again {
			open, runs = append(open, gate), append(runs, wanted)
		} else {
			s.results[gate.Key] = run
		}
	}
	s.pending = s.pending[looked-len(open):]
	copy(s.pending, open)
	return runs
}

// Failure is a gate, and the run in which it did not pass.
type Failure struct {
	Gate Gate
	Run  *state.GateRun
}

// Failures lists the gates that Wanted has so far found not to pass, in the order in which they were given.
func (s *Survey) Failures() (failures []Failure) {
	for _, gate := range s.gates {
		if run := s.results[gate.Key]; run != nil && run.Result != journal.Pass {
			failures = append(failures, Failure{gate, run})
		}
	}
	return failures
}
