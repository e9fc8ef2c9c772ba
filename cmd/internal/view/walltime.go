package view

import (
	"fmt"
	"strings"
	"time"

	"github.com/pawl-run/pawl/orchestrator/status"
	"github.com/pawl-run/pawl/shared/text"
)

// WallTime says in a sentence where a run's time went, and in another, if there is one, what would have shortened it.
func WallTime(s status.Plan) []string {
	w := s.WallTime
	if w == nil {
		return nil
	}
	run := "The run"
	if !w.Started.Equal(s.LastRun.Started) {
		run += " of " + w.Started.Local().Format("Jan 2 15:04")
	}
	lines := []string{run + " took " + division(w) + "."}
	if w.Shorten != nil {
		return append(lines, saving(*w.Shorten))
	}
	if n := len(w.Chain); n > 0 {
		return append(lines, fmt.Sprintf("No setting would have shortened it much: %s, from %s to %s, each had to follow another, because of `after`, or of `hints` that overlap or are missing.",
			text.Count(n, "task"), w.Chain[0], w.Chain[n-1]))
	}
	return lines
}

func fromSeconds(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }

// division rounds the running total and not each part, so that the parts add up as they are shown.
func division(w *status.WallTime) string {
	unit := time.Second
	if w.Seconds < 60 {
		unit /= 10
	}
	show := func(d time.Duration) string {
		if unit < time.Second {
			return fmt.Sprintf("%.1fs", d.Seconds())
		}
		return d.String()
	}
	var parts []string
	var exact, shown time.Duration
	for _, part := range []struct {
		name    string
		seconds float64
	}{{"sessions", w.Sessions}, {"gates", w.Gates}, {"set-up", w.SetUp}, {"waiting", w.Waiting}} {
		if exact += fromSeconds(part.seconds); part.seconds > 0 {
			parts, shown = append(parts, part.name+" "+show(exact.Round(unit)-shown)), exact.Round(unit)
		}
	}
	return show(shown) + ": " + strings.Join(parts, ", ")
}

func saving(s status.Saving) string {
	saved := fromSeconds(s.Seconds).Round(time.Second)
	switch s.Setting {
	case "fallback":
		return fmt.Sprintf("A `fallback` profile could have saved up to %s of waiting for the provider.", saved)
	case "setup":
		return fmt.Sprintf("A quicker `setup` under [worktree] could have saved up to %s.", saved)
	case "setup_inputs":
		return fmt.Sprintf("Narrower `setup_inputs` under [worktree] could have saved up to %s of installing again.", saved)
	case "batch":
		return fmt.Sprintf("`--batch %d` would have saved about %s; in a batch, only a task with a gate of its own can be proved.", s.Value, saved)
	case "gate_jobs":
		return fmt.Sprintf("`--gate-jobs %d` would have saved about %s, if there are cores to spare.", s.Value, saved)
	default:
		return fmt.Sprintf("`--%s %d` would have saved about %s.", s.Setting, s.Value, saved)
	}
}
