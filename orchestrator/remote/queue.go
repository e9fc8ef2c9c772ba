package remote

import (
	"context"
	"fmt"
	"sync"
	"time"

	"go.temporal.io/api/enums/v1"

	"github.com/pawl-run/pawl/orchestrator/internal/work"
	"github.com/pawl-run/pawl/shared/shell"
	"github.com/pawl-run/pawl/shared/text"
)

// queue notices when no worker serves a task queue. The server's own list of pollers cannot tell:
// it keeps dead workers for minutes, and drops busy ones.
type queue struct {
	name string

	mu         sync.Mutex
	lastServed time.Time
	reported   bool
}

func (q *queue) served(f *fleet) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.reported {
		f.Say("a worker now polls the task queue " + q.name)
	}
	q.lastServed, q.reported = time.Now(), false
}

// waited is told of a job that no worker has had since that time. It returns an error once that is too long.
func (q *queue) waited(ctx context.Context, f *fleet, since time.Time) error {
	q.mu.Lock()
	idle := min(time.Since(since), time.Since(q.lastServed))
	report := idle > blip && !q.reported
	q.reported = q.reported || report
	q.mu.Unlock()
	if idle > f.temporal.patience {
		return fmt.Errorf("no worker has polled the task queue %s for %s; %w", q.name, f.temporal.patience, work.ErrWaited)
	}
	if report {
		f.Say(fmt.Sprintf("no worker is polling the task queue %s%s; start one with `%s`", q.name, q.lastSeen(ctx, f), f.workerCommand))
	}
	return nil
}

func (q *queue) lastSeen(ctx context.Context, f *fleet) string {
	var names []string
	_ = call(ctx, func(ctx context.Context) error { // The line is of use without the names.
		description, err := f.server.DescribeTaskQueue(ctx, q.name, enums.TASK_QUEUE_TYPE_ACTIVITY)
		for _, poller := range description.GetPollers() {
			names = append(names, poller.GetIdentity())
		}
		return err
	})
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf(" (gone, or busy with another run: %s)", text.List(names, 5))
}

// workerCommand starts a worker that meets a run, given the meeting as its user stated it.
func workerCommand(m work.Meeting) string {
	words := []string{"pawl-remote", "worker", "--address", m.Address, "--git", shown(m.Git)}
	if m.AgentQueue != "" {
		words = append(words, "--agent-queue", m.AgentQueue)
	}
	if m.GateQueue != "" {
		words = append(words, "--gate-queue", m.GateQueue)
	}
	return shell.Quote(words...)
}
