package view

import (
	"fmt"
	"time"

	"github.com/pawl-run/pawl/orchestrator/status"
	"github.com/pawl-run/pawl/shared/text"
)

// Limits shows the measurements, and the bound that holds.
func Limits(l status.Limits) string {
	var p page
	when := "A run would start with"
	if l.Running {
		when = "The live run allows"
	}
	p.line("%s %s at once. Bound: %s (%s).\n", when, text.Count(l.Jobs, "session"), l.Bound, l.Reason)
	peak := "no session measured yet"
	if l.SessionPeak > 0 {
		peak = fmt.Sprintf("recent sessions peaked at %d MiB", l.SessionPeak>>20)
	}
	p.table("  ", [][]string{
		{"jobs", fmt.Sprintf("between %d and %d where auto", l.MinJobs, l.MaxJobs)},
		{"memory", fmt.Sprintf("%d MiB available; %s; room for %d", l.AvailableMemory>>20, peak, l.FitInMemory)},
		{"CPU", fmt.Sprintf("%s; pressure %.0f%%, and the limit is %d%%", text.Count(l.Cores, "core"), l.CPUPressure, l.MaxPressure)},
		{"gates", fmt.Sprintf("%d at once", l.GateJobs)},
		{"runs", fmt.Sprintf("%d active, of at most %d", l.ActiveRuns, l.MaxRuns)},
	})
	p.pauses(l.Pauses)
	if len(l.Changes) > 0 {
		p.heading("In the newest run:")
	}
	for _, change := range l.Changes[max(0, len(l.Changes)-10):] {
		p.line("  %s  %d  %s: %s", change.At.Local().Format(time.TimeOnly), change.Jobs, change.Bound, change.Reason)
	}
	return p.String()
}

func (p *page) pauses(pauses []status.Pause) {
	for _, pause := range pauses {
		p.heading("%s", Paused(pause))
	}
}

// Paused says which agent waits for its provider, and until when.
func Paused(p status.Pause) string {
	return fmt.Sprintf("agent %s is paused until %s: %s", p.Agent, p.Until.Local().Format("Jan 2 15:04:05"), text.Line(p.Reason))
}
