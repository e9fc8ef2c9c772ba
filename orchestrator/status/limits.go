package status

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/store/config"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/state"
	"github.com/pawl-run/pawl/workstreams/limits"
)

// Pause is an agent whose sessions wait for its provider.
type Pause struct {
	Agent  string    `json:"agent"`
	Until  time.Time `json:"until"`
	Reason string    `json:"reason"`
}

func pausesOf(st *state.State) (pauses []Pause) {
	for _, agent := range slices.Sorted(maps.Keys(st.Pauses())) {
		if pause := st.Pause(agent); pause.Until.After(time.Now()) {
			pauses = append(pauses, Pause{Agent: agent, Until: pause.Until, Reason: pause.Reason})
		}
	}
	return pauses
}

// Limits is what is measured on this machine, and what it allows.
type Limits struct {
	limits.Machine
	// Limit is that of the plan's live run, or else the one that a run would start with.
	journal.Limit
	Running  bool `json:"running"`
	MinJobs  int  `json:"min_jobs"`
	MaxJobs  int  `json:"max_jobs"`
	GateJobs int  `json:"gate_jobs"`
	// SessionPeak is zero until a session was measured.
	SessionPeak uint64 `json:"session_peak"`
	FitInMemory int    `json:"fit_in_memory"`
	MaxPressure int    `json:"max_cpu_pressure"`
	ActiveRuns  int    `json:"active_runs"`
	MaxRuns     int    `json:"max_runs"`
	// Changes are those of the plan's newest run.
	Changes []state.LimitChange `json:"changes"`
	Pauses  []Pause             `json:"pauses,omitempty"`
}

// LimitsOf measures the machine. The plan may be nil.
func LimitsOf(proj *project.Project, p *project.Plan, settings config.Config) (Limits, error) {
	stateDir, err := proj.StateDir()
	if err != nil {
		return Limits{}, err
	}
	st, bounds := state.New(), settings.Limits
	if p != nil {
		st = p.Store.State
	}
	reading := limits.Reading{Machine: limits.Measure(), Now: time.Now(), SessionPeak: st.SessionPeak()}
	controller := limits.NewController(bounds, 0, reading.Now)
	controller.Step(reading)
	l := Limits{
		Machine: reading.Machine, Limit: journal.Limit{Jobs: controller.Jobs, Bound: string(controller.Bound), Reason: controller.Reason},
		Running: p != nil && p.Dir.Running(), MinJobs: bounds.MinJobs, MaxJobs: bounds.MaxJobs,
		GateJobs: cmp.Or(int(settings.GateJobs), limits.GateJobs()), SessionPeak: reading.SessionPeak,
		FitInMemory: limits.FitInMemory(bounds, reading), MaxPressure: bounds.CPUPressure,
		ActiveRuns: limits.ActiveRuns(stateDir, bounds.MaxRuns), MaxRuns: bounds.MaxRuns,
		Changes: []state.LimitChange{}, Pauses: pausesOf(st),
	}
	if settings.Jobs > 0 {
		l.Limit = journal.Limit{Jobs: int(settings.Jobs), Bound: string(limits.Fixed), Reason: "set by the settings"}
	}
	if st.LastRun != nil {
		l.Changes = append(l.Changes, st.LastRun.Limits...)
	}
	if l.Running && len(l.Changes) > 0 {
		l.Limit = l.Changes[len(l.Changes)-1].Limit
	}
	return l, nil
}
