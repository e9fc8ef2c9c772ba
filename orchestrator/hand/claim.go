package hand

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pawl-run/pawl/gates/conditions"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
)

// Claim is a person's statement that a task is done.
type Claim struct {
	// Answers have the form "C4: what was checked".
	Answers []string
	// Manual says what was checked, and how, in place of the task's gate.
	Manual           string
	By               journal.Actor
	ConfirmedByOwner bool
}

const shortestWord = 20

// checkClaim makes the checks that need no git, and returns the accepted answers.
func checkClaim(p *project.Plan, task *plan.Task, claim Claim) ([]journal.Answer, error) {
	for _, err := range []error{p.RequirePerson(), p.RequireOpen(), p.RequireFree(task.ID), checkWord(p, task, claim)} {
		if err != nil {
			return nil, err
		}
	}
	if unmet := p.Unmet(task); len(unmet) > 0 {
		return nil, project.Refuse("task %s comes after %s; close or drop that first", task.ID, text.List(unmet, 10))
	}
	given, err := conditions.ParseAnswers(p.ConditionsOf(task), claim.Answers)
	if err != nil {
		return nil, project.Refusal(err.Error())
	}
	answers, open := conditions.Settle(p.ConditionsOf(task), given, claim.By)
	if claim.Manual != "" {
		// The owner's word stands for the conditions that they leave unanswered, and review says so.
		for _, condition := range p.ConditionsOf(task) {
			if !slices.ContainsFunc(answers, func(a journal.Answer) bool { return a.ID == condition.ID }) {
				answers = append(answers, journal.Answer{
					ID: condition.ID, Statement: condition.Statement, By: claim.By,
					Status: "unanswered", Evidence: "closed on the owner's word",
				})
			}
		}
		return answers, nil
	}
	if problem := unlogged(p, task); problem != "" {
		open = append([]string{"C2 does not hold: " + problem}, open...)
	}
	if len(open) > 0 {
		return nil, project.Refuse("task %s is not done:\n  %s\nAnswer a condition with --answer \"ID: what was checked\".",
			task.ID, strings.Join(open, "\n  "))
	}
	return answers, nil
}

func checkWord(p *project.Plan, task *plan.Task, claim Claim) error {
	switch {
	case claim.Manual == "" && task.NeedsPerson():
		return project.Refuse(`task %s has no gate (%s); close it with --manual "what was checked, and how" --by owner`,
			task.ID, text.Line(task.Manual))
	case claim.Manual == "" && p.GateOf(task) == nil && len(p.Checks) == 0:
		return project.Refuse("task %s has no proof; give it a check or a gate", task.ID)
	case claim.Manual == "":
		return nil
	case utf8.RuneCountInString(strings.TrimSpace(claim.Manual)) < shortestWord:
		return project.Refuse("--manual must say what was checked and how, in %d characters or more", shortestWord)
	case claim.By != journal.Owner:
		return project.Refuse("only the owner's word closes a task without a gate; if that is you, or they have agreed, pass --by owner")
	case !task.NeedsPerson() && !claim.ConfirmedByOwner:
		return project.Refuse("task %s has a gate, and closes without it only by "+
			"--manual … --by owner --confirmed-by-owner", task.ID)
	}
	return nil
}

// unlogged says why C2 does not hold, or is "".
func unlogged(p *project.Plan, task *plan.Task) string {
	if p.Store.Task(task.ID).Logged() {
		return ""
	}
	return fmt.Sprintf(`no log entry names the task since it started; `+
		`write one with pawl log %s --task %s --what "…" --next "…"`, p.ID, task.ID)
}
