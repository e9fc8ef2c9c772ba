package git

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// followBorrowersIndex takes over what only the borrower's index can tell: which ignored files they staged or
// stopped tracking, and which files are absent only because of a sparse checkout.
// Their index may be beyond reading, and then tells nothing.
func (w *Worktree) followBorrowersIndex(ctx context.Context, skip func(string) bool) error {
	listing, err := w.repo.runWith(ctx, w.borrowersCall(), "ls-files", "-z", "-t", "--stage")
	if err != nil || listing == "" {
		return ctx.Err()
	}
	theirs := map[string]bool{}
	var hidden []string
	for _, entry := range fields(listing) {
		_, path, _ := strings.Cut(entry, "\t")
		theirs[path] = true
		if staged, ok := strings.CutPrefix(entry, "S "); ok {
			if _, err := os.Lstat(filepath.Join(w.Dir, path)); os.IsNotExist(err) {
				hidden = append(hidden, staged)
			}
		}
	}
	listIgnored := []string{"ls-files", "-z", "--cached", "--ignored", "--exclude-standard"}
	out, err := w.run(ctx, listIgnored...)
	if err != nil {
		return err
	}
	if err := w.updateIndex(ctx, slices.DeleteFunc(fields(out), func(path string) bool { return theirs[path] }), "--force-remove", "--stdin"); err != nil {
		return err
	}
	if out, err = w.repo.runWith(ctx, w.borrowersCall(), listIgnored...); err != nil {
		return err
	}
	forced := slices.DeleteFunc(fields(out), func(path string) bool {
		full := filepath.Join(w.Dir, path)
		return isDir(full) || !isFreeOfLinks(filepath.Dir(full)) || skipsAnyOf(skip, path)
	})
	if err := w.updateIndex(ctx, forced, "--add", "--remove", "--replace", "--stdin"); err != nil {
		return err
	}
	return w.updateIndex(ctx, hidden, "--index-info")
}

// skipsAnyOf reports whether skip is true of the path, or of a folder above it.
func skipsAnyOf(skip func(string) bool, path string) bool {
	return path != "." && (skip(path) || skipsAnyOf(skip, filepath.Dir(path)))
}

func (w *Worktree) updateIndex(ctx context.Context, input []string, options ...string) error {
	if len(input) == 0 {
		return nil
	}
	c := w.call()
	c.stdin = nulJoined(input)
	_, err := w.repo.runWith(ctx, c, append([]string{"update-index", "-z"}, options...)...)
	return err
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

// movesSinceReset reads HEAD's reflog: where HEAD is, and which of the borrower's own commits it was taken away
// from for good by a checkout, or by a rebase that never finished. What a reset or an amend dropped was meant to go.
func (w *Worktree) movesSinceReset(ctx context.Context, start string) (head string, left []string) {
	head = start
	own := map[string]bool{start: true}
	rebasing := ""
	for _, entry := range slices.Backward(w.reflog(ctx, start)) {
		commit, message, _ := strings.Cut(entry, " ")
		action, detail, _ := strings.Cut(message, ": ")
		switch {
		case action == "checkout":
			if own[head] {
				left = append(left, head)
			}
			left = slices.DeleteFunc(left, func(returnedTo string) bool { return returnedTo == commit })
		case strings.HasSuffix(action, "(start)"):
			rebasing = head
		case strings.HasSuffix(action, "(abort)"):
			rebasing = ""
		case strings.HasSuffix(action, "(finish)"):
			own[commit], rebasing = own[commit] || own[rebasing], ""
		case strings.HasPrefix(action, "commit"), action != "reset" && !strings.EqualFold(detail, "fast-forward"):
			own[commit] = true
		}
		head = commit
	}
	if own[rebasing] {
		left = append(left, rebasing)
	}
	return head, left
}

// reflog lists HEAD's moves since the reset, newest first, each as "commit message".
func (w *Worktree) reflog(ctx context.Context, start string) []string {
	read := func() (string, error) {
		return w.repo.runWith(ctx, w.borrowersCall(), "log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "HEAD", "--")
	}
	out, err := read()
	// Git shows no reflog while HEAD is on a branch without commits.
	if err != nil && w.detach(ctx, start, "checkout: leaving an unborn branch") == nil {
		out, _ = read()
	}
	entries := lines(out)
	if mark := slices.Index(entries, start+" "+resetMark); mark >= 0 {
		return entries[:mark]
	}
	return entries
}
