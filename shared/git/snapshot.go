package git

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Snapshot is what could be saved of a worktree.
type Snapshot struct {
	// Commit descends from the commit that the worktree was reset to.
	Commit string
	// Strays are commits that were made and then left behind, and do not merge with the rest.
	Strays []string
	// Moved lists nested git directories, which no commit can hold. They now lie under the rescue folder.
	Moved []string
	// Incomplete says what is in the worktree and not in Commit. The worktree must then not be cleaned.
	Incomplete string
}

// Snapshot commits all that was done in the worktree since it was reset to start, committed or not.
// It leaves out ignored files, and untracked ones for which skip is true.
func (w *Worktree) Snapshot(ctx context.Context, start, message, rescue string, skip func(path string) bool) (Snapshot, error) {
	var snap Snapshot
	usedGit, err := w.prepareOwnIndex(ctx, start)
	if err != nil {
		return snap, err
	}
	submodules, err := w.submodules(ctx)
	if err != nil {
		return snap, err
	}
	skipped, nested := w.survey(submodules, skip)
	if snap.Moved, err = w.rescueNested(ctx, nested, rescue); err != nil {
		return snap, err
	}
	if snap.Incomplete, err = w.addAll(ctx, skipped); err != nil {
		return snap, err
	}
	if changed := w.changedSubmodules(ctx, submodules); len(changed) > 0 {
		snap.Incomplete = "it has work inside the submodule " + strings.Join(changed, ", ")
	}
	if usedGit {
		w.addForced(ctx, skip)
	}
	tree, err := w.run(ctx, "write-tree")
	if err != nil {
		return snap, err
	}
	parents := []string{start}
	if usedGit {
		if tree, parents, snap.Strays, err = w.withBorrowersCommits(ctx, start, tree); err != nil {
			return snap, err
		}
	}
	snap.Commit, err = w.repo.CommitTree(ctx, Pawl, tree, message, parents...)
	return snap, err
}

// prepareOwnIndex makes sure that pawl's index can be written, and reports whether the borrower wrote theirs.
func (w *Worktree) prepareOwnIndex(ctx context.Context, start string) (usedGit bool, err error) {
	if !isDir(w.Dir) {
		return false, fmt.Errorf("the worktree %s is gone", w.Dir)
	}
	if w.admin == "" || !isDir(w.admin) {
		// The record was pruned. Any folder will do for the index, as the next Reset starts afresh.
		w.admin = w.Dir + ".index"
		if err := os.MkdirAll(w.admin, 0o700); err != nil {
			return false, err
		}
		_, err := w.run(ctx, "read-tree", start)
		return false, err
	}
	_ = os.Remove(filepath.Join(w.admin, ownIndex+".lock")) // Left if pawl was killed while saving.
	own, err := os.Stat(filepath.Join(w.admin, ownIndex))
	if err != nil {
		_, err := w.run(ctx, "read-tree", start)
		return true, err
	}
	lent, err := os.Stat(filepath.Join(w.admin, "index"))
	return err != nil || !os.SameFile(own, lent), nil
}

// survey finds the paths to skip, and the git directories that are neither the worktree's nor a submodule's.
func (w *Worktree) survey(submodules []submodule, skip func(string) bool) (skipped, nested []string) {
	_ = filepath.WalkDir(w.Dir, func(full string, entry fs.DirEntry, err error) error {
		if err != nil || full == w.Dir {
			return nil //nolint:nilerr // Git reports what cannot be read.
		}
		path := full[len(w.Dir)+1:]
		switch {
		case entry.Name() == ".git":
			if path != ".git" || entry.IsDir() {
				nested = append(nested, path)
			}
		case skip(path):
			skipped = append(skipped, path)
		case !slices.ContainsFunc(submodules, func(s submodule) bool { return s.path == path }):
			return nil
		}
		if entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	return skipped, nested
}

// rescueNested moves git directories out of the way, so that the files beside them can be saved as files.
func (w *Worktree) rescueNested(ctx context.Context, nested []string, rescue string) (moved []string, err error) {
	for _, path := range nested {
		if parent := filepath.Dir(path); parent != "." {
			if _, err := w.run(ctx, "check-ignore", "--quiet", "--", "./"+parent); err == nil {
				continue
			}
		}
		target := filepath.Join(rescue, path)
		if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
			return moved, err
		}
		if err := os.Rename(filepath.Join(w.Dir, path), target); err != nil {
			return moved, err
		}
		moved = append(moved, path)
	}
	return moved, nil
}

// addAll stages every change, and says what could not be staged.
func (w *Worktree) addAll(ctx context.Context, skipped []string) (incomplete string, err error) {
	c := w.call()
	c.stdin = nulJoined([]string{"."})
	if len(skipped) > 0 {
		// Naming an ignored path is an error, even to exclude it, and a tracked one must not be excluded.
		args := []string{"--literal-pathspecs", "ls-files", "-z", "--others", "--exclude-standard", "--directory", "--"}
		out, err := w.run(ctx, append(args, skipped...)...)
		if err != nil {
			return "", err
		}
		for _, path := range fields(out) {
			c.stdin += ":(exclude,literal)" + path + "\x00"
		}
	}
	_, err = w.repo.runWith(ctx, c, "add", "--all", "--ignore-errors", "--pathspec-from-file=-", "--pathspec-file-nul")
	if exitedWith(err, 1) {
		return err.Error(), nil
	}
	return "", err
}

// addForced stages the ignored files that the borrower staged on purpose.
// Their index may be beyond reading, and then holds nothing to add.
func (w *Worktree) addForced(ctx context.Context, skip func(string) bool) {
	out, _ := w.repo.runWith(ctx, w.borrowersCall(), "ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
	if forced := slices.DeleteFunc(fields(out), skip); len(forced) > 0 {
		c := w.call()
		c.stdin = nulJoined(forced)
		_, _ = w.repo.runWith(ctx, c, "update-index", "--add", "--remove", "-z", "--stdin")
	}
}

// withBorrowersCommits joins the files in the worktree with the commits that a change of branch took out of it.
func (w *Worktree) withBorrowersCommits(ctx context.Context, start, tree string) (joined string, parents, strays []string, err error) {
	head, left := w.movesSinceReset(ctx, start)
	parents = []string{start}
	if head == start && len(left) == 0 {
		return tree, parents, nil, nil
	}
	if head != start {
		parents = append(parents, head)
	}
	sofar, err := w.repo.CommitTree(ctx, Pawl, tree, "uncommitted work", head)
	if err != nil {
		return "", nil, nil, err
	}
	for _, commit := range left {
		if held, err := w.repo.IsAncestor(ctx, commit, sofar); err != nil || held {
			continue
		}
		merged, conflicts, err := w.repo.Merge(ctx, sofar, commit)
		if err != nil || len(conflicts) > 0 {
			strays = append(strays, commit)
			continue
		}
		if sofar, err = w.repo.CommitTree(ctx, Pawl, merged, "work left on another branch", sofar, commit); err != nil {
			return "", nil, nil, err
		}
		tree = merged
		if !slices.Contains(parents, commit) {
			parents = append(parents, commit)
		}
	}
	return tree, parents, strays, ctx.Err()
}

// movesSinceReset reads HEAD's reflog: where HEAD is, and which of the borrower's own commits it was
// taken away from by a checkout, or by a rebase that never finished. What a reset dropped was meant to go.
func (w *Worktree) movesSinceReset(ctx context.Context, start string) (head string, left []string) {
	out, _ := w.repo.runWith(ctx, w.borrowersCall(), "log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "HEAD", "--")
	entries := lines(out)
	if mark := slices.Index(entries, start+" "+resetMark); mark >= 0 {
		entries = entries[:mark]
	}
	head = start
	own := map[string]bool{start: true}
	rebasing := ""
	for _, entry := range slices.Backward(entries) {
		commit, action, _ := strings.Cut(entry, " ")
		action, _, _ = strings.Cut(action, ":")
		switch {
		case action == "checkout" && own[head]:
			left = append(left, head)
		case strings.HasSuffix(action, "(start)"):
			rebasing = head
		case strings.HasSuffix(action, "(finish)"), strings.HasSuffix(action, "(abort)"):
			rebasing = ""
		case strings.HasPrefix(action, "commit"):
			own[commit] = true
		}
		head = commit
	}
	if own[rebasing] {
		left = append(left, rebasing)
	}
	return head, left
}
