package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pawl-run/pawl/orchestrator/status"
	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
)

// Status is a table of all tasks, and then what needs the reader.
func Status(s status.Plan) string {
	var p page
	activity := "not running"
	if s.Running {
		activity = "running"
	}
	if s.Merged {
		activity += "; merged into " + s.MergedInto()
	}
	if s.Lifecycle != journal.Draft {
		activity += "; the plan is " + string(s.Lifecycle)
	}
	p.line("%s; %s\n", Headline(s), activity)
	rows := [][]string{{"TASK", "STATUS", "ATTEMPTS", "TOKENS", "COST", "TITLE", ""}}
	for _, t := range s.Tasks {
		row := []string{t.ID, string(t.Status), fmt.Sprint(t.Attempts), "", "", text.Clip(t.Title, 50), git.Short(t.Commit) + text.Clip(t.Reason, 100)}
		if t.AddedBy != "" {
			row[5] += " (added by " + string(t.AddedBy) + ")"
		}
		if t.Attempts > 0 {
			row[3], row[4] = Tokens(t.Spend), Cost(t.Spend)
		}
		rows = append(rows, row)
	}
	if slices.ContainsFunc(s.Tasks, func(t status.Task) bool { return t.Worker != "" }) {
		const column = 3
		rows[0] = slices.Insert(rows[0], column, "WORKER")
		for i, t := range s.Tasks {
			rows[i+1] = slices.Insert(rows[i+1], column, text.Clip(t.Worker, 40))
		}
	}
	p.table("", rows)
	p.proof(s.Grades(func(t status.Task) bool { return !t.Imported }))
	if s.LastRun != nil && s.LastRun.Stopped != "" {
		p.heading("The last run stopped: %s", s.LastRun.Stopped)
	}
	p.attention(s)
	p.spend(s)
	if !s.Running {
		p.next(s)
	}
	return p.String()
}

// Summary closes a run.
func Summary(s status.Plan) string {
	var p page
	p.heading("%s", Headline(s))
	var landed [][]string
	earlier := 0
	for _, t := range s.With(status.Done) {
		if t.Imported {
			continue
		}
		if !t.Recent {
			earlier++
			continue
		}
		landed = append(landed, []string{t.ID, git.Short(t.Commit), text.Clip(t.Title, 60), remarks(t)})
	}
	if len(landed) > 0 {
		p.heading("Landed:")
		p.table("  ", landed)
		if earlier > 0 {
			p.line("  and %s before this run", text.Count(earlier, "task"))
		}
	}
	p.proof(s.Grades(func(t status.Task) bool { return t.Recent || t.Proof.Grade == plan.Doubtful }))
	p.said(s, func(t status.Task) bool { return t.Recent })
	p.attention(s)
	p.spend(s)
	if s.WallTime != nil && s.WallTime.Started.Equal(s.LastRun.Started) {
		for _, line := range WallTime(s) {
			p.line("%s", line)
		}
	}
	p.next(s)
	return p.String()
}

// Headline counts a plan's tasks in a line.
func Headline(s status.Plan) string {
	counts := map[status.Word]int{}
	for _, t := range s.Tasks {
		counts[t.Status]++
	}
	line := fmt.Sprintf("Plan %s: %d of %s done on branch %s", s.ID, counts[status.Done], text.Count(len(s.Tasks), "task"), s.Branch)
	if n := imported(s); n > 0 {
		line += fmt.Sprintf(" (%d imported, not proved)", n)
	}
	if n := len(s.Grades(func(t status.Task) bool { return t.Proof.Grade == plan.Doubtful })); n > 0 {
		line += fmt.Sprintf(" (%d doubtful)", n)
	}
	for _, word := range []status.Word{status.Doing, status.Failed, status.Blocked, status.Dropped} {
		if counts[word] > 0 {
			line += fmt.Sprintf(", %d %s", counts[word], word)
		}
	}
	return line
}

func imported(s status.Plan) (count int) {
	for _, t := range s.Tasks {
		if t.Imported {
			count++
		}
	}
	return count
}

// attention lists what went wrong or waits, and what each holds back.
func (p *page) attention(s status.Plan) {
	if s.Moved != "" {
		p.heading("Warning: %s", s.Moved)
	}
	if s.Stale != nil {
		p.heading("Warning: %s", s.Stale.Reason)
	}
	p.pauses(s.Pauses)
	heldBack := map[string][]string{}
	var unfinished []status.Task
	for _, t := range s.Tasks {
		heldBack[t.HeldBackBy] = append(heldBack[t.HeldBackBy], t.ID)
		if t.Status == status.Todo && t.SavedWork != "" && !s.Running {
			unfinished = append(unfinished, t)
		}
	}
	for _, section := range []struct {
		title string
		tasks []status.Task
	}{{"Failed", s.With(status.Failed)}, {"Waits for you", s.With(status.Blocked)}, {"Unfinished", unfinished}} {
		if len(section.tasks) > 0 {
			p.heading("%s:", section.title)
		}
		for _, t := range section.tasks {
			p.stoppedTask(s.ID, t, heldBack[t.ID])
		}
	}
	if len(s.Broken) > 0 {
		p.heading("Red on the final tip:")
	}
	for _, b := range s.Broken {
		p.line("  %s", Breakage(b))
		p.quote("    ", b.Output, 12)
	}
	remarks := AgainstTheGoal(s.GoalReview)
	if len(s.FlakyTests) > 0 {
		remarks = append(remarks, FlakyTests(s.FlakyTests))
	}
	if len(s.Notices)+len(remarks) > 0 {
		p.heading("Noticed:")
	}
	for _, remark := range remarks {
		p.line("  %s", text.Line(remark))
	}
	for _, n := range s.Notices {
		p.line("  %s", strings.TrimLeft(strings.TrimPrefix(Notice(n.Tasks, text.Line(n.Text)), "notice"), ",: "))
	}
}

func (p *page) stoppedTask(planID string, t status.Task, heldBack []string) {
	p.line("  %s  %s", t.ID, text.Clip(t.Title, 100))
	if t.FirstCause != "" {
		p.line("    at first: %s", text.Clip(text.Line(t.FirstCause), 1000))
		t.Reason = "at last: " + t.Reason
	}
	p.line("    %s", text.Clip(text.Line(t.Reason), 1000))
	p.quote("    ", t.Output, 15)
	if len(heldBack) > 0 {
		p.line("    holds back: %s", text.List(heldBack, 15))
	}
	if t.SavedWork != "" {
		p.line("    saved work: %s (%s%s)", t.SavedWork, text.Count(t.Attempts, "attempt"), consumption(t.Spend))
	}
	if t.Fenced {
		p.line("    if it may change those files, this lands its work with no session: %s", status.Widening(planID, t.ID))
	}
}

// Breakage says which gate is red on the tip, and since when.
func Breakage(b status.Breakage) string {
	switch {
	case b.Task == "" && b.Commit == "":
		return fmt.Sprintf("check `%s` fails (%s)", b.Gate, b.Reason)
	case b.Task == "":
		return fmt.Sprintf("check `%s` fails (%s); it was broken by commit %s (%s)", b.Gate, b.Reason, git.Short(b.Commit), cmp.Or(b.ByTask, "adopted"))
	case b.ByTask == b.Task:
		return fmt.Sprintf("%s's gate `%s` fails (%s), also on its own commit %s: the gate or the machine has changed since",
			b.Task, b.Gate, b.Reason, git.Short(b.Commit))
	default:
		return fmt.Sprintf("%s's gate `%s` fails (%s); it was broken by commit %s (%s)",
			b.Task, b.Gate, b.Reason, git.Short(b.Commit), cmp.Or(b.ByTask, "adopted"))
	}
}

func (p *page) spend(s status.Plan) {
	if s.Seconds > 0 {
		p.heading("In all: %s of sessions%s", Duration(fromSeconds(s.Seconds)), consumption(s.Spend))
	}
}

// consumption continues a list. An unknown cost is said to be so, lest it be taken for none.
func consumption(spend status.Spend) string {
	if spend.Tokens == nil {
		return ", cost " + Cost(spend)
	}
	return fmt.Sprintf(", %s tokens, cost %s", Tokens(spend), Cost(spend))
}

func (p *page) next(s status.Plan) {
	p.heading("Next:")
	for _, step := range s.Next {
		p.line("  %s", Step(step))
	}
	if len(s.Next) == 0 && !s.Running {
		p.line("  nothing: no task is open")
	}
}

// Step is a line that can be pasted into a shell.
func Step(step status.Step) string {
	if step.Purpose == "" {
		return step.Command
	}
	return step.Command + "    # " + step.Purpose
}
