package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/pawl-run/pawl/shared/debuglog"
	"github.com/pawl-run/pawl/shared/glob"
	"github.com/pawl-run/pawl/shared/shell"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/internal/tomlfile"
	"github.com/pawl-run/pawl/store/plan"
)

const repositoryFile = ".pawl/config.toml"

// Load lays the user's settings over the defaults, and the repository's over those, key by key.
// Neither file need exist. The error lists every problem of both, one a line.
func Load(root string) (Config, error) {
	s := defaults()
	var userErr error
	if path := UserFile(); path != "" {
		userErr = s.apply(path, path)
	}
	if err := errors.Join(userErr, s.apply(filepath.Join(root, repositoryFile), repositoryFile)); err != nil {
		return Config{}, err
	}
	s.hideSecrets()
	return s, s.checkAcrossFiles()
}

// hideSecrets keeps those of the settings out of the debug log. A server's URL may have a key in any part.
func (s *Config) hideSecrets() {
	debuglog.Hide(s.Notify.Webhook)
	for _, server := range s.MCP {
		debuglog.Hide(server.URL)
		for _, value := range server.Env {
			debuglog.Hide(value)
		}
	}
}

// checkAcrossFiles finds what is wrong only once all files are read.
func (s *Config) checkAcrossFiles() error {
	var errs []error
	names := slices.Sorted(maps.Keys(s.Profiles))
	refer := func(who, profile string) {
		if _, ok := s.Profiles[profile]; profile != "" && !ok {
			errs = append(errs, fmt.Errorf("settings: %s names profile %q, which does not exist; define it under [profiles.%[2]s]", who, profile))
		}
	}
	refer("profile", s.Profile)
	for _, profile := range s.Escalate {
		refer("escalate", profile)
	}
	for _, name := range names {
		refer("the fallback of profile "+name, s.Profiles[name].Fallback)
		refer("the retry of profile "+name, s.Profiles[name].Retry)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Agents)) {
		if agent := s.Agents[name]; agent.Protocol != "" && len(agent.Command) == 0 {
			errs = append(errs, fmt.Errorf(`settings: agent %q has a protocol and no command; under [agents.%[1]s], `+
				`add the command that starts it in that mode, such as command = [%[1]q, "acp"]`, name))
		}
	}
	if s.Limits.MinJobs > s.Limits.MaxJobs {
		errs = append(errs, fmt.Errorf("settings: limits.min_jobs is %d, more than limits.max_jobs; lower it, or raise that", s.Limits.MinJobs))
	}
	return errors.Join(errs...)
}

// UserFile is the path of the user's settings, or "". It is the same on macOS as on Linux, unlike os.UserConfigDir.
func UserFile() string {
	dir := os.Getenv("XDG_CONFIG_HOME")
	if !filepath.IsAbs(dir) {
		home, err := os.UserHomeDir()
		if err != nil {
			return ""
		}
		dir = filepath.Join(home, ".config")
	}
	return filepath.Join(dir, "pawl", "config.toml")
}

func (s *Config) apply(path, name string) error {
	data, err := tomlfile.Read(path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	} else if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	top, decoding := tomlfile.Decode(data, s)
	found := problems(decoding)
	if top != nil {
		s.tidy(top, &found)
	}
	slices.SortStableFunc(found, func(a, b tomlfile.Problem) int { return cmp.Compare(a.Line, b.Line) })
	errs := make([]error, len(found))
	for i, p := range found {
		errs[i] = fmt.Errorf("%s:%d: %s", name, max(p.Line, 1), text.Clean(p.Message))
	}
	return errors.Join(errs...)
}

type problems []tomlfile.Problem

// add blames a file only for what it sets itself.
func (ps *problems) add(at *tomlfile.Place, format string, args ...any) {
	if at.Exists() {
		*ps = append(*ps, tomlfile.Problem{Line: at.Line, Message: fmt.Sprintf(format, args...)})
	}
}

func (s *Config) tidy(top *tomlfile.Place, found *problems) {
	s.Agent, s.Model = strings.TrimSpace(s.Agent), strings.TrimSpace(s.Model)
	if s.Agent == "" {
		found.add(top.Key("agent"), "agent is empty; name one, or leave the key out")
	}
	switch hasProfile := top.Key("profile").Exists(); {
	case slices.Contains(s.Escalate, ""):
		found.add(top.Key("escalate"), "escalate has an empty name; name a profile")
	case hasProfile && top.Key("escalate").Exists() && len(s.Escalate) > 0:
		found.add(top.Key("escalate"), "escalate names the profile of each attempt, so profile has no use; keep one")
	case hasProfile:
		s.Escalate = nil // This file's choice outranks that of an earlier one.
	}
	for _, name := range slices.Sorted(maps.Keys(s.Agents)) {
		if command := s.Agents[name].Command; len(command) == 0 || strings.TrimSpace(command[0]) == "" {
			found.add(top.Key("agents").Key(name).Key("command"), `the command of agent %q names no program; write command = ["program", "argument"]`, name)
		}
		agent := s.Agents[name]
		if agent.Protocol = strings.ToLower(strings.TrimSpace(agent.Protocol)); agent.Protocol != "" && agent.Protocol != ACP {
			found.add(top.Key("agents").Key(name).Key("protocol"), `agent %q has the unknown protocol %q; write protocol = "acp", or leave the key out`, name, agent.Protocol)
		}
		s.Agents[name] = agent
	}
	for _, name := range slices.Sorted(maps.Keys(s.MCP)) {
		if server := s.MCP[name]; (len(server.Command) == 0) == (server.URL == "") {
			found.add(top.Key("mcp").Key(name), `MCP server %q needs either command = ["program", "argument"] or url = "…"`, name)
		}
	}
	for key, value := range map[string]int{
		"min_jobs": s.Limits.MinJobs, "start_jobs": s.Limits.StartJobs, "max_jobs": s.Limits.MaxJobs, "max_runs": s.Limits.MaxRuns,
		"memory_percent": s.Limits.MemoryPercent, "cpu_pressure": s.Limits.CPUPressure,
	} {
		if value < 1 {
			found.add(top.Key("limits").Key(key), "%s must be at least 1", key)
		}
	}
	if s.Batch < 1 || s.Batch > plan.MaxBatch {
		found.add(top.Key("batch"), "batch must be from 1 to %d", plan.MaxBatch)
	}
	s.tidySandbox(top, found)
	s.Linear.Chosen = s.Linear.Chosen || top.Key("linear").Exists()
	w, at := &s.Worktree, top.Key("worktree")
	if w.Setup != nil {
		*w.Setup = strings.TrimSpace(*w.Setup)
		if err := shell.Check(*w.Setup); err != nil {
			found.add(at.Key("setup"), "setup is not valid bash: %v", err)
		}
	}
	normalize(w.SetupInputs, "setup_inputs", at, found)
	normalize(w.Copy, "copy", at, found)
	normalize(w.Keep, "keep", at, found)
}

func expandHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		return home + path[1:]
	}
	return path
}

func normalize(patterns []string, key string, table *tomlfile.Place, found *problems) {
	for i, pattern := range patterns {
		var err error
		if patterns[i], err = glob.Normalize(pattern); err != nil {
			found.add(table.Key(key).Item(i), "%s: %v", key, err)
		}
	}
}
