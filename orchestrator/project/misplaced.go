package project

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pawl-run/pawl/shared/glob"
	"github.com/pawl-run/pawl/shared/shell"
)

// Misplaced tells of a plan in a subfolder whose paths seem to start there, and not at the top of the repository.
type Misplaced struct {
	// Advice is empty if they do not.
	Advice string
	// Fenced is true if a task's files are among those paths, so that its work would be refused.
	Fenced bool
}

// Refusal is nil unless a run would be wasted.
func (m Misplaced) Refusal() error {
	if !m.Fenced {
		return nil
	}
	return Refusal(m.Advice)
}

// Misplaced looks at the paths of the tasks that are not done. One that leads further from the top settles the question.
func (p *Plan) Misplaced() (m Misplaced) {
	root, folder := p.Project.Repo.Root, path.Dir(p.Source.Name)
	if folder == "." || path.IsAbs(folder) || strings.HasPrefix(folder, ".pawl/") || IsOneOff(p.Source) {
		return m
	}
	for _, task := range p.Tasks {
		if p.Store.Task(task.ID).Settled() {
			continue
		}
		var scripts []string
		if gate := p.GateOf(task); gate != nil {
			scripts = shell.Scripts(gate.Run)
		}
		for _, pattern := range slices.Concat(task.Files, task.Hints, scripts) {
			fromTop, fromFolder := existingDepth(root, pattern), existingDepth(filepath.Join(root, folder), pattern)
			if fromTop > fromFolder {
				return Misplaced{}
			}
			if fenced := slices.Contains(task.Files, pattern); fromTop < fromFolder && (m.Advice == "" || fenced && !m.Fenced) {
				m.Fenced, m.Advice = fenced, fmt.Sprintf("task %s names %s, which seems to be relative to %s/, where the plan is; "+
					"paths and commands start at the top of the repository, so write %s, and begin each check with `cd %s &&` "+
					"(if you do mean the top, move the plan there)", task.ID, pattern, folder, path.Join(folder, pattern), shell.Quote(folder))
			}
		}
	}
	return m
}

// existingDepth counts the names at the start of a pattern that lead to something in dir.
func existingDepth(dir, pattern string) (depth int) {
	for name := range strings.SplitSeq(pattern, "/") {
		if dir = filepath.Join(dir, name); name == "**" {
			break
		}
		if _, err := os.Lstat(dir); err != nil {
			entries, _ := os.ReadDir(filepath.Dir(dir))
			if slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return name != "*" && glob.Match(name, entry.Name()) }) {
				depth++
			}
			break
		}
		depth++
	}
	return depth
}
