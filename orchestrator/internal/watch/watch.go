// Package watch notices changes to what is the user's and within a session's reach:
// their checkout, the stash, and the repository's configuration.
package watch

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/shared/text"
)

// Watcher compares each look with the one before. One look must end before the next begins.
type Watcher struct {
	repo *git.Repo
	last view
}

type view struct {
	// files maps each uncommitted path to its size and time.
	files   map[string]string
	head    string
	stashes []string
	config  string
}

// Start takes the first look.
func Start(ctx context.Context, repo *git.Repo) (w *Watcher, err error) {
	w = &Watcher{repo: repo}
	w.last, err = w.look(ctx)
	return w, err
}

// Uncommitted lists the paths that were staged, edited or untracked at the last look.
func (w *Watcher) Uncommitted() []string { return slices.Sorted(maps.Keys(w.last.files)) }

// Changes says what is different since the last look, a sentence each.
func (w *Watcher) Changes(ctx context.Context) ([]string, error) {
	now, err := w.look(ctx)
	if err != nil {
		return nil, err
	}
	before := w.last
	w.last = now

	var changes, paths []string
	for path, stamp := range now.files {
		if before.files[path] != stamp {
			paths = append(paths, path)
		}
	}
	for path := range before.files {
		if _, still := now.files[path]; !still {
			paths = append(paths, path)
		}
	}
	if slices.Sort(paths); len(paths) > 0 {
		changes = append(changes, "files changed in your checkout: "+text.List(paths, 10))
	}
	if now.head != before.head {
		changes = append(changes, fmt.Sprintf("HEAD of your checkout moved from %s to %s", git.Short(before.head), git.Short(now.head)))
	}
	for _, stash := range before.stashes {
		if !slices.Contains(now.stashes, stash) {
			changes = append(changes, fmt.Sprintf("an entry was taken off your stash (`git stash store %s` puts it back)", stash))
		}
	}
	if slices.ContainsFunc(now.stashes, func(stash string) bool { return !slices.Contains(before.stashes, stash) }) {
		changes = append(changes, "an entry was put on your stash (see `git stash list`)")
	}
	if now.config != before.config {
		changes = append(changes, "the repository's git configuration changed (see `git config --local --list`)")
	}
	return changes, nil
}

func (w *Watcher) look(ctx context.Context) (v view, err error) {
	paths, err := w.repo.Uncommitted(ctx)
	if err != nil {
		return v, err
	}
	v.files = make(map[string]string, len(paths))
	for _, path := range paths {
		info, err := os.Lstat(filepath.Join(w.repo.Root, path))
		switch {
		case err != nil:
			v.files[path] = "gone"
		case !isOurOutput(info):
			v.files[path] = fmt.Sprint(info.Size(), info.ModTime().UnixNano())
		}
	}
	if v.head, err = w.repo.Resolve(ctx, "HEAD"); err != nil {
		return v, err
	}
	config, _ := os.ReadFile(filepath.Join(w.repo.CommonDir, "config"))
	v.config = string(config)
	v.stashes, err = w.repo.Stashes(ctx)
	return v, err
}

// isOurOutput is true of the file in `pawl run > log`.
func isOurOutput(info os.FileInfo) bool {
	return slices.ContainsFunc([]*os.File{os.Stdout, os.Stderr}, func(stream *os.File) bool {
		own, err := stream.Stat()
		return err == nil && os.SameFile(own, info)
	})
}
