package view

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pawl-run/pawl/orchestrator/hand"
	"github.com/pawl-run/pawl/orchestrator/lifecycle"
	"github.com/pawl-run/pawl/orchestrator/memory"
	"github.com/pawl-run/pawl/orchestrator/status"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
)

// List is a table of plans.
func List(plans []status.Listed) string {
	if len(plans) == 0 {
		return "There are no plans; `pawl run --do` needs none, and `pawl help plan` shows the smallest.\n"
	}
	var p page
	rows := [][]string{{"PLAN", "STAGE", "DONE", "FILE", "TITLE"}}
	for _, l := range plans {
		stage := string(l.Lifecycle)
		if l.Running {
			stage += ", running"
		}
		rows = append(rows, []string{l.ID, stage, fmt.Sprintf("%d/%d", l.Done, l.Tasks), l.File, text.Clip(cmp.Or(l.Problem, l.Title), 100)})
	}
	p.table("", rows)
	return p.String()
}

// Condition is one of a plan's conditions of done.
type Condition struct {
	ID            string `json:"id"`
	Statement     string `json:"statement"`
	CheckedByPawl bool   `json:"checked_by_pawl"`
}

// Conditions lists conditions, and how each is settled.
func Conditions(conditions []Condition) string {
	var p page
	var rows [][]string
	for _, c := range conditions {
		rows = append(rows, []string{c.ID, map[bool]string{true: "checked", false: "answered"}[c.CheckedByPawl], c.Statement})
	}
	p.table("", rows)
	return p.String()
}

// Gates describes each gate.
func Gates(gates []status.Gate) string {
	var p page
	for _, g := range gates {
		p.line("%s: %s; last run: %s", text.Line(g.Name), g.Verification, cmp.Or(string(g.LastResult), "none"))
		for _, field := range [][2]string{{"runs", g.Run}, {"kind", string(g.Kind)}, {"asks", g.Question}, {"is not", g.NotTheSameAs}, {"could pass while wrong if", g.BlindSpot}} {
			if field[1] != "" && field[1] != g.Name {
				p.line("    %s: %s", field[0], text.Line(field[1]))
			}
		}
	}
	if len(gates) == 0 {
		p.line("The plan has no gates; `pawl gate add` adds one.")
	}
	return p.String()
}

// GateRuns says how each gate went.
func GateRuns(outcomes []hand.Outcome) string {
	var p page
	for _, o := range outcomes {
		word := map[bool]string{true: "PASS", false: "FAIL"}[o.OK]
		if o.Run.Gate.Kind == plan.Report {
			word = "REPORT"
		}
		p.line("%s %s %s on %s", word, text.Line(o.Gate), gateOutcome(o.Run), o.On)
		p.quote("    ", o.Run.Tail, 25)
	}
	return p.String()
}

// Verifications says of each gate whether it was seen to fail.
func Verifications(outcomes []hand.Outcome) string {
	var p page
	for _, o := range outcomes {
		p.line("%s %s: %s", text.Line(o.Gate), map[bool]string{true: "VERIFIED", false: "NOT VERIFIED"}[o.OK], o.Reason)
		if !o.OK && o.Run != nil {
			p.quote("    ", o.Run.Tail, 15)
		}
	}
	return p.String()
}

// Closing says what the gates said, what is only prose, and whether the plan is closed.
func Closing(c lifecycle.Closing) string {
	var p page
	p.WriteString(GateRuns(c.Gates))
	if len(c.ProseOnly) > 0 {
		p.heading("Learnings that are only prose. Can a gate, a rule or a doc enforce one? (pawl learn %s --revise L --enforcement … --ref …)", c.Plan)
	}
	for _, l := range c.ProseOnly {
		p.learning("  ", l)
	}
	switch {
	case c.Closed:
		p.heading("Plan %s is closed.", c.Plan)
	case c.Green:
		p.heading("Every gate passes. Plan %s is not closed yet: once its owner says yes, run `pawl close %[1]s --confirmed-by-owner`.", c.Plan)
	case !slices.ContainsFunc(c.Gates, func(o hand.Outcome) bool { return !o.OK && o.On == c.Gates[0].On }):
		p.heading("Plan %s is not closed: every gate passes on %s, but one is red with your working tree. Mend that, or set it aside.", c.Plan, c.Gates[0].On)
	default:
		p.heading("Plan %s is not closed: a gate is red. Add a task that mends it.", c.Plan)
	}
	return p.String()
}

func (p *page) learning(prefix string, l *state.Learning) {
	p.line("%s%s (%s, %s): %s", prefix, l.ID, l.Standing, text.Line(cmp.Or(l.Enforcement, "prose")+" "+l.Ref), text.Line(l.What))
	if l.Rule != "" {
		p.line("      rule: %s", text.Line(l.Rule))
	}
	if l.When != "" {
		p.line("      when: %s", text.Line(l.When))
	}
}

// Learnings lists what a search found.
func Learnings(found []memory.Found) string {
	var p page
	for _, f := range found {
		p.learning(f.Plan+" ", f.Learning)
	}
	if len(found) == 0 {
		p.line("No learning matches.")
	}
	return p.String()
}

func (p *page) answers(indent string, answers []journal.Answer) {
	for _, a := range answers {
		p.line("%s%s [%s] %s", indent, a.ID, a.Status, text.Line(a.Statement))
		p.line("%s     %s", indent, text.Line(a.Evidence))
	}
}
