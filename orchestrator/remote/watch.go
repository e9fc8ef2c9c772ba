package remote

import (
	"context"
	"fmt"
	"sync"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/converter"

	"github.com/pawl-run/pawl/orchestrator/internal/work"
	"github.com/pawl-run/pawl/shared/shell"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/journal"
)

// watch tells who has a job, and copies its logs as they come, until ctx ends. No result depends on it.
func (j *job) watch(ctx context.Context, giveUp func(error)) {
	var seen progress
	var failing time.Time
	waitingSince := time.Now()
	for pause := 100 * time.Millisecond; sleep(ctx, pause); pause = min(2*pause, j.watchInterval()) {
		now, waiting, err := j.describe(ctx)
		if ctx.Err() != nil || isNotFound(err) {
			continue
		}
		if j.temporal.heard(err, &failing); err != nil || !waiting {
			waitingSince = time.Now()
		}
		switch {
		case waiting:
			j.placed(journal.Worker{})
			if err := j.queue.waited(ctx, j.fleet, waitingSince); err != nil {
				giveUp(err)
			}
		case now.Try != "":
			j.queue.served(j.fleet)
			j.placed(now.Worker)
			if now.CutOff && !seen.CutOff {
				j.Say(fmt.Sprintf("worker %s waits for the git remote; its output says why", now.Worker.Name))
			}
			if seen.CutOff = now.CutOff; now.Commit != "" && now.Commit != seen.Commit && j.copyLogs(ctx, now) == nil {
				seen.Commit = now.Commit
			}
		}
	}
}

// watchInterval keeps all of a run's questions to the server under a hundred a second.
func (f *fleet) watchInterval() time.Duration {
	f.mu.Lock()
	defer f.mu.Unlock()
	return max(time.Second, time.Duration(len(f.open))*10*time.Millisecond)
}

// describe returns the last heartbeat of the try that is under way, if it has sent one.
func (j *job) describe(ctx context.Context) (now progress, waiting bool, err error) {
	err = call(ctx, func(ctx context.Context) error {
		description, err := j.server.DescribeWorkflowExecution(ctx, j.workflowID(j.name), "")
		for _, activity := range description.GetPendingActivities() {
			waiting = activity.GetState() == enums.PENDING_ACTIVITY_STATE_SCHEDULED
			// The server keeps an earlier try's heartbeat until the next has sent one.
			if converter.GetDefaultDataConverter().FromPayloads(activity.GetHeartbeatDetails(), &now) != nil || now.Count != activity.GetAttempt() {
				now = progress{}
			}
		}
		return err
	})
	return now, waiting, err
}

func (j *job) copyLogs(ctx context.Context, now progress) error {
	jobs, err := j.fetches.ask(ctx, struct{}{})
	if err != nil {
		return err
	}
	return j.logs.catchUp(ctx, jobs[j.name], now.Try, now.Commit)
}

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
