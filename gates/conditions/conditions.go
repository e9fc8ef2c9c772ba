// Package conditions judges a task's conditions of done, and reads the reports in which sessions answer them. It is pure.
package conditions

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pawl-run/pawl/shared/glob"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
)

// The statuses of an answer.
const (
	Satisfied     = "satisfied"
	NotSatisfied  = "not-satisfied"
	NotApplicable = "not-applicable"
)

// BuiltIn are the conditions that pawl checks itself, for every task.
var BuiltIn = [3]plan.Condition{
	{ID: "C1", Statement: "pawl ran the task's gates on the tree that lands, and they passed (or the owner gave a reason)"},
	{ID: "C2", Statement: "a log entry names the task, and was written after it started"},
	{ID: "C3", Statement: "every literal path that the task lists exists, unless the task deleted it"},
}

// Standard are the conditions that a new plan starts with.
func Standard() []*plan.Condition {
	return []*plan.Condition{
		{ID: "C4", Statement: "The docs that this change affects are updated with it. Name them, or say why there are none."},
		{ID: "C5", Statement: "Each number in the log or a report says where it comes from, or was worked out again."},
		{ID: "C6", Statement: "What was learned or decided is on record. Give the ids, or say that there was nothing."},
		{ID: "C7", Statement: "You read the changed files in full and judge them right. Say what you looked for, and what the gate cannot see."},
	}
}

// Checked returns the answers to the built-in conditions, given what shows each of them.
func Checked(evidence [3]string) (answers []journal.Answer) {
	for i, condition := range BuiltIn {
		answers = append(answers, journal.Answer{ID: condition.ID, Statement: condition.Statement, Status: Satisfied, Evidence: evidence[i], By: journal.Pawl})
	}
	return answers
}

// Checklist returns how each condition of a done task was settled.
func Checklist(done *state.Task) []journal.Answer {
	var proved []string
	for _, run := range done.Proof {
		proved = append(proved, "`"+text.Clip(run.Gate.Name(), 80)+"` passed")
	}
	logged := "pawl wrote the log entry, from the session's report and diff"
	if done.Work.Hand != nil {
		logged = "a person wrote one"
	}
	if done.Work.OnOwnersWord() {
		proved = append(proved, "the owner's word: "+done.Work.Hand.Word)
	}
	return append(Checked([3]string{text.List(proved, 0), logged, NoneMissing}), done.Work.Answers...)
}

// shortestAnswer keeps out "yes" and "done".
const shortestAnswer = 10

// Settle matches answers to conditions. It returns those that it accepts, and a sentence for each condition that is left open.
func Settle(conditions []*plan.Condition, given []journal.Answer, by journal.Actor) (accepted []journal.Answer, open []string) {
	for _, condition := range conditions {
		i := slices.IndexFunc(given, func(a journal.Answer) bool { return strings.EqualFold(a.ID, condition.ID) })
		var fault string
		switch {
		case i < 0:
			fault = "is not answered"
		case given[i].Status != Satisfied && given[i].Status != NotApplicable:
			fault = fmt.Sprintf("is reported as %q", given[i].Status)
		case utf8.RuneCountInString(strings.TrimSpace(given[i].Evidence)) < shortestAnswer:
			fault = fmt.Sprintf("has an answer of under %d characters, which cannot say what was checked", shortestAnswer)
		case namesNothing(given[i].Evidence):
			fault = "has an answer that names nothing checkable; say which files, commands or cases you looked at, and for what"
		default:
			accepted = append(accepted, journal.Answer{
				ID: condition.ID, Statement: condition.Statement, Status: given[i].Status, Evidence: strings.TrimSpace(given[i].Evidence), By: by,
			})
			continue
		}
		open = append(open, fmt.Sprintf("%s %s (%s)", condition.ID, fault, text.Clip(text.Line(condition.Statement), 160)))
	}
	return accepted, open
}

// ParseAnswers reads answers of the form "C4: what was checked". Each must name one of the conditions, once.
func ParseAnswers(conditions []*plan.Condition, flags []string) (answers []journal.Answer, err error) {
	for _, flag := range flags {
		id, evidence, found := strings.Cut(flag, ":")
		id = strings.TrimSpace(id)
		switch {
		case !found:
			return nil, fmt.Errorf(`the answer %q names no condition; write --answer "C4: what was checked"`, text.Clip(flag, 60))
		case plan.IsBuiltIn(id):
			return nil, fmt.Errorf("%s is checked by pawl, and takes no answer", id)
		case !slices.ContainsFunc(conditions, func(c *plan.Condition) bool { return strings.EqualFold(c.ID, id) }):
			return nil, fmt.Errorf("the task has no condition %q; `pawl task check` lists its conditions", text.Clip(id, 60))
		case slices.ContainsFunc(answers, func(a journal.Answer) bool { return strings.EqualFold(a.ID, id) }):
			return nil, fmt.Errorf("%s is answered twice; give one answer", id)
		}
		answers = append(answers, journal.Answer{ID: id, Status: Satisfied, Evidence: evidence})
	}
	return answers, nil
}

// PathsToFind lists the literal paths of a task that C3 must look for. What the work touched is either there or
// deleted by it. Common files, and the files of a task that may change nothing, are permissions and not promises.
// Of the parts of a task, only the last answers for its paths.
func PathsToFind(p *plan.Plan, task *plan.Task, changed []string) (paths []string) {
	if task.Is(plan.Part) && !task.Added.Last {
		return nil
	}
	for _, path := range task.Files {
		touched := slices.ContainsFunc(changed, func(file string) bool { return glob.Match(path, file) })
		if glob.IsLiteral(path) && !touched && !p.IsCommon(path) && !task.AllowEmpty {
			paths = append(paths, path)
		}
	}
	return paths
}

// Missing is the sentence for paths that C3 did not find.
func Missing(paths []string) string {
	return fmt.Sprintf("C3 does not hold: the task lists %s, which is not there (create it, or list a glob if it is optional)", text.List(paths, 12))
}

// NoneMissing is the evidence for the condition that a task's files exist.
const NoneMissing = "no file that the task lists is missing"
