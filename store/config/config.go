// Package config reads pawl's settings: how plans are run on this machine and in this repository.
package config

import (
	"errors"
	"strings"
	"time"
)

// Config is the settings after all files have been laid over the defaults. Flags are the caller's to add.
type Config struct {
	Agent string
	Model string
	// Jobs and GateJobs are zero for "auto".
	Jobs     int
	GateJobs int
	Retries  int
	// The durations are all positive.
	Timeout     time.Duration
	Stall       time.Duration
	GateTimeout time.Duration
	Agents      map[string]Agent
	Worktree    Worktree
}

// Agent defines an agent program, or adjusts a built-in one.
type Agent struct {
	// Command is the program and its arguments. It is nil where the file gives none.
	Command []string `toml:"command"`
	// Args are added to the agent's command line.
	Args []string `toml:"args"`
}

// Worktree says how to make a fresh checkout ready for work. Its lists hold normalised globs,
// and are nil only where no file sets them.
type Worktree struct {
	// Setup is a shell command: nil to infer one, and empty for none.
	Setup       *string  `toml:"setup"`
	SetupInputs []string `toml:"setup_inputs"`
	Copy        []string `toml:"copy"`
	Keep        []string `toml:"keep"`
}

// settings is Config as files spell it.
type settings struct {
	Agent       string           `toml:"agent"`
	Model       string           `toml:"model"`
	Jobs        jobs             `toml:"jobs"`
	GateJobs    jobs             `toml:"gate_jobs"`
	Retries     int              `toml:"retries"`
	Timeout     time.Duration    `toml:"timeout"`
	Stall       time.Duration    `toml:"stall"`
	GateTimeout time.Duration    `toml:"gate_timeout"`
	Agents      map[string]Agent `toml:"agents"`
	Worktree    Worktree         `toml:"worktree"`
}

func defaults() settings {
	return settings{Agent: "claude", Retries: 1, Timeout: time.Hour, Stall: 15 * time.Minute, GateTimeout: 30 * time.Minute}
}

func (s *settings) config() Config {
	return Config{
		Agent: s.Agent, Model: s.Model, Jobs: int(s.Jobs), GateJobs: int(s.GateJobs), Retries: s.Retries,
		Timeout: s.Timeout, Stall: s.Stall, GateTimeout: s.GateTimeout, Agents: s.Agents, Worktree: s.Worktree,
	}
}

// jobs is a number of things at once, or zero for "auto".
type jobs int

func (j *jobs) UnmarshalTOML(value any) error {
	if word, ok := value.(string); ok && strings.TrimSpace(word) == "auto" {
		*j = 0
		return nil
	}
	n, ok := value.(int64)
	if !ok || n < 0 || n > 1000 {
		return errors.New(`must be "auto", or a whole number up to 1000 without quotes`)
	}
	*j = jobs(n)
	return nil
}
