package driver

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pawl-run/pawl/gates/conditions"
	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/journal"
)

// settle judges the conditions of done of a build whose gates have passed, and returns the answers that it accepts.
func (d *driver) settle(e *entry) ([]journal.Answer, *journal.Setback) {
	b := e.build
	// A person's answers were accepted when they were given.
	answers, open := b.candidate.Answers, []string(nil)
	if b.candidate.Hand == nil {
		report := cmp.Or(d.store.Task(e.task.ID).Author().Report, &journal.Report{})
		answers, open = conditions.Settle(d.plan.ConditionsOf(e.task), report.Answers, journal.Agent)
		if report.TooLarge || report.Unreadable != "" && len(open) > 0 {
			open = append([]string{"the acceptance report could not be read: " + report.Unreadable}, open...)
		}
	}
	if len(b.missing) > 0 {
		open = append(open, conditions.Missing(b.missing))
	}
	if len(open) > 0 {
		return nil, &journal.Setback{Kind: journal.Unanswered, Reason: "its gates pass, but " + strings.Join(open, "; ")}
	}
	return answers, nil
}

// logOf is the entry that the driver writes for a session's work.
func (d *driver) logOf(candidate *journal.Candidate) journal.Event {
	what := fmt.Sprintf("attempt %d passed its gates, and changed %s", candidate.Attempt, cmp.Or(text.List(candidate.Changed, 8), "nothing"))
	if report := d.store.Task(candidate.Task).Author().Report; report != nil && report.Summary != "" {
		what += "; it reports: " + report.Summary
	}
	return journal.Event{Type: journal.Logged, Task: candidate.Task, Log: &journal.Log{What: what, Refs: []string{git.Short(candidate.Commit)}}}
}
