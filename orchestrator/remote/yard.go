package remote

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"

	"github.com/pawl-run/pawl/orchestrator/internal/local"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/shared/paths"
	"github.com/pawl-run/pawl/store/config"
)

// yard is a worker's folder: its clone in repo, and its worktrees beside that. One worker has it at a time.
type yard struct {
	dir      string
	lock     *flock.Flock
	project  *project.Project
	settings config.Config

	mu sync.Mutex
	// executors has one for each way in which runs have asked for worktrees to be made.
	executors map[string]*local.Executor
}

var errTaken = errors.New("another worker uses it")

func openYard(ctx context.Context, dir, remote string) (y *yard, err error) {
	if dir != "" {
		y, err = lockYard(dir)
	} else {
		y, err = lockFreeYard(remote)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot take the worker's folder: %w; name another with --dir", err)
	}
	if err := y.load(ctx, remote); err != nil {
		y.close()
		return nil, err
	}
	return y, nil
}

// lockFreeYard takes the first that is free, so that a restarted worker finds what a killed one left.
func lockFreeYard(remote string) (*yard, error) {
	state, err := paths.State()
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256([]byte(git.Shown(remote)))
	for n := 1; ; n++ {
		if y, err := lockYard(filepath.Join(state, "workers", fmt.Sprintf("%x-%d", sum[:4], n))); !errors.Is(err, errTaken) {
			return y, err
		}
	}
}

func lockYard(dir string) (*yard, error) {
	dir, err := filepath.Abs(dir)
	if err := errors.Join(err, os.MkdirAll(dir, 0o700)); err != nil {
		return nil, err
	}
	y := &yard{dir: paths.Real(dir), lock: flock.New(filepath.Join(dir, "worker.lock")), executors: map[string]*local.Executor{}}
	free, err := y.lock.TryLock()
	if err == nil && !free {
		err = fmt.Errorf("%s: %w", dir, errTaken)
	}
	return y, err
}

func (y *yard) load(ctx context.Context, remote string) (err error) {
	root := filepath.Join(y.dir, "repo")
	if _, err := os.Stat(filepath.Join(root, ".git")); err != nil {
		if err := clone(ctx, remote, root); err != nil {
			return err
		}
	}
	if y.project, err = project.Open(ctx, root); err != nil {
		return err
	}
	if y.settings, err = y.project.Settings(); err != nil {
		return err
	}
	return errors.Join(y.project.Repo.BreakRefLocks("refs/pawl"), y.project.Repo.BreakRefLocks(lastBaseRef), y.project.Repo.Compact(ctx))
}

// clone leaves root either as it was or a whole repository. Files that the user put there stay.
func clone(ctx context.Context, remote, root string) error {
	scratch, err := os.MkdirTemp(filepath.Dir(root), "cloning-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	if err := git.Clone(ctx, remote, scratch); err != nil {
		return unusableRemote(remote, err)
	}
	return errors.Join(os.MkdirAll(root, 0o700), os.Rename(filepath.Join(scratch, ".git"), filepath.Join(root, ".git")))
}

// executor returns one that serves a request, and keeps its logs and refs on that shelf.
func (y *yard) executor(ctx context.Context, r request, shelf string) (*local.Executor, error) {
	settings := y.settings
	settings.Worktree, settings.Sandbox = r.Worktree, settings.Sandbox || r.Sandbox
	key, err := json.Marshal(request{Worktree: settings.Worktree, Sandbox: settings.Sandbox})
	if err != nil {
		return nil, err
	}
	y.mu.Lock()
	defer y.mu.Unlock()
	shared := y.executors[string(key)]
	if shared == nil {
		if shared, err = local.OpenIn(ctx, y.project, settings, filepath.Join(y.dir, "worktrees")); err != nil {
			return nil, err
		}
		y.executors[string(key)] = shared
	}
	own := *shared
	own.Shelf = shelf
	return &own, nil
}

func (y *yard) close() {
	for _, executor := range y.executors {
		executor.Pool.Close()
	}
	_ = y.lock.Unlock()
}
