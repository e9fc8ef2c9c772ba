package view

import (
	"strings"

	"github.com/pawl-run/pawl/orchestrator/status"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
)

// mostFinished bounds the plans that need nothing, of which a repository gathers ever more.
const mostFinished = 3

// Overview says where each plan stands, and what to type next. A command has its line to itself, as not every shell
// takes a comment.
func Overview(plans []status.Plan, objectives []string) string {
	var open, finished page
	for _, id := range objectives {
		open.line("Objective %s has nodes to come\n  Next:\n    pawl objective next %[1]s\n", id)
	}
	count := 0
	for _, s := range plans {
		if s.NextStep != nil {
			open.standing(s)
			open.line("  %s", nextLabel(*s.NextStep))
			open.line("    %s\n", s.NextStep.Command)
		} else if count++; count <= mostFinished {
			finished.line("%s; %s", Headline(s), ending(s))
		}
	}
	if count > mostFinished {
		finished.line("`pawl list` shows %s.", text.Count(count-mostFinished, "other finished plan"))
	}
	if open.Len() == 0 {
		finished.heading("Nothing is left to do. `pawl --help` shows how to start more work.")
	}
	return strings.TrimRight(open.String()+finished.String(), "\n") + "\n"
}

func nextLabel(step status.Step) string {
	if step.Purpose == "" {
		return "Next:"
	}
	return "Next (" + text.Line(step.Purpose) + "):"
}

// standing is a plan's headline, and the first of each kind of thing that needs the reader.
func (p *page) standing(s status.Plan) {
	say := func(what string) { p.line("  %s", text.Clip(text.Line(what), 200)) }
	if s.Problem != "" {
		p.line("Plan %s cannot be read", s.ID)
		say(strings.SplitN(s.Problem, "\n", 2)[0])
		return
	}
	p.line("%s%s", Headline(s), activity(s))
	if s.LastRun != nil && s.LastRun.Stopped != "" && !s.Running {
		say("The last run stopped: " + s.LastRun.Stopped)
	}
	if s.Moved != "" {
		say("Warning: " + s.Moved)
	}
	if len(s.Broken) > 0 {
		say(Breakage(s.Broken[0]))
	}
	for _, word := range []status.Word{status.Failed, status.Blocked} {
		if stopped := s.With(word); len(stopped) > 0 {
			say(stopped[0].ID + " " + string(word) + ": " + stopped[0].Reason)
		}
	}
	if doubtful := s.Grades(func(t status.Task) bool { return t.Proof.Grade == plan.Doubtful }); len(doubtful) > 0 {
		say(doubtful[0].Task + " doubtful: " + doubtful[0].Summary)
	}
}

func activity(s status.Plan) string {
	switch {
	case s.Running:
		return "; running"
	case s.Lifecycle == journal.Proposed:
		return "; a draft"
	case s.Lifecycle == journal.OnHold:
		return "; paused"
	case s.LastRun == nil:
		return "; not run yet"
	case s.CutShort():
		return "; its run was cut short"
	}
	return ""
}

func ending(s status.Plan) string {
	switch {
	case s.Lifecycle == journal.Abandoned:
		return "abandoned"
	case s.Merged:
		return "merged into " + s.MergedInto()
	}
	return "nothing had to land"
}
