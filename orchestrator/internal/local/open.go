package local

import (
	"context"

	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/store/config"
	"github.com/pawl-run/pawl/workstreams/worktree"
)

// Open returns the executor of a project. It creates nothing yet. Close its Pool after use.
func Open(ctx context.Context, p *project.Project, settings config.Config) (*Executor, error) {
	stateDir, err := p.StateDir()
	if err != nil {
		return nil, err
	}
	pool, err := worktree.NewPool(ctx, p.Repo, stateDir, settings.Worktree)
	return &Executor{Repo: p.Repo, Pool: pool}, err
}
