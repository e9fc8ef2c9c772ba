package travel

import (
	"context"
	"os"
	"path/filepath"

	"github.com/pawl-run/pawl/orchestrator/internal/continuation"
	"github.com/pawl-run/pawl/orchestrator/internal/local"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/state"
)

func (t *trip) send(ctx context.Context, ours []byte) error {
	store, err := state.Open(t.dir, "")
	if err != nil {
		return err
	}
	for id, task := range store.InFlight() {
		if task.HasSession() || store.Landing != nil {
			return project.Refuse("a run died during task %s, and what it left is only on this machine; "+
				"run `%s`, and then sync", id, continuation.Command(t.Plan, store.State))
		}
	}
	updates, err := t.savedWork(ctx, store.State)
	if err != nil {
		return err
	}
	if ref := git.BranchRef(t.branch()); store.Tip() != "" && t.theirs[ref] != store.Tip() {
		if !stoodAt(store.State, t.theirs[ref]) && !t.repo.Contains(ctx, t.branch(), t.theirs[ref]) {
			return project.Refuse("someone else moved %s on %s, and nothing was overwritten; merge %s into it, run with --adopt, and sync again",
				t.branch(), t.remote, fetched(ref))
		}
		updates = append(updates, git.Update{Ref: ref, Commit: store.Tip(), Old: t.theirs[ref]})
	}
	commit, err := t.commitJournal(ctx, ours)
	if err != nil {
		return err
	}
	return t.repo.Push(ctx, t.remote, append(updates, git.Update{Ref: t.journalRef(), Commit: commit, Old: t.theirs[t.journalRef()]}))
}

// savedWork picks the work that another clone would go on from. A session's own commits are part of it,
// and stay here if they hold a file that was copied from this checkout, such as .env.
func (t *trip) savedWork(ctx context.Context, st *state.State) (updates []git.Update, err error) {
	settings, err := t.project.Settings()
	if err != nil {
		return nil, err
	}
	executor, err := local.OpenUnchecked(ctx, t.project, settings)
	if err != nil {
		return nil, err
	}
	for id, task := range st.Tasks() {
		if task.Settled() || task.Author() == nil {
			continue
		}
		saved := []*journal.Candidate{task.Work}
		if task.Frozen != nil && task.Frozen.Attempt != task.Work.Attempt {
			saved = append(saved, task.Frozen)
		}
		for _, work := range saved {
			ref := journal.AttemptRef(t.Plan, id, work.Attempt)
			here, err := t.repo.Resolve(ctx, work.Snapshot)
			if err != nil {
				return nil, err
			}
			if here == "" || t.theirs[ref] == here {
				continue
			}
			private, err := t.repo.Touches(ctx, work.Base, work.Snapshot, executor.Pool.Private())
			if err != nil {
				return nil, err
			}
			if private {
				t.note("the saved work of %s stays here: its session committed a file that was copied from your checkout", id)
				continue
			}
			updates = append(updates, git.Update{Ref: ref, Commit: work.Snapshot, Old: t.theirs[ref]})
		}
	}
	return updates, nil
}

func (t *trip) commitJournal(ctx context.Context, ours []byte) (string, error) {
	files := map[string][]byte{journalFile: ours}
	folder, travelling := t.planFiles()
	for name, path := range travelling {
		if content, err := os.ReadFile(filepath.Join(folder, path)); err == nil {
			files[name] = content
		}
	}
	var parents []string
	if previous := t.theirs[t.journalRef()]; previous != "" {
		parents = append(parents, previous)
	}
	return t.repo.CommitFiles(ctx, files, "The journal of "+t.Plan, parents...)
}
