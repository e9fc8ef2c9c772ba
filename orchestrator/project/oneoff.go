package project

import (
	"path"
	"path/filepath"

	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
)

// OneOffName is the name of the file that `run --do` makes for a plan. It lies beside the plan's journal, outside
// every checkout. The name is the same in all worktrees and clones, wherever their git directory is.
func OneOffName(id string) string { return path.Join(".git", "pawl", id, "plan.toml") }

// OneOff returns the place of that file, whether it is there or not.
func (p *Project) OneOff(id string) plan.Source {
	dir := journal.DirOf(p.Repo.CommonDir, id)
	return plan.Source{ID: id, Name: OneOffName(id), Path: filepath.Join(string(dir), "plan.toml")}
}

// IsOneOff reports whether `run --do` made a plan.
func IsOneOff(source plan.Source) bool { return source.Name == OneOffName(source.ID) }
