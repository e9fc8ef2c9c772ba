package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Worktree is a detached worktree that pawl lends to programs it does not trust to be tidy.
//
// Pawl works on it through an index of its own and names the git directory itself, so a deleted
// .git, a lock file, a rebase or a skip-worktree bit cannot hide a file from it or stop it.
type Worktree struct {
	Dir string

	repo  *Repo
	admin string // git's record of the worktree, under <common dir>/worktrees
	known known
}

const (
	ownIndex = "pawl-index"
	// resetMark is the reflog entry at which a borrower's history begins.
	resetMark = "pawl: reset"
)

// everyChange turns off the short cuts by which git may miss an edit.
var everyChange = []string{"-c", "core.trustctime=true", "-c", "core.checkStat=default", "-c", "core.untrackedCache=false"}

// call addresses the worktree's files and pawl's index, and depends on nothing that a borrower uses.
func (w *Worktree) call() call {
	return call{
		dir:     w.Dir,
		options: slices.Concat(wholeTree, everyChange, []string{"--git-dir", w.repo.CommonDir, "--work-tree", w.Dir}),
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
// Of all that is not in the commit, only what matches the globs in keep survives.
func (w *Worktree) Reset(ctx context.Context, commit string, keep []string) (fresh bool, err error) {
	if w.exists() {
		if w.resetKnown(ctx, commit, keep) {
			return false, nil
		}
		if err := w.reset(ctx, commit, keep); err == nil || ctx.Err() != nil {
			return false, err
		}
	}
	if err := w.create(ctx, commit); err != nil {
		return true, err
	}
	return true, w.reset(ctx, commit, keep)
}

// At reports whether the worktree was last reset to commit, which makes another reset to it cheap.
func (w *Worktree) At(commit string) bool { return w.known.tree == commit }

// resetKnown resets a worktree whose files are known, by changing only what differs. It reports whether that worked.
func (w *Worktree) resetKnown(ctx context.Context, commit string, keep []string) bool {
	was := w.known
	usable := was.tree != "" && (was.saved || !was.keeps && w.untouched())
	w.known = known{}
	if !usable || w.forgetBorrower(ctx) != nil || w.startHead(ctx, commit) != nil {
		return false
	}
	if was.saved {
		if removedLink, err := w.clean(ctx, keep); err != nil || removedLink {
			return false
		}
	}
	if was.tree != commit {
		if _, err := w.run(ctx, "read-tree", "-m", "-u", was.tree, commit); err != nil {
			return false
		}
	}
	return !isRegular(filepath.Join(w.Dir, ".gitmodules")) && w.lendIndex() == nil && w.remember(commit, keep) == nil
}

func (w *Worktree) remember(commit string, keep []string) error {
	now, err := w.clock()
	if err == nil {
		w.known = known{tree: commit, at: now, keeps: len(keep) > 0}
	}
	return err
}

func (w *Worktree) reset(ctx context.Context, commit string, keep []string) error {
	if err := w.forgetBorrower(ctx); err != nil {
		return err
	}
	if err := w.detach(ctx, commit, resetMark); err != nil {
		return err
	}
	if err := w.Overlay(ctx, commit); err != nil {
		return err
	}
	removedLink, err := w.clean(ctx, keep)
	if err != nil {
		return err
	}
	if removedLink {
		// Git takes a tracked folder that was moved, and linked to, for unchanged.
		if err := w.Overlay(ctx, commit); err != nil {
			return err
		}
	}
	tracked, err := w.Tracked(ctx)
	if err != nil {
		return err
	}
	if err := w.removeNestedGit(tracked); err != nil {
		return err
	}
	if submodules := submodulesAmong(tracked); len(submodules) > 0 {
		return w.repo.copySubmodules(ctx, submodules, w.repo.Root, w.Dir)
	}
	return w.remember(commit, keep)
}

// detach points the worktree's HEAD at commit, and leaves the branch that it may have been on.
func (w *Worktree) detach(ctx context.Context, commit, why string) error {
	_, err := w.repo.runWith(ctx, w.borrowersCall(), "update-ref", "--no-deref", "--create-reflog", "-m", why, "HEAD", commit)
	return err
}

// startHead detaches HEAD at a commit that is known to exist. Where refs are files it writes them itself,
// which saves a git process for every session and gate run.
func (w *Worktree) startHead(ctx context.Context, commit string) error {
	if !IsID(commit) || isDir(filepath.Join(w.admin, "reftable")) {
		return w.detach(ctx, commit, resetMark)
	}
	head := filepath.Join(w.admin, "HEAD")
	if have, _ := os.ReadFile(head); !isRegular(head) || string(have) != commit+"\n" {
		if err := os.WriteFile(head+".lock", []byte(commit+"\n"), 0o600); err != nil {
			return err
		}
		if err := os.Rename(head+".lock", head); err != nil {
			return err
		}
	}
	entry := fmt.Sprintf("%s %[1]s pawl <pawl@localhost> %d +0000\t%s\n", commit, time.Now().Unix(), resetMark)
	return os.WriteFile(filepath.Join(w.admin, "logs", "HEAD"), []byte(entry), 0o600)
}

// forgetBorrower drops all the git state that a borrower may have left, and mends the .git link.
func (w *Worktree) forgetBorrower(ctx context.Context) error {
	entries, err := os.ReadDir(w.admin)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if !slices.Contains([]string{"HEAD", "commondir", "gitdir", "refs", "reftable", "modules", ownIndex}, entry.Name()) {
			if err := RemoveAll(filepath.Join(w.admin, entry.Name())); err != nil {
				return err
			}
		}
	}
	if err := w.emptyReflog(ctx); err != nil {
		return err
	}
	link, want := filepath.Join(w.Dir, ".git"), "gitdir: "+w.admin+"\n"
	if isRegular(link) {
		if have, _ := os.ReadFile(link); string(have) == want {
			return nil
		}
	}
	if err := RemoveAll(link); err != nil {
		return err
	}
	return os.WriteFile(link, []byte(want), 0o600)
}

// emptyReflog leaves HEAD a reflog with no entries. Git writes to one that exists, whatever its settings.
func (w *Worktree) emptyReflog(ctx context.Context) error {
	if isDir(filepath.Join(w.admin, "reftable")) {
		// This fails where there is no reflog yet.
		_, _ = w.repo.runWith(ctx, w.borrowersCall(), "reflog", "expire", "--expire=all", "HEAD")
		return nil
	}
	logs := filepath.Join(w.admin, "logs")
	return errors.Join(os.Mkdir(logs, 0o700), os.WriteFile(filepath.Join(logs, "HEAD"), nil, 0o600))
}

// Overlay makes the tracked files those of tree and leaves HEAD, so that any difference shows as staged work.
func (w *Worktree) Overlay(ctx context.Context, tree string) error {
	w.known = known{}
	if _, err := w.run(ctx, "read-tree", "--reset", "-u", tree); err != nil {
		return err
	}
	return w.lendIndex()
}

func (w *Worktree) lendIndex() error {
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

// Ignored returns those of the untracked paths that git ignores.
func (w *Worktree) Ignored(ctx context.Context, paths []string) ([]string, error) {
	if len(paths) == 0 {
		return nil, nil
	}
	c := w.call()
	// The prefix keeps a leading colon from being read as pathspec magic.
	c.stdin = "./" + strings.Join(paths, "\x00./") + "\x00"
	out, err := w.repo.runWith(ctx, c, "check-ignore", "-z", "--stdin")
	if exitedWith(err, 1) {
		return nil, nil
	}
	ignored := fields(out)
	for i, path := range ignored {
		ignored[i] = strings.TrimPrefix(path, "./")
	}
	return ignored, err
}

// Tracked lists the files of the tree that the worktree was last given or last saved as, each as "mode id 0\tpath".
func (w *Worktree) Tracked(ctx context.Context) ([]string, error) {
	out, err := w.run(ctx, "ls-files", "-z", "--stage")
	return fields(out), err
}
