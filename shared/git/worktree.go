package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// Worktree is a detached worktree that pawl lends to programs it does not trust to be tidy.
//
// Pawl works on it through an index of its own and names the git directory itself, so a deleted
// .git, a lock file, a rebase or a skip-worktree bit cannot hide a file from it or stop it.
type Worktree struct {
	Dir string

	repo  *Repo
	admin string // git's record of the worktree, under <common dir>/worktrees
}

const (
	ownIndex = "pawl-index"
	// resetMark is the reflog entry at which a borrower's history begins.
	resetMark = "pawl: reset"
)

// call addresses the worktree's files and pawl's index, and depends on nothing that a borrower uses.
func (w *Worktree) call() call {
	return call{
		dir:     w.Dir,
		options: slices.Concat(wholeTree, []string{"--git-dir", w.repo.CommonDir, "--work-tree", w.Dir}),
		env:     []string{"GIT_INDEX_FILE=" + filepath.Join(w.admin, ownIndex)},
	}
}

// borrowersCall addresses the HEAD and the index that a borrower sees.
func (w *Worktree) borrowersCall() call {
	return call{dir: w.Dir, options: []string{"--git-dir", w.admin, "--work-tree", w.Dir}}
}

func (w *Worktree) run(ctx context.Context, args ...string) (string, error) {
	return w.repo.runWith(ctx, w.call(), args...)
}

func (w *Worktree) exists() bool {
	return w.admin != "" && owns(w.admin, w.Dir) && isDir(w.Dir)
}

// Reset makes the worktree a clean checkout of commit, and reports whether it had to be made anew.
// Of all that is not in the commit, only what matches keep survives; its patterns are as in .gitignore.
func (w *Worktree) Reset(ctx context.Context, commit string, keep []string) (fresh bool, err error) {
	if w.exists() {
		if err := w.reset(ctx, commit, keep); err == nil || ctx.Err() != nil {
			return false, err
		}
	}
	if err := w.create(ctx, commit); err != nil {
		return true, err
	}
	return true, w.reset(ctx, commit, keep)
}

func (w *Worktree) reset(ctx context.Context, commit string, keep []string) error {
	if err := w.forgetBorrower(); err != nil {
		return err
	}
	if _, err := w.repo.runWith(ctx, w.borrowersCall(), "update-ref", "--no-deref", "--create-reflog", "-m", resetMark, "HEAD", commit); err != nil {
		return err
	}
	if err := w.Overlay(ctx, commit); err != nil {
		return err
	}
	args := []string{"clean", "-ffdxq"}
	for _, pattern := range keep {
		args = append(args, "--exclude", pattern)
	}
	if _, err := w.run(ctx, args...); err != nil {
		return err
	}
	return w.checkOutSubmodules(ctx)
}

// forgetBorrower drops all the git state that a borrower may have left, and mends the .git link.
func (w *Worktree) forgetBorrower() error {
	entries, err := os.ReadDir(w.admin)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if !slices.Contains([]string{"HEAD", "commondir", "gitdir", "refs", "reftable", ownIndex}, entry.Name()) {
			if err := RemoveAll(filepath.Join(w.admin, entry.Name())); err != nil {
				return err
			}
		}
	}
	link, want := filepath.Join(w.Dir, ".git"), "gitdir: "+w.admin+"\n"
	if have, err := os.ReadFile(link); err == nil && string(have) == want {
		return nil
	}
	if err := RemoveAll(link); err != nil {
		return err
	}
	return os.WriteFile(link, []byte(want), 0o600)
}

// Overlay makes the tracked files those of tree and leaves HEAD, so that any difference shows as staged work.
func (w *Worktree) Overlay(ctx context.Context, tree string) error {
	if _, err := w.run(ctx, "read-tree", "--reset", "-u", tree); err != nil {
		return err
	}
	// Git replaces an index by renaming, so a hard link is a copy that costs nothing and shows whether it was used.
	own, lent := filepath.Join(w.admin, ownIndex), filepath.Join(w.admin, "index")
	if err := os.Remove(lent); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if os.Link(own, lent) == nil {
		return nil
	}
	content, err := os.ReadFile(own)
	if err != nil {
		return fmt.Errorf("copy the index: %w", err)
	}
	return os.WriteFile(lent, content, 0o600)
}

// Untracked lists all that is in the worktree and not in its commit, ignored or not. A folder stands for its content.
func (w *Worktree) Untracked(ctx context.Context) ([]string, error) {
	out, err := w.run(ctx, "ls-files", "-z", "--others", "--directory")
	return fields(out), err
}

// Tracked lists the files of the tree that the worktree was last given or last saved as, each as "mode id 0\tpath".
func (w *Worktree) Tracked(ctx context.Context) ([]string, error) {
	out, err := w.run(ctx, "ls-files", "-z", "--stage")
	return fields(out), err
}
