package interactive

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pawl-run/pawl/orchestrator/lifecycle"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/session/hooks"
	"github.com/pawl-run/pawl/shared/proc"
	"github.com/pawl-run/pawl/store/config"
)

// The files that get hooks. They name pawl without a path, so that they can be committed.
const (
	claudeFile = ".claude/settings.json"
	codexFile  = ".codex/hooks.json"
	program    = "pawl"
)

// Changes is what a command did.
type Changes struct {
	// Files are those that it wrote or removed.
	Files []string `json:"changed"`
	// Notes say what is left for the user to do.
	Notes []string `json:"notes"`
}

func (c *Changes) add(file string, err error) error {
	if file != "" && err == nil {
		c.Files = append(c.Files, file)
	}
	return err
}

// change gives each file the hooks that choose returns for it. It writes none unless it can read all.
func change(proj *project.Project, choose func(*settings) []hooks.Hook) (Changes, error) {
	changes := Changes{Files: []string{}, Notes: []string{}}
	claude, claudeErr := readSettings(proj.Repo.Root, claudeFile)
	codex, codexErr := readSettings(proj.Repo.Root, codexFile)
	if err := errors.Join(claudeErr, codexErr); err != nil {
		return changes, err
	}
	wanted := false
	for _, s := range []*settings{claude, codex} {
		want := choose(s)
		changed, err := s.write(want)
		if err != nil {
			return changes, err
		}
		if changed {
			changes.Files = append(changes.Files, s.name)
		}
		if changed && s == codex && len(want) > 0 {
			changes.Notes = append(changes.Notes, "Codex runs a project's hooks only once you trust the project, and them: review them with /hooks")
		}
		wanted = wanted || len(want) > 0
	}
	if problem := missingProgram(); wanted && problem != "" {
		changes.Notes = append(changes.Notes, problem)
	}
	return changes, nil
}

func missingProgram() string {
	if _, err := proc.LookPath(program); err != nil {
		return "the hooks cannot find pawl, and so do nothing; put it on your PATH"
	}
	return ""
}

func usesCodex(proj *project.Project) bool {
	if _, err := os.Stat(filepath.Join(proj.Repo.Root, filepath.Dir(codexFile))); err == nil {
		return true
	}
	// Settings that cannot be read name no agent.
	chosen, _ := proj.Settings()
	return chosen.Agent == "codex" ||
		slices.ContainsFunc(slices.Collect(maps.Values(chosen.Profiles)), func(p config.Profile) bool { return p.Agent == "codex" })
}

// Install puts in the hooks for Claude Code, and for Codex where the project uses it. A nil neverDelete leaves the guard as it is.
func Install(proj *project.Project, neverDelete *bool) (Changes, error) {
	var options hooks.Options
	return change(proj, func(s *settings) []hooks.Hook {
		if s.name == codexFile && !usesCodex(proj) {
			return nil
		}
		// Codex, added later, gets the guard that Claude Code has.
		if options.NeverDelete = options.NeverDelete || s.neverDelete(); neverDelete != nil {
			options.NeverDelete = *neverDelete
		}
		return options.Commands(program)
	})
}

// Init is Install, and also adds the folder for plans and the generated block.
func Init(proj *project.Project, neverDelete *bool) (Changes, error) {
	changes, err := Install(proj, neverDelete)
	if err != nil {
		return changes, err
	}
	err = errors.Join(changes.add(lifecycle.SyncBlock(proj, true)), os.MkdirAll(filepath.Join(proj.Repo.Root, ".pawl", "plans"), 0o777))
	return changes, err
}

// current are the hooks that this pawl would put in place of those installed.
func (s *settings) current() []hooks.Hook {
	if len(s.installed) == 0 {
		return nil
	}
	return hooks.Options{NeverDelete: s.neverDelete()}.Commands(program)
}

// Update brings the hooks and the block up to date, where they are installed.
func Update(proj *project.Project) (Changes, error) {
	changes, err := change(proj, (*settings).current)
	if err == nil {
		err = changes.add(lifecycle.SyncBlock(proj, false))
	}
	return changes, err
}

// Uninstall takes out the hooks, and the block unless it lists a plan. It touches no plan and no journal.
func Uninstall(proj *project.Project) (Changes, error) {
	changes, err := change(proj, func(*settings) []hooks.Hook { return nil })
	if err != nil {
		return changes, err
	}
	if len(proj.Active()) > 0 {
		changes.Notes = append(changes.Notes, "the plans block stays while a plan is active; to remove it, `pawl pause` that plan and uninstall again")
		return changes, nil
	}
	name, err := lifecycle.RemoveBlock(proj)
	if err := changes.add(name, err); err != nil || name == "" {
		return changes, err
	}
	path := filepath.Join(proj.Repo.Root, name)
	if info, statErr := os.Lstat(path); statErr == nil && info.Size() == 0 {
		err = os.Remove(path)
	}
	return changes, err
}

// Installation is how pawl's hooks stand in one agent's file.
type Installation struct {
	File        string `json:"file"`
	Installed   bool   `json:"installed"`
	NeverDelete bool   `json:"never_delete"`
	// Problem says why they would not work, and how to mend that.
	Problem string `json:"problem,omitempty"`
}

// Status describes the file of each agent that the project uses.
func Status(proj *project.Project) (all []Installation) {
	for _, name := range []string{claudeFile, codexFile} {
		if name == codexFile && !usesCodex(proj) {
			continue
		}
		s, err := readSettings(proj.Repo.Root, name)
		now := Installation{File: name, Installed: len(s.installed) > 0, NeverDelete: s.neverDelete()}
		switch {
		case err != nil:
			now.Installed, now.Problem = strings.Contains(s.content, program+" hook "), err.Error()
		case !s.holds(s.current()):
			now.Problem = "the hooks are outdated or incomplete; run `pawl update`"
		case now.Installed:
			now.Problem = missingProgram()
		}
		all = append(all, now)
	}
	return all
}
