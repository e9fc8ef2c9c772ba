// Package contracts reads and checks the stage registry, the roles and the skill bindings:
// the built-in ones, with those of a project's .pawl folder laid over them.
package contracts

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	builtin "github.com/pawl-run/pawl/shared/contracts"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/config"
	"github.com/pawl-run/pawl/store/internal/tomlfile"
)

// Stage is one step of a plan's life.
type Stage struct {
	ID      string `toml:"id" json:"id"`
	Summary string `toml:"summary" json:"summary"`
	// Role is empty for a stage that needs no model.
	Role     string   `toml:"role" json:"role,omitempty"`
	Requires []string `toml:"requires" json:"requires,omitempty"`
	Reads    []string `toml:"reads" json:"reads,omitempty"`
	Writes   []string `toml:"writes" json:"writes,omitempty"`
	// Remote says whether its sessions may run on another machine.
	Remote bool `toml:"remote" json:"remote"`
}

// Set is a project's contracts. It is not changed once it is loaded.
type Set struct {
	Stages []Stage
	Roles  map[string]Role
	skills map[string][]Skill // by trigger
}

// Stage returns the stage with that id, which must be one of the built-in ones.
func (s *Set) Stage(id string) Stage {
	return s.Stages[slices.IndexFunc(s.Stages, func(stage Stage) bool { return stage.ID == id })]
}

// RoleOf returns the role whose sessions serve a stage.
func (s *Set) RoleOf(stage string) Role { return s.Roles[s.Stage(stage).Role] }

// Role returns a role by name, or an error that lists them.
func (s *Set) Role(name string) (Role, error) {
	role, known := s.Roles[name]
	if !known {
		return role, fmt.Errorf("there is no role %q; the roles are %s", name, text.List(slices.Sorted(maps.Keys(s.Roles)), 0))
	}
	return role, nil
}

// Load reads a project's contracts, and reports all that is wrong with them.
func Load(root string, bindings []config.Binding) (*Set, error) {
	s := &Set{Roles: map[string]Role{}, skills: map[string][]Skill{}}
	own := os.DirFS(filepath.Join(root, ".pawl"))
	err := errors.Join(s.read(builtin.Files), s.read(own))
	return s, errors.Join(err, s.checkStages(), s.bind(root, bindings))
}

func (s *Set) read(files fs.FS) error {
	var problems []error
	names, _ := fs.Glob(files, "roles/*.md")
	for _, name := range names {
		data, err := fs.ReadFile(files, name)
		role := Role{}
		if err == nil {
			role, err = parseRole(strings.TrimSuffix(path.Base(name), ".md"), data)
		}
		if s.Roles[role.Name] = role; err != nil {
			problems = append(problems, fmt.Errorf(".pawl/%s: %w", name, err))
		}
	}
	data, err := fs.ReadFile(files, "stages.toml")
	if err != nil {
		return errors.Join(problems...)
	}
	var registry struct {
		Stages []Stage `toml:"stage"`
	}
	_, faults := tomlfile.Decode(data, &registry)
	for _, fault := range faults {
		problems = append(problems, fmt.Errorf(".pawl/stages.toml:%d: %s", fault.Line, fault.Message))
	}
	if s.Stages == nil {
		s.Stages = registry.Stages
		return errors.Join(problems...)
	}
	for _, stage := range registry.Stages {
		if err := s.replace(stage); err != nil {
			problems = append(problems, fmt.Errorf(".pawl/stages.toml: %w", err))
		}
	}
	return errors.Join(problems...)
}

func (s *Set) replace(stage Stage) error {
	i := slices.IndexFunc(s.Stages, func(known Stage) bool { return known.ID == stage.ID })
	if i < 0 {
		return fmt.Errorf("there is no stage %q; a project can change a stage, and cannot add one", stage.ID)
	}
	was := s.Stages[i].Role
	if stage.Role == "" {
		stage.Role = was
	}
	if (was == "") != (stage.Role == "") || (was == Builder) != (stage.Role == Builder) {
		return fmt.Errorf("stage %s cannot have the role %s; only one that reads can stand in for another that reads", stage.ID, stage.Role)
	}
	s.Stages[i] = stage
	return nil
}

func (s *Set) checkStages() error {
	var problems []error
	var written []string
	for _, stage := range s.Stages {
		for _, key := range slices.Concat(stage.Requires, stage.Reads) {
			if !slices.Contains(written, key) {
				problems = append(problems, fmt.Errorf(".pawl/stages.toml: stage %s needs %q, which no stage before it writes", stage.ID, key))
			}
		}
		if _, err := s.Role(stage.Role); err != nil && stage.Role != "" {
			problems = append(problems, fmt.Errorf(".pawl/stages.toml: stage %s: %w", stage.ID, err))
		}
		written = append(written, stage.Writes...)
	}
	return errors.Join(problems...)
}
