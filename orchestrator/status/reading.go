package status

import (
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/store/state"
)

// Reading is what pawl made of another tool's plan file.
type Reading struct {
	Plan   string `json:"plan"`
	Source string `json:"source"`
	Format string `json:"format"`
	// File is the plan.toml that was written, if one was.
	File   string     `json:"file,omitempty"`
	Checks []string   `json:"checks"`
	Tasks  []ReadTask `json:"tasks"`
	// Gates, Rules, Logs, Learnings and Decisions are counts.
	Gates     int      `json:"gates"`
	Rules     int      `json:"rules"`
	Logs      int      `json:"logs"`
	Learnings int      `json:"learnings"`
	Decisions int      `json:"decisions"`
	Guesses   []string `json:"guesses"`
}

// ReadTask is a task of a Reading.
type ReadTask struct {
	ID         string   `json:"id"`
	Title      string   `json:"title"`
	After      []string `json:"after"`
	Hints      []string `json:"hints,omitempty"`
	Imported   bool     `json:"imported"`
	AllowEmpty bool     `json:"allow_empty,omitempty"`
	Manual     bool     `json:"manual,omitempty"`
}

// ReadingOf describes a plan that was read from source.
func ReadingOf(p *project.Plan, source string) Reading {
	r := Reading{
		Plan: p.ID, Source: source, Format: p.Format, Checks: append([]string{}, p.Checks...), Guesses: append([]string{}, p.Guesses...),
		Gates: len(p.Gates), Rules: len(p.Rules), Logs: len(p.Store.Logs), Learnings: len(p.Store.Learnings), Decisions: len(p.Store.Decisions),
	}
	if p.Source.Name != source {
		r.File = p.Source.Name
	}
	for _, task := range p.Tasks {
		r.Tasks = append(r.Tasks, ReadTask{
			ID: task.ID, Title: task.Title, After: append([]string{}, task.After...), Hints: task.Hints,
			Imported: p.Store.Task(task.ID).Phase == state.Imported, AllowEmpty: task.AllowEmpty, Manual: task.NeedsPerson(),
		})
	}
	return r
}
