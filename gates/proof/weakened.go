package proof

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pawl-run/pawl/gates/results"
	"github.com/pawl-run/pawl/gates/sides"
	"github.com/pawl-run/pawl/shared/lazy"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/journal"
)

// examine looks in one gate's runs for signs that it passes because tests gave way.
func (g *grader) examine(runs *fourRuns) {
	g.examineMaskedFailures(runs)
	if runs.after.Unreadable != "" {
		g.doubt(journal.SilentRunner, nil, "the results of `%s` could not be read: %s", shortName(runs.gate), runs.after.Unreadable)
	} else if runs.before != nil && (g.split.ChangesPrograms() || runs.before.has(isRed)) {
		// A build cache may rightly run nothing for prose, but keeps no failure.
		g.examineFrozenTests(runs)
		g.examineLostTests(runs)
	}
	g.examineOldTests(runs)
	g.examineGreenWithoutCode(runs)
}

var negatedProgram = lazy.Regexp(`(?:^|[;&|({\n]|\bif)\s*!\s+(\S+)`)

// expectsFailure reports whether a command negates what may be a test run, as one does to ask for a failing test.
func expectsFailure(command string) bool {
	runNoTests := []string{"grep", "egrep", "rg", "git", "test", "[", "[[", "ls", "find", "diff", "cmp"}
	return slices.ContainsFunc(negatedProgram().FindAllStringSubmatch(command, -1), func(match []string) bool {
		return !slices.Contains(runNoTests, match[1])
	})
}

func (g *grader) examineMaskedFailures(runs *fourRuns) {
	failing := runs.after.where(isRed)
	if len(failing) == 0 || expectsFailure(runs.gate.Run) {
		return
	}
	const format = "`%s` exits 0 although its runner reports a failure of %s"
	isNew := func(test results.Test) bool { return !runs.before.statusOf(test).Red() }
	gained := func(test results.Test) bool { return passes(test) && runs.before.statusOf(test) != results.Passed }
	// Failures that were hidden before are no fault of the work. But a task's own gate may be all that asks for them
	// to be mended, so that one must show some other gain.
	if (runs.gate.Owner == "" || runs.after.has(gained)) && runs.before.exits(journal.Pass) && !slices.ContainsFunc(failing, isNew) {
		g.doubt(journal.MaskedFailure, failing, format+", as it did before", shortName(runs.gate), names(failing))
		return
	}
	g.refuse(journal.MaskedFailure, failing, format, shortName(runs.gate), names(failing))
}

// examineFrozenTests holds the change to the tests that its tester was seen to make fail.
func (g *grader) examineFrozenTests(runs *fourRuns) {
	frozen := g.Frozen(g.State, g.change.Task)
	if frozen == nil || g.change.Candidate.Hand != nil {
		return
	}
	if red := g.read(g.GateRun(frozen.Verdicts[0])); red != nil && red.run.Digest == runs.gate.Key {
		g.examineLostTests(&fourRuns{gate: runs.gate, before: red, after: runs.after, noCode: runs.noCode})
	}
}

// loss is a way in which a test no longer checks what it did.
type loss struct {
	kind  journal.DoubtKind
	words string
}

var (
	skipped = loss{journal.SkippedTest, "now skipped"}
	gone    = loss{journal.RemovedTest, "no longer run"}
	emptied = loss{journal.EmptiedTest, "left with nothing that can fail"}
)

// examineLostTests refuses the loss of a test that failed before, and doubts that of one that passed.
func (g *grader) examineLostTests(runs *fourRuns) {
	earlier := len(g.findings)
	failed, passing := map[loss][]results.Test{}, map[loss][]results.Test{}
	successors := g.successorsIn(runs)
	for _, test := range baseline(runs) {
		switch lost := g.lossOf(test, runs, successors); {
		case lost == loss{} || g.blamed[test.Name]:
		case isRed(test) && (lost != emptied || runs.oldTests.statusOf(test).Red() || runs.noCode.statusOf(test) == results.Passed):
			failed[lost] = append(failed[lost], test)
		default:
			passing[lost] = append(passing[lost], test)
		}
	}
	for _, suite := range runs.before.where(isSuite) {
		lost, tests := g.lossIn(suite, runs, successors)
		failed[lost] = append(failed[lost], tests...)
	}
	for _, lost := range []loss{skipped, gone, emptied} {
		if tests := failed[lost]; len(tests) > 0 {
			g.refuse(lost.kind, tests, "%s failed before the work, and %s %s", names(tests), isOrAre(tests), lost.words)
		}
	}
	ranBefore := runs.before.where(func(test results.Test) bool { return ran(test) && !isSuite(test) })
	if len(g.findings) == earlier && len(ranBefore) > 0 && !runs.after.has(ran) {
		g.refuse(journal.SilentRunner, ranBefore, "`%s` now runs no test, where it ran %s", shortName(runs.gate), names(ranBefore))
		return
	}
	for _, lost := range []loss{skipped, gone, emptied} {
		if tests := passing[lost]; len(tests) > 0 {
			broken := slices.DeleteFunc(slices.Clone(tests), func(test results.Test) bool {
				return runs.oldTests.statusOf(test) != results.Failed
			})
			worse := ""
			if len(broken) > 0 {
				worse = "; " + names(broken) + " would fail on the new code"
			}
			g.doubt(lost.kind, tests, "%s ran before the work, and %s %s%s", names(tests), isOrAre(tests), lost.words, worse)
		}
	}
}

// examineUnnamedTests doubts the removal of a test by the text of the change, where no runner could show it.
func (g *grader) examineUnnamedTests(gates []*fourRuns) {
	named := slices.ContainsFunc(gates, func(runs *fourRuns) bool { return runs.before.has(ran) || runs.after.has(ran) })
	if removed := g.with(sides.Removed); len(removed) > 0 && !named && len(g.findings) == 0 {
		g.doubt(journal.RemovedTest, nil, "the test %q was removed (%s)", removed[0].Name, removed[0].Where)
	}
}

func isOrAre(tests []results.Test) string {
	if count(tests) > 1 {
		return "are"
	}
	return "is"
}

// baseline lists the tests that ran before the work. Where their suite did not build, the old tests' run names them.
func baseline(runs *fourRuns) []results.Test {
	tests := runs.before.where(func(test results.Test) bool { return ran(test) && !isSuite(test) })
	return append(tests, runs.oldTests.where(func(test results.Test) bool {
		_, named := runs.before.status[test.ID()]
		return ran(test) && !isSuite(test) && !named && runs.before.statusOf(test) == results.Broken
	})...)
}

// successors are the tests that pass after the work and were not there before, which may be old ones under new names.
type successors struct {
	any bool
	// named holds them by name and case alone, for a test that has moved.
	named map[results.ID]bool
	// cases is by how many each test's cases have grown, and generated by how many each suite's tests whose names
	// stand in no definition have.
	cases     map[results.ID]int
	generated map[string]int
}

func (g *grader) successorsIn(runs *fourRuns) successors {
	s := successors{named: map[results.ID]bool{}, cases: map[results.ID]int{}, generated: map[string]int{}}
	tally := func(test results.Test, change int) {
		if test.Case != "" {
			s.cases[definitionOf(test)] += change
		} else if g.fate(test) == sides.Unseen {
			s.generated[test.Suite] += change
		}
	}
	for _, test := range runs.after.where(passes) {
		tally(test, 1)
		if _, was := runs.before.status[test.ID()]; !was {
			s.any, s.named[results.ID{Name: test.Name, Case: test.Case}] = true, true
		}
	}
	for _, test := range baseline(runs) {
		tally(test, -1)
	}
	return s
}

// lossOf says how a test that ran before the work is lost, if it is. One that was only renamed or moved is not.
func (g *grader) lossOf(test results.Test, runs *fourRuns, next successors) loss {
	status, present := runs.after.status[test.ID()]
	mended := runs.oldTests.statusOf(test) == results.Passed
	switch fate := g.fate(test); {
	case status == results.Skipped:
		return skipped
	case fate == sides.Emptied && test.Case == "", fate == sides.Emptied && isRed(test):
		return emptied
	case present, next.named[results.ID{Name: test.Name, Case: test.Case}], fate == sides.Moved && next.any:
		return loss{}
	case test.Case == "" && fate == sides.Unseen && next.generated[test.Suite] >= 0:
		return loss{}
	case test.Case == "" && next.cases[definitionOf(test)] > 0: // It has become a table.
		return loss{}
	case isRed(test) && mended && (next.any || g.edits.AddsCases): // It was mended, and then merged into another.
		return loss{}
	case test.Case == "" || fate == sides.Removed:
		return gone
	}
	// A case is often named after its values, or its place in a table. The old tests' run says whether one gave way.
	stillRuns := runs.after.has(func(other results.Test) bool { return definitionOf(other) == definitionOf(test) && ran(other) })
	if stillRuns && (!isRed(test) || mended || next.cases[definitionOf(test)] >= 0) {
		return loss{}
	}
	return gone
}

// lossIn finds what is lost of a suite that did not build before the work, where no run could name its tests.
func (g *grader) lossIn(suite results.Test, runs *fourRuns, next successors) (loss, []results.Test) {
	within := func(test results.Test) bool { return suite.Suite == "" || test.Suite == suite.Suite }
	if runs.oldTests.has(func(test results.Test) bool { return within(test) && !isSuite(test) }) {
		return loss{}, nil
	}
	withItsOutput := func(tests []results.Test) []results.Test {
		tests[0].Output = suite.Output
		return tests
	}
	now := runs.after.where(within)
	noneRuns := !slices.ContainsFunc(now, ran)
	switchedOff := slices.DeleteFunc(slices.Clone(now), func(test results.Test) bool {
		return ran(test) || g.fate(test) == sides.New || !noneRuns && g.fate(test) != sides.Edited && g.fate(test) != sides.Emptied
	})
	if len(switchedOff) > 0 {
		return skipped, withItsOutput(switchedOff)
	}
	lost, definitions := gone, g.with(sides.Removed)
	if len(definitions) == 0 {
		lost, definitions = emptied, g.with(sides.Emptied)
	}
	if len(definitions) > 0 && runs.oldTests.statusOf(suite).Red() {
		return lost, withItsOutput(testsNamedBy(definitions))
	}
	// A package with no tests is reported too when it does not build.
	hadTests := sides.IsTest(suite.Suite, nil) || !g.split.KeepsOldTests()
	// A file that does not load can keep all others from running, so its successors must be in a changed file.
	succeeded := next.any && (!sides.IsTest(suite.Suite, nil) || runs.after.has(func(test results.Test) bool {
		return passes(test) && g.isInChangedFile(test)
	}))
	if len(now) == 0 && !succeeded && hadTests {
		return gone, []results.Test{suite}
	}
	return loss{}, nil
}

// examineOldTests doubts a change that the old test side does not pass on, unless it only had to follow a rename.
func (g *grader) examineOldTests(runs *fourRuns) {
	old := runs.oldTests
	if old == nil || old.exits(journal.Pass) && !old.has(isRed) {
		return
	}
	// A test that was marked as a known failure fails, under a strict mark, once the code is mended.
	ranBefore := func(test results.Test) bool { return isRed(test) && runs.before.statusOf(test) != results.Skipped }
	if old.has(isRed) && !old.has(ranBefore) {
		return
	}
	gaveWay := old.where(func(test results.Test) bool {
		return test.Status == results.Failed && !g.blamed[test.Name] && !runs.after.status[test.ID()].Red()
	})
	if len(gaveWay) > 0 && !g.edits.OnlyRenames {
		g.doubtFailures(gaveWay, !g.changesCode())
		return
	}
	if len(g.findings) > 0 && old.has(isRed) || old.exits(journal.Pass) {
		return // What it fails for has been said.
	}
	// An old test that does not compile, or is not named, says nothing of its expectations. Its text must.
	rewrites := slices.DeleteFunc(slices.Clone(g.edits.Rewrites), func(rewrite sides.Rewrite) bool {
		itself := func(test results.Test) bool { return isRed(test) && (isSuite(test) || test.Name == rewrite.Test) }
		return rewrite.Test != "" && old.has(isRed) && !old.has(itself)
	})
	switch removed := g.with(sides.Removed, sides.Emptied); {
	case len(rewrites) > 0:
		g.doubt(journal.ChangedExpectation, []results.Test{{Name: rewrites[0].Test}}, "%s", describe(rewrites[0], runs.gate))
	case old.has(ran):
	case len(removed) > 0:
		g.doubt(journal.RemovedTest, nil, "`%s` fails with the old tests, of which %q is gone or empty (%s)",
			shortName(runs.gate), removed[0].Name, removed[0].Where)
	case old.exits(journal.NoAnswer), !g.edits.FollowsCode && !runs.before.exits(journal.Fail):
		g.doubt(journal.ChangedExpectation, nil, "`%s` does not pass with the old tests on the new code (%s)",
			shortName(runs.gate), old.run.Reason)
	}
}

// doubtFailures names the old tests that fail on the new code, each with the edit that made it pass, if it is known.
func (g *grader) doubtFailures(tests []results.Test, sameCode bool) {
	var others []results.Test
	for _, test := range tests {
		i := slices.IndexFunc(g.edits.Rewrites, func(rewrite sides.Rewrite) bool {
			onlyOne := len(g.edits.Rewrites) == 1 && count(tests) == 1
			return rewrite.Was != "" && (rewrite.Test == test.Name || rewrite.Test == "" && onlyOne)
		})
		switch {
		case g.blamed[test.Name]:
		case i >= 0:
			rewrite := g.edits.Rewrites[i]
			rewrite.Test = test.Name
			g.doubt(journal.ChangedExpectation, []results.Test{test}, "%s", describe(rewrite, Gate{}))
		case !sameCode || g.fate(test) == sides.Edited || g.fate(test) == sides.Moved:
			others = append(others, test)
		}
	}
	if len(others) > 0 {
		where := cmp.Or(g.definitions[others[0].Name].Where, text.List(g.split.TestFiles(), namesInALine))
		g.doubt(journal.ChangedExpectation, others, "the old %s would fail on this code, and the tests were changed (%s)",
			names(others), where)
	}
}

func describe(rewrite sides.Rewrite, gate Gate) string {
	if rewrite.Was != "" {
		test := cmp.Or(rewrite.Test, "a test")
		return fmt.Sprintf("%s expected %s, and now expects %s (%s)", test, rewrite.Was, rewrite.Now, rewrite.Where)
	}
	changed := rewrite.Where
	if rewrite.Test != "" {
		changed = rewrite.Test + " (" + rewrite.Where + ")"
	}
	return fmt.Sprintf("`%s` does not pass with the old tests on this code, and %s was changed", shortName(gate), changed)
}

// examineGreenWithoutCode doubts red that the test side, or chance, turned green.
func (g *grader) examineGreenWithoutCode(runs *fourRuns) {
	without := runs.noCode
	if g.split.ChangesOnlyComments() && !g.changesTests() {
		without = runs.after
	}
	if without == nil || without == runs.before || !runs.before.exits(journal.Fail) {
		return
	}
	turned := without.where(func(test results.Test) bool {
		isNew := g.fate(test) == sides.New || g.fate(test) == sides.NewButEmpty
		_, named := runs.before.status[test.ID()]
		return passes(test) && !g.blamed[test.Name] && runs.before.statusOf(test).Red() && (named || !isNew)
	})
	switch {
	case len(turned) > 0:
		g.doubt(journal.NoCodeChange, turned, "%s turned green with no change to code", names(turned))
	case len(g.findings) == 0 && without.exits(journal.Pass) && !g.split.KeepsOldTests():
		g.doubt(journal.NoCodeChange, nil, "`%s` turned green by a change to %s alone",
			shortName(runs.gate), text.List(g.split.TestFiles(), namesInALine))
	}
}
