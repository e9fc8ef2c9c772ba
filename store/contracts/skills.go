package contracts

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/config"
	"github.com/pawl-run/pawl/store/internal/tomlfile"
)

// Skill is a skill as it reaches a prompt: by name and path, or with its Text too.
type Skill struct{ Name, Path, Text string }

var (
	skillFolders = []string{".pawl/skills", ".claude/skills", ".agents/skills"}
	// commands are those that start sessions.
	commands = []string{"run", "ask", "plan", "address", "learn"}
)

// Skills returns the skills that are bound to any of the triggers, each once.
func (s *Set) Skills(triggers ...string) (skills []Skill) {
	for _, trigger := range triggers {
		for _, skill := range s.skills[trigger] {
			if !slices.ContainsFunc(skills, func(other Skill) bool { return other.Name == skill.Name }) {
				skills = append(skills, skill)
			}
		}
	}
	return skills
}

func (s *Set) bind(root string, bindings []config.Binding) error {
	var triggers []string
	for _, stage := range s.Stages {
		if stage.Role != "" {
			triggers = append(triggers, "stage:"+stage.ID)
		}
	}
	for _, command := range commands {
		triggers = append(triggers, "command:"+command)
	}
	var problems []error
	for _, binding := range bindings {
		skill, err := findSkill(root, binding.Skill)
		switch {
		case !slices.Contains(triggers, binding.Trigger):
			err = fmt.Errorf("its trigger %q starts no session; the triggers are %s", binding.Trigger, text.List(triggers, 0))
		case binding.Mode == "" || binding.Mode == "nudge":
			skill.Text = ""
		case binding.Mode != "transclude":
			err = fmt.Errorf("its mode is %q; write nudge or transclude", binding.Mode)
		}
		if s.skills[binding.Trigger] = append(s.skills[binding.Trigger], skill); err != nil {
			problems = append(problems, fmt.Errorf("settings: the binding of skill %q: %w", binding.Skill, err))
		}
	}
	return errors.Join(problems...)
}

func findSkill(root, name string) (Skill, error) {
	for _, folder := range skillFolders {
		file := path.Join(folder, name, "SKILL.md")
		if data, err := tomlfile.Read(filepath.Join(root, file)); err == nil && filepath.IsLocal(name) {
			content, err := text.Decode(data)
			if rest, found := strings.CutPrefix(content, "---\n"); found {
				_, content, _ = strings.Cut(rest, "\n---")
			}
			return Skill{Name: name, Path: file, Text: strings.TrimSpace(content)}, err
		}
	}
	return Skill{}, fmt.Errorf("there is no %s/SKILL.md under %s; write it, or correct the name", name, strings.Join(skillFolders, ", "))
}
