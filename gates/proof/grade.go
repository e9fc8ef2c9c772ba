package proof

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pawl-run/pawl/gates/results"
	"github.com/pawl-run/pawl/gates/sides"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
)

// grader works out the grade of one change whose gates have passed.
type grader struct {
	*Prover
	evidence
	change Change
	*Sides
	// wanted are the runs that it has asked for in vain, and used the ids of the others.
	wanted []Run
	used   []string
	// findings are what stands against the change.
	findings []finding
	// blamed holds the names of the tests that a finding is about, so that none is held against the change twice.
	blamed map[string]bool
}

// finding is a doubt. One that refuses does so unless the task is there to change tests.
type finding struct {
	journal.Doubt
	refuses bool
	// tests are those whose output a session would need.
	tests []results.Test
}

// memory keeps what is costly to work out for a change, as the queue asks about it again and again.
type memory struct {
	reports map[*state.GateRun]*report
	// onParent holds the digests of the gates whose run on the work's base would not do as the one before the work.
	onParent map[string]bool
	// verdict is the grader's last, and seq and steps are the length of the journal and of the branch then.
	verdict    *Verdict
	seq, steps int
	// batch is the parent and the end of the batch that the change was in, if any.
	batch [2]Checkout
}

// fourRuns are one gate's. Only after is always there.
type fourRuns struct {
	gate                            Gate
	before, after, oldTests, noCode *report
}

// grade passes a change with its proof, or refuses one that passes only by what it did to the tests.
func (p *Prover) grade(e evidence, change Change) Verdict {
	if change.Candidate.OnOwnersWord() {
		return passed
	}
	m := change.memory
	var batch [2]Checkout
	if b := change.batch; b != nil {
		batch = [2]Checkout{b.parent, b.end}
	}
	if m.verdict == nil || m.steps != len(e.Steps) || m.batch != batch || m.verdict.Kind == Wants && m.seq != e.Seq {
		m.verdict, m.seq, m.steps, m.batch = new(p.newGrader(e, change).grade()), e.Seq, len(e.Steps), batch
	}
	return *m.verdict
}

func (p *Prover) newGrader(e evidence, change Change) *grader {
	return &grader{Prover: p, evidence: e, change: change, Sides: change.Sides, blamed: map[string]bool{}}
}

func (g *grader) waiting() Verdict { return Verdict{Kind: Wants, Runs: g.wanted} }

func (g *grader) grade() Verdict {
	gates := g.gather()
	if len(g.wanted) > 0 {
		return g.waiting()
	}
	if !g.newTestsRan(gates) {
		return inconclusive
	}
	for _, runs := range gates {
		deferred, earlier := g.change.defers(runs.gate), len(g.findings)
		if deferred && !unremarkable(runs) {
			return inconclusive
		}
		g.examine(runs)
		if len(g.findings) > earlier && !deferred && g.mayBeAnothers(runs) {
			g.change.memory.onParent[runs.gate.Key] = true
			return g.newGrader(g.evidence, g.change).grade()
		}
	}
	if verdict := g.refusal(); verdict.Kind == Refused {
		return verdict
	}
	g.examineUnnamedTests(gates)
	g.examineMutants(gates)
	if len(g.wanted) > 0 {
		return g.waiting()
	}
	g.examineFlakiness()
	proof := g.weigh(gates)
	return Verdict{Kind: Passed, Proof: &proof}
}

// gather finds the runs of the task's own gate and of the checks. All are compared before and after, which costs a
// check nothing. Each of the two extra runs is made for one gate only. A batch spares its checks the run without the
// code, which shows that a change is needed, and not that of the old tests, which finds what a change has weakened.
func (g *grader) gather() (gates []*fourRuns) {
	for _, gate := range g.change.graded {
		runs := &fourRuns{gate: gate, after: g.after(gate), before: g.before(gate)}
		switch {
		case !g.changesTests():
			runs.noCode = runs.before
		case !g.changesCode():
			runs.noCode, runs.oldTests = runs.after, runs.before
		}
		gates = append(gates, runs)
	}
	if len(g.wanted) > 0 && len(gates) > 1 {
		return gates // Which gate is best depends on their results.
	}
	if variant, runs := g.variant(journal.OldTests), g.best(gates, g.coversOldTests); variant != nil && runs != nil {
		runs.oldTests = g.fetch(runs.gate, variant.On, variant.Purpose)
	}
	alone := slices.DeleteFunc(slices.Clone(gates), func(runs *fourRuns) bool { return g.change.defers(runs.gate) })
	if variant, runs := g.variant(journal.NoCode), g.best(alone, g.coversNewTests); variant != nil && runs != nil {
		runs.noCode = g.fetch(runs.gate, variant.On, variant.Purpose)
	}
	return gates
}

// fetch returns the report of a run, or nil after asking for it. A recorded run whose results are gone is made again.
func (g *grader) fetch(gate Gate, on Checkout, purpose journal.Purpose) *report {
	wanted := Run{Gate: gate, On: on, Task: g.change.Task.ID, Purpose: purpose}
	r := g.read(g.result(wanted))
	if r == nil {
		g.wanted = append(g.wanted, wanted)
	} else if purpose != "" && on != g.change.checkout() && !slices.Contains(g.used, r.run.ID) {
		g.used = append(g.used, r.run.ID)
	}
	return r
}

func (g *grader) read(run *state.GateRun) *report {
	if run == nil {
		return nil
	}
	reports := g.change.memory.reports
	if _, known := reports[run]; !known {
		r, whole := g.load(run)
		if !whole && run.Seq <= g.since {
			r = nil
		}
		reports[run] = r
	}
	return reports[run]
}

// recorded returns the report of any run that there is of a gate on a tree, however old, and asks for none.
func (g *grader) recorded(gate Gate, on Checkout) *report {
	return g.read(g.GateRun(Run{Gate: gate, On: on}.ID()))
}

func (g *grader) after(gate Gate) *report {
	if g.change.defers(gate) {
		return g.fetch(gate, g.change.batch.end, "")
	}
	return g.fetch(gate, g.change.checkout(), "")
}

// before is best taken on the parent, which differs from the commit by this work alone. For a check, or a gate that
// other tasks have landed on, that run is there anyway. A task's own was tried on its base while its session ran.
func (g *grader) before(gate Gate) *report {
	parent := g.change.Parent
	if g.change.defers(gate) {
		parent = g.change.batch.parent
	}
	if gate.Kind == plan.Reality {
		r := cmp.Or(g.recorded(gate, parent), g.recorded(gate, g.Base))
		if r != nil {
			g.used = append(g.used, r.run.ID)
		}
		return r
	}
	shared := gate.Owner == "" || len(g.LandingsOn(gate.Key)) > 0
	if shared || g.change.memory.onParent[gate.Key] || g.recorded(gate, parent) != nil {
		return g.fetch(gate, parent, journal.Before)
	}
	return g.fetch(gate, g.Base, journal.Before)
}

// mayBeAnothers reports whether tests that a gate has lost since its run before the work could have been lost to a
// task that landed in between.
func (g *grader) mayBeAnothers(runs *fourRuns) bool {
	lost := func(test results.Test) bool {
		untouched := g.fate(test) == sides.Unseen || g.fate(test) == sides.Untouched
		return untouched && ran(test) && !isSuite(test) && runs.after.status[test.ID()] != results.Passed
	}
	if runs.gate.Kind == plan.Reality || runs.before.run.Tree == g.change.Parent.Tree || !runs.before.has(lost) {
		return false
	}
	return slices.ContainsFunc(g.landedSinceBase(), func(other *state.Task) bool {
		holdsTests := func(file string) bool { return sides.HoldsTests(file, g.plan.Tests) }
		return other.Work == nil || slices.ContainsFunc(other.Work.Changed, holdsTests)
	})
}

// landedSinceBase lists the tasks that have landed since the work's base. One with no Work stands for an adopted tip.
func (g *grader) landedSinceBase() (tasks []*state.Task) {
	for _, step := range slices.Backward(g.Steps) {
		if step.Commit == g.Base.Commit {
			break
		}
		tasks = append(tasks, g.Task(step.Task))
	}
	return tasks
}

// best picks the gate for an extra run: the one that runs the tests in question, and otherwise the task's own.
func (g *grader) best(gates []*fourRuns, covers func(*fourRuns) bool) (best *fourRuns) {
	highest := -1
	for _, runs := range gates {
		if runs.gate.Kind == plan.Reality {
			continue
		}
		score := 0
		for _, merit := range []struct {
			holds  bool
			points int
		}{
			{runs.before.has(isRed), 16},
			{len(gates) > 1 && covers(runs), 8},
			{runs.gate.Owner != "", 6},
			{runs.after.has(ran), 4},
			{runs.before.exits(journal.Fail), 2},
			{strings.Contains(runs.gate.Run, "test"), 1},
		} {
			if merit.holds {
				score += merit.points
			}
		}
		if score > highest {
			best, highest = runs, score
		}
	}
	return best
}

func (g *grader) coversOldTests(runs *fourRuns) bool { return runs.before.has(g.isInChangedFile) }

func (g *grader) coversNewTests(runs *fourRuns) bool {
	return runs.after.has(func(test results.Test) bool { return g.isInChangedFile(test) && g.fate(test) != sides.Untouched })
}

func (g *grader) isInChangedFile(test results.Test) bool {
	return g.fate(test) != sides.Unseen || slices.Contains(g.split.TestFiles(), test.Suite)
}

func (g *grader) doubt(kind journal.DoubtKind, tests []results.Test, format string, args ...any) {
	doubt := journal.Doubt{Kind: kind, Detail: text.Clip(fmt.Sprintf(format, args...), 500)}
	if !slices.ContainsFunc(g.findings, func(f finding) bool { return f.Doubt == doubt }) {
		g.findings = append(g.findings, finding{Doubt: doubt, tests: tests})
	}
	for _, test := range tests {
		g.blamed[test.Name] = true
	}
}

func (g *grader) refuse(kind journal.DoubtKind, tests []results.Test, format string, args ...any) {
	earlier := len(g.findings)
	g.doubt(kind, tests, format, args...)
	if len(g.findings) > earlier {
		g.findings[earlier].refuses = !g.change.Task.ChangesTests
	}
}

func (g *grader) refusal() Verdict {
	var reasons []string
	var tests []results.Test
	for _, f := range g.findings {
		if f.refuses {
			reasons, tests = append(reasons, f.Detail), append(tests, f.tests...)
		}
	}
	if len(reasons) == 0 {
		return passed
	}
	verdict := refused(journal.Weakened, "its gates pass, but "+strings.Join(reasons, "; "), outputOf(tests))
	verdict.Setback.ByTest = verdict.Setback.Output != ""
	return verdict
}

// examineFlakiness looks at every pass that the commit cites.
func (g *grader) examineFlakiness() {
	for _, gate := range g.change.gates {
		run := g.GateRun(Run{Gate: gate, On: g.change.checkout()}.ID())
		if flakyInItsBatch(run) {
			continue
		}
		if run.Tests != nil && len(run.Tests.Flaky) > 0 {
			g.doubt(journal.FlakyPass, nil, "%s passed only on a retry", text.List(run.Tests.Flaky, namesInALine))
		} else if run.Flaky {
			g.doubt(journal.FlakyPass, nil, "`%s` is flaky: it passed only on a retry", shortName(gate))
		}
	}
}

// examineMutants doubts the hunks that every gate passes without. One that does not build alone fails a gate too.
func (g *grader) examineMutants(gates []*fourRuns) {
	first := g.best(gates, g.coversNewTests)
	if first == nil {
		return
	}
	judges := []Gate{first.gate}
	for _, runs := range gates {
		if runs != first && runs.gate.Kind != plan.Reality && (runs.after.has(ran) || runs.gate.Owner != "") {
			judges = append(judges, runs.gate)
		}
	}
	var survivors []string
	for _, variant := range g.Variants {
		misses := func(gate Gate) bool { return !g.fetch(gate, variant.On, variant.Purpose).exits(journal.Pass) }
		if variant.Purpose == journal.Mutant && !slices.ContainsFunc(judges, misses) {
			survivors = append(survivors, variant.Where)
		}
	}
	if len(survivors) > 0 {
		g.doubt(journal.UntestedHunk, nil, "every gate passes without the change at %s", text.List(survivors, maxMutants))
	}
}

func shortName(gate Gate) string { return text.Clip(text.Line(gate.Name()), 80) }
