// Package project opens the repository that a command is typed in, and the plans in it.
package project

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pawl-run/pawl/gates/proof"
	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/shared/paths"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/importer"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
	"github.com/pawl-run/pawl/workstreams/worktree"
)

// Project is a repository, seen from a folder in it.
type Project struct {
	Repo *git.Repo
	// Personal is set if that folder is in a worktree of `task start --worktree`. Repo is then the checkout that it was made from.
	Personal *worktree.Personal
	cwd      string
}

// Open finds the project that holds dir.
func Open(ctx context.Context, dir string) (*Project, error) {
	repo, err := git.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	if personal, found := worktree.PersonalAt(repo.Root); found {
		return openThrough(ctx, personal, repo, dir)
	}
	return &Project{Repo: repo, cwd: dir}, nil
}

// StateDir is where pawl keeps worktrees and locks for this user, with links resolved. It need not exist.
func (p *Project) StateDir() (string, error) {
	dir, err := paths.State()
	if err != nil {
		return "", err
	}
	if strings.HasPrefix(dir, p.Repo.Root+"/") {
		return "", fmt.Errorf("worktrees would go to %s, inside your checkout; set XDG_STATE_HOME to a folder outside it", dir)
	}
	return dir, nil
}

// Sources lists the plans in their usual places, and the other plan files that have a journal.
func (p *Project) Sources() []plan.Source {
	sources := plan.Discover(p.Repo.Root)
	for i := range sources {
		sources[i] = p.withOwnJournal(sources[i])
	}
	for _, id := range journal.Known(p.Repo.CommonDir) {
		dir := journal.DirOf(p.Repo.CommonDir, id)
		source := plan.Source{ID: id, Name: dir.Owner(), Tag: dir.Tag()}
		if source.Path = source.Name; !filepath.IsAbs(source.Path) {
			source.Path = filepath.Join(p.Repo.Root, source.Name)
		}
		if IsOneOff(source) {
			source = p.OneOff(id)
		}
		info, err := os.Stat(source.Path)
		if err == nil && (!info.IsDir() || source.Foreign()) && !slices.ContainsFunc(sources, func(s plan.Source) bool { return s.ID == id }) {
			sources = append(sources, source)
		}
	}
	return sources
}

// TakenIDs lists the ids that a plan file or a journal has, some of them twice.
func (p *Project) TakenIDs() []string {
	ids := journal.Known(p.Repo.CommonDir)
	for _, source := range p.Sources() {
		ids = append(ids, source.ID)
	}
	return ids
}

// SourcesByUse is Sources, starting with the plan whose file or journal was written last.
func (p *Project) SourcesByUse() []plan.Source {
	sources, used := p.Sources(), map[plan.Source]time.Time{}
	for _, source := range sources {
		for _, file := range []string{source.Path, journal.DirOf(p.Repo.CommonDir, source.ID).JournalFile()} {
			if info, err := os.Stat(file); err == nil && info.ModTime().After(used[source]) {
				used[source] = info.ModTime()
			}
		}
	}
	slices.SortStableFunc(sources, func(a, b plan.Source) int { return used[b].Compare(used[a]) })
	return sources
}

// Active lists the plans that were activated. One whose journal cannot be read is not among them.
func (p *Project) Active() []plan.Source {
	return slices.DeleteFunc(p.Sources(), func(source plan.Source) bool {
		store, err := state.Open(journal.DirOf(p.Repo.CommonDir, source.ID), "")
		return err != nil || store.Lifecycle != journal.Active
	})
}

// Locate finds the plan that a command line means. A file that was run by its path is known by its id from then on.
func (p *Project) Locate(arg string) (plan.Source, error) {
	if arg == "" && p.Personal != nil {
		arg = p.Personal.Plan
	}
	source, err := plan.Locate(p.Repo.Root, p.cwd, arg)
	if err == nil {
		source = p.withOwnJournal(source)
	}
	if arg != source.ID {
		if meant, found := p.byGivenID(arg); found {
			return meant, nil
		}
	}
	if err == nil {
		return source, nil
	}
	if !errors.Is(err, plan.ErrNotFound) {
		return source, err
	}
	matches := slices.DeleteFunc(p.Sources(), func(s plan.Source) bool { return arg != "" && s.ID != arg })
	if files := slices.DeleteFunc(slices.Clone(matches), IsOneOff); len(files) > 0 {
		matches = files
	}
	switch len(matches) {
	case 0:
		return source, err
	case 1:
		return matches[0], nil
	}
	ids := make([]string, len(matches))
	for i, match := range matches {
		ids[i] = match.ID
	}
	return source, fmt.Errorf("there are %d plans, so name one: %s", len(ids), text.List(ids, 20))
}

// byGivenID finds the plan whose journal has that id, unless a file has just that name. Such an id outranks a file that
// only looks like it, as ruff.toml does like the plan ruff.
func (p *Project) byGivenID(id string) (_ plan.Source, found bool) {
	if info, err := os.Stat(filepath.Join(p.cwd, id)); err == nil && !info.IsDir() {
		return plan.Source{}, false
	}
	if !slices.Contains(journal.Known(p.Repo.CommonDir), id) {
		return plan.Source{}, false
	}
	for _, source := range p.Sources() {
		if source.ID == id {
			return source, true
		}
	}
	return plan.Source{}, false
}

// LastRunSource returns the file from which the plan with that id was last run, in whichever worktree that was.
func (p *Project) LastRunSource(id string) (_ plan.Source, found bool) {
	dir := journal.DirOf(p.Repo.CommonDir, id)
	store, err := state.Open(dir, "")
	if errors.Join(err, store.Close()) != nil || store.LastRun == nil || store.LastRun.PlanFile == "" {
		return plan.Source{}, false
	}
	return plan.Source{ID: id, Name: dir.Owner(), Path: store.LastRun.PlanFile, Tag: dir.Tag()}, true
}

// withOwnJournal gives a file another id where its own is that of a different file, or of another part of it.
func (p *Project) withOwnJournal(source plan.Source) plan.Source {
	if id := p.formerID(source); id != "" {
		source.ID = id
		return source
	}
	sum := sha256.Sum256([]byte(strings.TrimSuffix(source.Name+"\n"+source.Tag, "\n")))
	other := fmt.Sprintf("%s-%x", source.ID, sum[:3])
	dir := journal.DirOf(p.Repo.CommonDir, source.ID)
	first := dir.Owner()
	taken := first != "" && (first != source.Name || dir.Tag() != source.Tag)
	if first == "" && source.Foreign() {
		taken = slices.ContainsFunc(plan.Discover(p.Repo.Root), func(s plan.Source) bool { return strings.EqualFold(s.ID, source.ID) })
	}
	if taken || journal.DirOf(p.Repo.CommonDir, other).Owner() == source.Name {
		source.ID = other
	}
	return source
}

// Plan is a plan file together with its journal. It belongs to one goroutine.
type Plan struct {
	*plan.Plan
	Project *Project
	Source  plan.Source
	Dir     journal.Dir
	Store   *state.Store
	// Warnings are the file's problems that do not make it invalid.
	Warnings plan.Problems
	// ExtraChecks are those of its checks that come from a command line.
	ExtraChecks []string
	// Format names the tool whose file the plan was read from, and is empty for pawl's own. Guesses are what was not plain in it.
	Format  string
	Guesses []string

	// options are those with which its file was read, when the journal's last event was readAt and had so many added tasks.
	options       plan.Options
	readAt, added int
	// inPart is true if edits were left out because a run was at work.
	inPart bool
	// base is the one that this command's flag has chosen, if any.
	base string
}

// Load reads a plan and its journal, and writes nothing. An invalid plan gives plan.Problems. Close it after use.
func (p *Project) Load(source plan.Source, options plan.Options) (*Plan, error) {
	dir := journal.DirOf(p.Repo.CommonDir, source.ID)
	store, err := state.Open(dir, source.Name)
	if err != nil {
		return nil, err
	}
	loaded, foreign := &Plan{Project: p, Source: source, Dir: dir, Store: store}, source.Foreign()
	// Another tool's file has no place for checks, so those of the last run stand for them.
	if (options.Lenient || foreign) && options.ExtraChecks == nil && store.LastRun != nil {
		options.ExtraChecks = store.LastRun.Checks
	}
	if loaded.ExtraChecks = options.ExtraChecks; foreign {
		read, err := importer.Load(source, importer.Options{Options: options, Root: p.Repo.Root, Past: store.State, Live: dir.Running()})
		if err != nil {
			return nil, err
		}
		loaded.Plan, loaded.Warnings, loaded.Format, loaded.Guesses = read.Plan, read.Warnings, read.Format, read.Guesses
		store.Tag = source.Tag
		store.Assume(read.Events)
	} else if source.Tag != "" {
		return nil, fmt.Errorf("--tag is for Task Master and beads files, and %s is pawl's own; leave it out", source.Name)
	} else if loaded.Plan, loaded.Warnings = plan.Load(source, options); loaded.Plan == nil {
		return nil, loaded.Warnings
	}
	loaded.options, loaded.readAt = options, store.Seq
	loaded.layOverJournal()
	return loaded, nil
}

// layOverJournal gives the plan the tasks that pawl added, and applies what its file says now of tasks that the journal
// knows otherwise.
func (p *Plan) layOverJournal() {
	base := p.base
	if len(p.Store.Steps) > 0 || p.Store.Landing != nil {
		base = cmp.Or(base, p.Store.ChosenBase)
	}
	p.Plan, p.added = p.With(p.Store.Added).On(base), len(p.Store.Added)
	p.Store.Import(p.Plan)
	if p.Format == "" { // Another tool's tasks get their ids from what they are.
		p.Store.MarkReused(proof.New(p.Plan, proof.Options{}).Reused(p.Store.State))
	}
}

// UseBase puts a branch, tag or commit in the place of the plan's `base`. Once work has landed on it, it stays the plan's.
func (p *Plan) UseBase(base string) error {
	if base == "" {
		return nil
	}
	if now := cmp.Or(p.Base, p.Store.BaseBranch); len(p.Store.Steps) > 0 && base != now {
		return Refuse("work of plan %s has landed on top of %s, so --base cannot change that; leave it out, or start another plan",
			p.ID, cmp.Or(now, git.Short(p.Store.Start())))
	}
	p.Plan, p.base = p.On(base), base
	return nil
}

// KilledAt returns when the plan's last run was last alive, if it never ended, and otherwise zero.
func (p *Plan) KilledAt() time.Time {
	if run := p.Store.LastRun; run != nil && run.Ended.IsZero() {
		return p.Dir.LastPulse(run.Seq)
	}
	return time.Time{}
}

// Close makes what was recorded durable.
func (p *Plan) Close() error { return p.Store.Close() }

// Find returns a task, or an error that suggests the id that was probably meant.
func (p *Plan) Find(id string) (*plan.Task, error) {
	if task := p.Task(id); task != nil {
		return task, nil
	}
	ids := make([]string, len(p.Tasks))
	for i, task := range p.Tasks {
		ids[i] = task.ID
	}
	if near := text.Nearest(id, ids); near != "" {
		return nil, fmt.Errorf("plan %s has no task %q (did you mean %s?)", p.ID, id, near)
	}
	return nil, fmt.Errorf("plan %s has no task %q; `pawl status %s` lists its tasks", p.ID, id, p.ID)
}

// Refusal is an error that means "no": the request was understood, and the facts are against it.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Refuse returns a Refusal.
func Refuse(format string, args ...any) error { return Refusal(fmt.Sprintf(format, args...)) }
