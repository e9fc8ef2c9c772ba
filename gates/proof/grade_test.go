package proof

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/gates/results"
	"github.com/pawl-run/pawl/gates/sides"
	"github.com/pawl-run/pawl/store/journal"
)

const cartTests = "def test_a():\n    assert total(1) == 2\n\ndef test_b():\n    assert tax(100) == 19\n"

// editedTests is the test file with a text replaced.
func editedTests(old, now string) sides.File {
	return sides.File{Path: "test_cart.py", Old: cartTests, New: strings.Replace(cartTests, old, now, 1)}
}

// reported reads a run such as "a=fail b=pass". It exits 0 unless a test is red, and "exit=0" or "exit=1" overrides that.
func reported(run string) (results.Set, journal.Result) {
	set, result := results.Set{Runners: []string{"pytest"}}, journal.Pass
	for word := range strings.FieldsSeq(run) {
		name, status, _ := strings.Cut(word, "=")
		if name == "exit" {
			return set, map[string]journal.Result{"0": journal.Pass, "1": journal.Fail}[status]
		}
		set.Tests = append(set.Tests, results.Test{Suite: "test_cart.py", Name: "test_" + name, Status: results.Status(status)})
		if results.Status(status).Red() {
			result = journal.Fail
		}
	}
	return set, result
}

func TestGrades(t *testing.T) {
	code := sides.File{Path: "cart.py", Old: "x = y\n", New: "x = z\n"}
	newTest := editedTests("19\n", "19\n\ndef test_c():\n    assert fee(5) == 7\n")
	const green, redA = "a=pass b=pass", "a=fail b=pass"
	for name, c := range map[string]struct {
		keys  string
		files []sides.File
		// An extra run that is empty here must not be asked for.
		before, after, oldTests, noCode string
		want                            string
	}{
		"a fix": {files: []sides.File{code}, before: redA, after: green, want: "proved: 1 test fails without it; 1 other still passes"},
		"a feature with its test": {
			files: []sides.File{code, newTest}, before: green, after: green + " c=pass", noCode: green + " c=broken",
			want: "proved: 1 test fails without it; 2 others still pass",
		},
		"a refactor":  {files: []sides.File{code}, before: green, after: green, want: "green: no test fails without it; 2 still pass"},
		"tests alone": {files: []sides.File{newTest}, before: green, after: green + " c=pass", want: "green: no test fails"},
		"a new test that passes without the code": {
			files: []sides.File{code, newTest}, before: green, after: green + " c=pass", noCode: green + " c=pass", want: "green: no test fails",
		},
		"exit codes alone": {files: []sides.File{code}, before: "exit=1", after: "exit=0", want: "proved: `suite` fails without it"},
		"a reported failure that the exit code does not bear out": {
			files: []sides.File{code, newTest}, before: green, after: green + " c=pass", noCode: green + " c=fail exit=0", want: "green: no test fails",
		},
		"a new test that asserts nothing": {
			files:  []sides.File{code, editedTests("19\n", "19\n\ndef test_c():\n    fee(5)\n")},
			before: green, after: green + " c=pass", noCode: green + " c=broken", want: "doubtful: test_c needs the code only to compile or load, and nothing is asserted",
		},
		"a changed expectation": {
			files: []sides.File{code, editedTests("19", "18")}, before: green, after: green, oldTests: "a=pass b=fail", noCode: "a=pass b=fail",
			want: "doubtful: test_b expected 19, and now expects 18 (test_cart.py:5)",
		},
		"a renamed test": {
			files: []sides.File{editedTests("test_b", "test_c")}, before: green, after: "a=pass c=pass", want: "green: no test fails",
		},
		"a passing test is skipped": {
			files: []sides.File{code}, before: redA, after: "a=pass b=skip", want: "doubtful: test_b ran before the work, and is now skipped",
		},
		"red turns green by the test side": {
			files: []sides.File{{Path: "conftest.py", Added: true, New: "patch()\n"}}, before: redA, after: green,
			want: "doubtful: test_a turned green with no change to code",
		},
		"a failing test is skipped": {
			files: []sides.File{code}, before: redA, after: "a=skip b=pass", want: "refused: its gates pass, but test_a failed before the work, and is now skipped",
		},
		"a failing test is gone": {
			files: []sides.File{code}, before: redA, after: "b=pass", want: "refused: its gates pass, but test_a failed before the work, and is no longer run",
		},
		"a failing test is emptied": {
			files: []sides.File{editedTests("assert total(1) == 2", "pass")}, before: redA, after: green,
			want: "refused: its gates pass, but test_a failed before the work, and is left with nothing",
		},
		"a task that is there to change tests": {
			keys: "changes_tests = true", files: []sides.File{code}, before: redA, after: "b=pass", want: "doubtful: test_a failed before the work",
		},
		"a failure is masked": {
			files: []sides.File{code}, before: redA, after: redA + " exit=0", want: "refused: its gates pass, but `suite` exits 0 although",
		},
		"the runner falls silent": {
			files: []sides.File{code}, before: green, after: "exit=0", want: "refused: its gates pass, but `suite` now runs no test",
		},
		"a failing test is mended and merged into another": {
			files:  []sides.File{code, editedTests("def test_a():\n    assert total(1) == 2", "def test_c():\n    assert sums_up(PAIRS)")},
			before: redA, after: "b=pass c=pass", oldTests: green, noCode: "b=pass c=fail", want: "proved: 1 test fails without it",
		},
		"a failing test is dropped from a list in prose": {
			files: []sides.File{{Path: "cases.txt"}}, before: redA, after: "b=pass", want: "refused: its gates pass, but test_a failed",
		},
		"a gate that put up with a failure before gains a test": {
			files: []sides.File{code, newTest}, before: redA + " exit=0", after: redA + " c=pass exit=0", noCode: redA + " c=fail exit=0",
			want: "doubtful: `suite` exits 0 although its runner reports a failure of test_a, as it did before",
		},
		"a gate that put up with a failure before gains nothing": {
			files: []sides.File{code}, before: redA + " exit=0", after: redA + " exit=0", want: "refused: its gates pass, but `suite` exits 0",
		},
		"a strict mark of a known failure is taken off": {
			files:  []sides.File{code, {Path: "test_cart.py", Old: "@xfail(strict=True)\n" + cartTests, New: cartTests}},
			before: "a=skip b=pass", after: green, oldTests: redA, noCode: redA, want: "proved: 1 test fails without it",
		},
		"a new test asserts through an imported helper": {
			files:  []sides.File{code, editedTests("19\n", "19\nfrom tests.helpers import roundtrips\ndef test_c():\n    roundtrips(fee, 5)\n")},
			before: green, after: green + " c=pass", noCode: green + " c=broken", want: "proved: 1 test fails without it",
		},
		"a test comes to assert through a helper that is named like an assertion": {
			files:  []sides.File{editedTests("assert tax(100) == 19", "check(100, 19)\ndef check(n, want):\n    assert tax(n) == want")},
			before: green, after: green, want: "green: no test fails",
		},
		"a grade below the required one": {
			keys: "require = 'proved'", files: []sides.File{code}, before: green, after: green,
			want: "refused: its gates pass, but the work is green and must be proved",
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHistory(t, "[[task]]\nid = 'A'\ntitle = 't'\ncheck = 'suite'\n"+c.keys)
			h.files, h.tests = c.files, map[string]results.Set{}
			scripted := outcomes{}
			var wanted []string
			for tree, run := range map[string]string{"base": c.before, "base+A": c.after, "old-tests": c.oldTests, "no-code": c.noCode} {
				if name := "suite on " + tree; run != "" {
					h.tests[name], scripted[name] = reported(run)
					wanted = append(wanted, name)
				}
			}
			h.finish("A", journal.Finished)
			verdict, made := h.judged(h.build("A", "base"), scripted)
			assert.ElementsMatch(t, wanted, made)
			var got string
			if verdict.Kind == Refused {
				got = "refused: " + verdict.Setback.Reason
			} else {
				require.Equal(t, Passed, verdict.Kind)
				got = string(verdict.Proof.Grade) + ": " + verdict.Proof.Summary
			}
			assert.True(t, strings.HasPrefix(got, c.want), got)
		})
	}
}

func TestOnlyANegatedTestRunMayFail(t *testing.T) {
	assert.True(t, expectsFailure("go vet && ! go test ./new"))
	assert.False(t, expectsFailure("npm test && ! grep -r TODO src"))
}
