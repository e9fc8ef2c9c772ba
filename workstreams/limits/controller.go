// Package limits decides how much may run at once on this machine, from what it measures.
// The deciding is pure; Measure and TakeRunSlot are its only effects.
package limits

import (
	"cmp"
	"fmt"
	"time"

	"github.com/pawl-run/pawl/store/config"
)

// Bound names what holds the number of sessions where it is.
type Bound string

// The bounds.
const (
	Start     Bound = "start"
	Growth    Bound = "growth"
	Ceiling   Bound = "max_jobs"
	Memory    Bound = "memory"
	CPU       Bound = "cpu"
	RateLimit Bound = "rate-limit"
	// Fixed means that the user chose the number.
	Fixed Bound = "fixed"
)

// Reading is what is known at one moment.
type Reading struct {
	Machine
	Now time.Time
	// SessionPeak is the most memory that a recent session's process tree took, or zero before the first.
	SessionPeak uint64
	Running     int
	// Backlog is true if more sessions could run than the limit lets.
	Backlog bool
	// RateLimited is true at the first reading after a provider refused a session.
	RateLimited bool
}

// Decision is the number of sessions that may run at once, and why.
type Decision struct {
	Jobs   int    `json:"jobs"`
	Bound  Bound  `json:"bound"`
	Reason string `json:"reason"`
}

const (
	// assumedPeak stands in until a session was measured. The heaviest built-in agent takes about this much.
	assumedPeak = 600 << 20
	// settle is how long a change takes to show in the measurements.
	settle = time.Minute
	// recovery is the pace of growth once a provider has refused.
	recovery = 5 * time.Minute
)

// Controller moves the limit by small steps, and down at once where memory or a provider demands it.
type Controller struct {
	Decision
	settings config.Limits
	changed  time.Time
	pace     time.Duration
}

// NewController starts at the configured number, or at resume if that is more.
func NewController(settings config.Limits, resume int, now time.Time) *Controller {
	jobs := min(max(settings.StartJobs, resume, settings.MinJobs), settings.MaxJobs)
	return &Controller{Decision: Decision{jobs, Start, "the number that a run starts with"}, settings: settings, changed: now, pace: settle}
}

// FitInMemory is how many sessions the memory has room for. Those that run are taken to be half way to their peak.
func FitInMemory(settings config.Limits, r Reading) int {
	peak := cmp.Or(r.SessionPeak, assumedPeak)
	room := r.AvailableMemory/100*uint64(settings.MemoryPercent) + uint64(r.Running)*peak/2
	return int(min(room/peak, 1<<20))
}

// Step takes a reading, and reports whether the number of sessions changed.
func (c *Controller) Step(r Reading) bool {
	next, waited, fit := c.Decision, r.Now.Sub(c.changed), FitInMemory(c.settings, r)
	pressure := float64(c.settings.CPUPressure)
	switch {
	case r.RateLimited:
		next = Decision{c.Jobs / 2, RateLimit, "a provider refused a session, so the number is halved"}
		c.changed, c.pace = r.Now, recovery
	case waited >= settle && r.CPUPressure > pressure && r.Running > 0:
		next = Decision{c.Jobs - 1, CPU, fmt.Sprintf("CPU pressure is %.0f%%, above %.0f%%", r.CPUPressure, pressure)}
	// Growth stops at half the pressure that shrinks, or the number would swing for ever.
	case waited >= c.pace && r.Backlog && r.CPUPressure < pressure/2 && c.Jobs < fit:
		next = Decision{c.Jobs + 1, Growth, "tasks wait, and memory and CPU have room"}
	}
	if next.Jobs > fit {
		next = Decision{fit, Memory, fmt.Sprintf("%d MiB are available, and a session may take %d MiB", r.AvailableMemory>>20, cmp.Or(r.SessionPeak, assumedPeak)>>20)}
	}
	if next.Jobs >= c.settings.MaxJobs {
		next.Jobs, next.Bound = c.settings.MaxJobs, Ceiling
	}
	if next.Jobs = max(next.Jobs, c.settings.MinJobs); next.Jobs == c.Jobs {
		return false
	}
	c.Decision, c.changed = next, r.Now
	return true
}
