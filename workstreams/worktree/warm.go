package worktree

import (
	"context"
	"path/filepath"

	"github.com/sourcegraph/conc"
)

// Warm starts to get so many worktrees checked out and set up before they are asked for, and returns a function
// that waits for that. Acquire waits for one of them rather than make another. A failure is left for their first use to report.
func (p *Pool) Warm(ctx context.Context, kind Kind, count int, commit string) (wait func()) {
	var slots []*Slot
	for range count {
		if slot, err := p.Acquire(kind, commit); err == nil {
			slots = append(slots, slot)
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	var workers conc.WaitGroup
	for _, slot := range slots {
		p.warming[kind]++
		workers.Go(func() {
			_ = slot.Prepare(ctx, commit, filepath.Join(slot.side, "warm.log"))
			p.Release(slot)
			p.mu.Lock()
			defer p.mu.Unlock()
			p.warming[kind]--
			p.warmed.Broadcast()
		})
	}
	return workers.Wait
}
