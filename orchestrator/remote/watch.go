package remote

import (
	"context"
	"fmt"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/converter"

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
