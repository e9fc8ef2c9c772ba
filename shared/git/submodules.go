package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// ErrSubmodule means that a commit points into a submodule at a commit that is not there.
var ErrSubmodule = errors.New("a submodule lacks the commit that it should be at")

type submodule struct{ path, commit string }

func (w *Worktree) submodules(ctx context.Context) ([]submodule, error) {
	return w.repo.submodulesIn(ctx, w.call())
}

func (r *Repo) submodulesIn(ctx context.Context, c call) ([]submodule, error) {
	if !isRegular(filepath.Join(c.dir, ".gitmodules")) {
		return nil, nil
	}
	out, err := r.runWith(ctx, c, "ls-files", "-z", "--stage")
	var found []submodule
	for _, entry := range fields(out) {
		if rest, ok := strings.CutPrefix(entry, "160000 "); ok {
			commit, _, _ := strings.Cut(rest, " ")
			_, path, _ := strings.Cut(rest, "\t")
			found = append(found, submodule{path: path, commit: commit})
		}
	}
	return found, err
}

// checkOutSubmodules gives the worktree the submodules that the user's checkout has.
// They borrow its objects: `git submodule update` would need the network, and would write to the shared configuration.
func (w *Worktree) checkOutSubmodules(ctx context.Context) error {
	return w.repo.copySubmodules(ctx, w.call(), w.repo.Root)
}

func (r *Repo) copySubmodules(ctx context.Context, parent call, source string) error {
	submodules, err := r.submodulesIn(ctx, parent)
	if err != nil {
		return err
	}
	for _, sub := range submodules {
		from, to := filepath.Join(source, sub.path), filepath.Join(parent.dir, sub.path)
		if _, err := os.Lstat(filepath.Join(from, ".git")); err != nil {
			continue
		}
		if !isDir(filepath.Join(to, ".git")) {
			if err := RemoveAll(to); err != nil {
				return err
			}
			if _, err := r.run(ctx, "clone", "--quiet", "--shared", "--no-checkout", "--", from, to); err != nil {
				return err
			}
		}
		inside := call{dir: to, options: []string{"--git-dir", filepath.Join(to, ".git")}}
		if _, err := r.runWith(ctx, inside, "checkout", "--quiet", "--force", "--detach", sub.commit); err != nil {
			return fmt.Errorf("%w: %s, %s; fetch it there in your checkout (%w)", ErrSubmodule, sub.path, Short(sub.commit), err)
		}
		if _, err := r.runWith(ctx, inside, "clean", "-ffdxq"); err != nil {
			return err
		}
		if err := r.copySubmodules(ctx, inside, from); err != nil {
			return err
		}
	}
	return nil
}

// changedSubmodules lists those with edits or commits, which a snapshot of the outer repository cannot hold.
func (w *Worktree) changedSubmodules(ctx context.Context, submodules []submodule) []string {
	var changed []string
	for _, sub := range submodules {
		dir := filepath.Join(w.Dir, sub.path)
		if entries, _ := os.ReadDir(dir); len(entries) == 0 {
			continue
		}
		inside := call{dir: dir, options: []string{"--git-dir", filepath.Join(dir, ".git")}}
		head, _ := w.repo.runWith(ctx, inside, "rev-parse", "HEAD")
		if edits, err := w.repo.runWith(ctx, inside, "status", "--porcelain"); err != nil || edits != "" || head != sub.commit {
			changed = append(changed, sub.path)
		}
	}
	return changed
}
