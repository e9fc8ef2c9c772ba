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
)

// maxDoubts bounds what the journal keeps.
const maxDoubts = 10

// weigh gives the grade of a change that is not refused.
func (g *grader) weigh(gates []*fourRuns) journal.Proof {
	var shown *fourRuns
	var witnesses, passing []results.Test
	for _, runs := range gates {
		passing = append(passing, runs.after.where(passes)...)
		if tests, needed := g.needed(runs); needed && (shown == nil || len(witnesses) == 0 && len(tests) > 0) {
			shown, witnesses = runs, tests
		}
	}
	proof := journal.Proof{Doubts: []journal.Doubt{}, Runs: g.used}
	for _, f := range g.findings {
		proof.Doubts = append(proof.Doubts, f.Doubt)
	}
	proof.Doubts = append(append(proof.Doubts, g.change.Doubts...), g.patterns...)
	failing, others := count(witnesses), count(passing)-count(witnesses)
	switch {
	case len(proof.Doubts) > 0:
		proof.Grade, proof.Summary = plan.Doubtful, proof.Doubts[0].Detail
		if more := len(proof.Doubts) - 1; more > 0 {
			proof.Summary += "; and " + text.Count(more, "more doubt")
		}
		proof.Doubts = proof.Doubts[:min(len(proof.Doubts), maxDoubts)]
	case shown != nil && failing > 0:
		proof.Grade, proof.Without = plan.Proved, shown.noCode.run.ID
		proof.Summary = counted(failing, "test fails", "tests fail") + " without it"
		if others > 0 {
			proof.Summary += "; " + counted(others, "other still passes", "others still pass")
		}
	case shown != nil:
		proof.Grade, proof.Without = plan.Proved, shown.noCode.run.ID
		proof.Summary = "`" + shortName(shown.gate) + "` fails without it"
		if others > 0 {
			proof.Summary += "; " + counted(others, "test still passes", "tests still pass")
		}
	case g.change.Candidate.ByPawl():
		proof.Grade, proof.Summary = plan.Green, "the base merged cleanly, and every gate passes on the result"
	case !g.changesTests() && !g.changesCode():
		proof.Grade, proof.Summary = plan.Green, "its gates pass on the branch as it is, so there is no change to try them without"
	case len(g.change.deferred) > 0 && g.changesTests() && g.changesCode():
		proof.Grade = plan.Green
		proof.Summary = fmt.Sprintf("the checks pass for its batch of %d, and were not tried without its code", len(g.change.batch.tasks))
		if others > 0 {
			proof.Summary += "; " + counted(others, "test passes", "tests pass")
		}
	case others > 0:
		proof.Grade, proof.Summary = plan.Green, "no test fails without it; "+counted(others, "still passes", "still pass")
	default:
		proof.Grade, proof.Summary = plan.Green, "its gates pass, but nothing was seen to fail without its code"
	}
	for _, runs := range gates {
		if flakyInItsBatch(runs.after.run) {
			proof.Summary += "; `" + shortName(runs.gate) + "` passed for its batch only on a retry"
		}
	}
	if len(g.split.Unsplit) > 0 {
		proof.Summary += "; " + text.List(g.split.Unsplit, namesInALine) + " could not be split, and counts as code"
	}
	return proof
}

func counted(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprint(n, " ", many)
}

// needed reports whether a gate fails without the code side, and names the tests that do, if it can.
// The exit code must say so. Results can only take that back.
func (g *grader) needed(runs *fourRuns) (witnesses []results.Test, _ bool) {
	without := runs.noCode
	if !without.exits(journal.Fail) {
		return nil, false
	}
	onBase := g.recorded(runs.gate, g.Base)
	mendedByOthers := g.passedSinceBase(runs, onBase)
	witnesses = runs.after.where(func(test results.Test) bool {
		return passes(test) && without.statusOf(test).Red() && !mendedByOthers[test.ID()]
	})
	switch {
	case len(witnesses) == 0 && without.has(isRed):
		// What failed is not known to pass now. A package that has no tests, and did not build, counts.
		return nil, len(runs.after.Runners) > 0 && !g.changesTests() && g.onlyBuildFailed(without)
	case len(witnesses) == 0 && onBase.exits(journal.Fail) && runs.before.exits(journal.Pass):
		return nil, false // Another task turned it green.
	}
	direct := slices.DeleteFunc(slices.Clone(witnesses), func(test results.Test) bool {
		return without.statusOf(test) == results.Broken && !runs.before.statusOf(test).Red()
	})
	if len(direct) > 0 || !g.changesTests() {
		return direct, true
	}
	return g.neededByNewTests(runs, witnesses)
}

// onlyBuildFailed reports whether all that is red is packages that do not compile, rather than test files.
func (g *grader) onlyBuildFailed(r *report) bool {
	return !r.has(func(test results.Test) bool {
		return isRed(test) && (!isSuite(test) || sides.IsTest(test.Suite, nil) || strings.Contains(test.Output, "_test.go"))
	})
}

// neededByNewTests decides where no test is known to have failed by what it checks: those that are named did not
// compile without the code. That proves work only if they check something new. A rename breaks them too.
func (g *grader) neededByNewTests(runs *fourRuns, broken []results.Test) ([]results.Test, bool) {
	having := func(fates ...sides.Fate) []results.Test {
		return slices.DeleteFunc(slices.Clone(broken), func(test results.Test) bool { return !slices.Contains(fates, g.fate(test)) })
	}
	var asserting, empty []results.Test
	if len(broken) > 0 {
		asserting, empty = having(sides.New), having(sides.NewButEmpty)
	} else if len(g.with(sides.New)) == 0 && !runs.after.has(ran) {
		empty = testsNamedBy(g.with(sides.NewButEmpty))
	}
	// Tests with generated names stand in no definition, and are new if the run before did not have them.
	generated := slices.DeleteFunc(having(sides.Unseen), func(test results.Test) bool {
		return runs.before.statusOf(test) != "" || len(g.with(sides.Moved, sides.Removed)) > 0
	})
	switch {
	case len(asserting)+len(generated) > 0:
		return append(asserting, generated...), true
	case g.edits.AddsCases:
		return having(sides.Edited), true
	case len(empty) > 0:
		g.doubt(journal.NoAssertion, empty, "%s needs the code only to compile or load, and nothing is asserted there",
			names(empty))
		return nil, false
	}
	return nil, len(broken) == 0 && !g.edits.OnlyRenames
}

// passedSinceBase holds the tests that were red on the work's base, and that other tasks' landings have made pass.
func (g *grader) passedSinceBase(runs *fourRuns, onBase *report) map[results.ID]bool {
	mended := map[results.ID]bool{}
	if g.Base.Tree == g.change.Parent.Tree || !onBase.has(isRed) {
		return mended
	}
	later := []*report{runs.before}
	for _, other := range g.landedSinceBase() {
		for _, run := range other.Proof {
			later = append(later, g.read(run))
		}
	}
	for _, r := range later {
		for _, test := range r.where(passes) {
			mended[test.ID()] = onBase.statusOf(test).Red()
		}
	}
	return mended
}

// Required is the lowest grade with which a task's work may land: the task's own, or else the flag's or the plan's.
func (p *Prover) Required(task *plan.Task) plan.Grade {
	return cmp.Or(task.Require, p.options.Require, p.plan.Require)
}

func (p *Prover) meetsRequirement(change Change, proof *journal.Proof) Verdict {
	required := p.Required(change.Task)
	if proof == nil || proof.Grade.Meets(required) {
		return passed
	}
	if change.batched && proof.Grade == plan.Green {
		return inconclusive
	}
	reason := fmt.Sprintf("its gates pass, but the work is %s and must be %s: %s", proof.Grade, required, proof.Summary)
	if proof.Grade == plan.Green && (change.Sides.changesTests() || change.Sides.changesCode()) {
		reason += "; add a test that fails without the change and passes with it"
	}
	var doubts []string
	for _, doubt := range proof.Doubts[min(1, len(proof.Doubts)):] {
		doubts = append(doubts, doubt.Detail)
	}
	if len(doubts) > 0 {
		reason += ": " + strings.Join(doubts, "; ")
	}
	return refused(journal.BelowGrade, reason, "")
}
