package travel

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path"
	"strings"

	"github.com/pawl-run/pawl/orchestrator/internal/branch"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/shared/glob"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
)

// receive takes in a journal that holds all of this clone's. Each step can be repeated, so an interrupted sync is finished by the next.
func (t *trip) receive(ctx context.Context, theirs []byte) error {
	if len(theirs) == 0 {
		return nil
	}
	if err := t.dir.Extend(theirs); err != nil {
		return err
	}
	store, err := state.Open(t.dir, "")
	if err != nil {
		return err
	}
	for ref, commit := range t.theirs {
		if strings.HasPrefix(ref, journal.RefsOf(t.Plan)+"/attempts/") {
			if err := t.repo.SetRef(ctx, ref, commit); err != nil {
				return err
			}
		}
	}
	return errors.Join(t.receivePlanFiles(ctx), t.receiveBranch(ctx, store.State))
}

func (t *trip) receiveBranch(ctx context.Context, st *state.State) error {
	b := &branch.Branch{Repo: t.repo, Plan: &plan.Plan{ID: t.Plan}}
	here, err := b.Tip(ctx)
	if err != nil || here == st.Tip() || st.Tip() == "" {
		return err
	}
	if !stoodAt(st, here) {
		return project.Refuse("%s has commits here that pawl did not land, so it stays at %s; rename it, and sync again", t.branch(), git.Short(here))
	}
	return b.Move(ctx, here, st.Tip())
}

// planFiles maps the files that travel with the journal to their paths in a folder here.
// A plan outside the repository stays where it is.
func (t *trip) planFiles() (folder string, files map[string]string) {
	owner := t.dir.Owner()
	if owner == project.OneOffName(t.Plan) {
		return string(t.dir), map[string]string{planFile: path.Base(owner)}
	}
	if normal, err := glob.Normalize(owner); err != nil || normal != owner || strings.HasSuffix(owner, "config.toml") {
		return t.repo.Root, nil
	}
	files = map[string]string{planFile: owner}
	if path.Base(owner) == "plan.toml" {
		files[narrativeFile] = path.Join(path.Dir(owner), narrativeFile)
	}
	return t.repo.Root, files
}

// receivePlanFiles writes those that this checkout lacks, as a plan need not be committed. It overwrites none.
func (t *trip) receivePlanFiles(ctx context.Context) error {
	folder, files := t.planFiles()
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	for name, file := range files {
		shown := path.Join(path.Dir(t.dir.Owner()), path.Base(file))
		theirs, err := t.repo.ReadFile(ctx, t.theirs[t.journalRef()], name)
		if err != nil {
			return err
		}
		switch ours, err := root.ReadFile(file); {
		case theirs == nil:
		case errors.Is(err, os.ErrNotExist):
			if err := errors.Join(root.MkdirAll(path.Dir(file), 0o777), root.WriteFile(file, theirs, 0o666)); err != nil {
				return err
			}
			t.note("wrote %s; read its commands before you run it", shown)
		case t.Received > 0 && !bytes.Equal(ours, theirs):
			t.note("your %s differs from theirs, and was kept; see `git show %s:%s`", shown, fetched(t.journalRef()), name)
		}
	}
	return nil
}
