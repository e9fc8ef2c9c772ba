package view

import (
	"cmp"
	"slices"

	"github.com/pawl-run/pawl/orchestrator/driver"
	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/shared/text"
)

// Preview is the output of a dry run.
func Preview(v driver.Preview) string {
	var p page
	p.line("Dry run of plan %s: nothing is started or written.", v.Plan)
	p.line("Branch %s from %s; up to %s and %s at once.", v.Branch, git.Short(v.Tip), text.Count(v.Jobs, "session"), text.Count(v.GateJobs, "gate"))
	for _, note := range v.Notes {
		p.line("%s", note)
	}
	for _, warning := range v.Warnings {
		p.line("Warning, a run would stop: %s", warning)
	}
	if len(v.Checks) > 0 {
		p.heading("Checks, before any session and for every landing:")
	}
	for _, check := range v.Checks {
		p.line("  %s", check)
	}
	for _, section := range []struct {
		title string
		tasks []driver.PreviewTask
	}{{"Starts now, together:", v.Starts}, {"Waits, and starts as soon as it can:", v.Waits}} {
		if len(section.tasks) > 0 {
			p.heading("%s", section.title)
		}
		for _, t := range section.tasks {
			p.line("  %s  %s", t.ID, text.Clip(t.Title, 100))
			if t.Why != "" {
				p.line("      %s", text.Line(t.Why))
			}
			p.line("      gate: %s", cmp.Or(text.Line(t.Gate), "none of its own"))
		}
	}
	if len(v.Starts)+len(v.Waits) == 0 {
		p.heading("Every task is done or dropped.")
	}
	for _, t := range slices.Concat(v.Starts, v.Waits) {
		if t.Prompt != "" {
			p.heading("===== %s: agent, run without permission prompts =====\n%s", t.ID, t.Command)
			p.line("===== %s: prompt =====\n%s===== %s: end of prompt =====", t.ID, t.Prompt, t.ID)
		}
	}
	return p.String()
}
