package remote

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/sourcegraph/conc"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"github.com/pawl-run/pawl/orchestrator/internal/work"
	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/shared/logfile"
	"github.com/pawl-run/pawl/store/journal"
)

// try is a worker's go at one job.
type try struct {
	*shelf
	token []byte
	// stop ends its session or gate, for one of the causes below or errStopping.
	stop context.CancelCauseFunc

	mu       sync.Mutex
	progress progress
	givenUp  bool
	changed  chan struct{}
}

var (
	errCancelled = errors.New("its run cancelled it")
	errGivenUp   = errors.New("this worker had been given up for dead")
)

// faultyTries is how many may end in an error, which could be one worker's own, before the run is told of it.
const faultyTries = 3

// serve is the activity. Its errors go to Temporal, so they hold no words of a command or a log.
func (s *station) serve(activityCtx context.Context, job ticket) (progress, error) {
	info := activity.GetInfo(activityCtx)
	run, name, _ := strings.Cut(job.Job, "/")
	if !isRefPart(run) || !isRefPart(name) || !git.IsID(job.Request) {
		return progress{}, temporal.NewNonRetryableApplicationError("the ticket names no job", "", nil)
	}
	ctx, stop := context.WithCancelCause(s.stopping)
	defer stop(nil)
	t := &try{
		// The server's clock orders the tries of all workers.
		shelf: s.shelf(fmt.Sprintf("%013d-%s", info.StartedTime.UnixMilli(), strings.ToLower(rand.Text()[:6])), job.Job),
		token: info.TaskToken, stop: stop, changed: make(chan struct{}, 1),
	}
	t.progress = progress{Count: info.Attempt, Try: t.name, Worker: journal.Worker{Name: s.Name}}
	beating, rest := context.WithCancel(s.windingUp)
	var heart conc.WaitGroup
	heart.Go(func() { t.keepBeating(beating) })
	defer heart.Wait()
	defer rest()

	result, err := t.take(ctx, job.Request)
	if err == nil {
		return result, nil
	}
	t.say(err.Error())
	if errors.Is(err, errCancelled) {
		return progress{}, temporal.NewCanceledError()
	}
	return progress{}, fmt.Errorf("worker %s gave it back", s.Name)
}

func isRefPart(name string) bool {
	return name != "" && name[0] != '.' && strings.IndexFunc(name, func(r rune) bool {
		return r <= ' ' || strings.ContainsRune(`/\*:?[^~`, r)
	}) < 0
}

// take does the job and pushes its result. An error leaves the job to the next try.
func (t *try) take(ctx context.Context, requestCommit string) (progress, error) {
	unsaved := false
	defer func() {
		if !unsaved {
			t.clear()
		}
	}()
	var refs jobState
	err := t.withRemote(ctx, func() (err error) {
		refs, err = t.project.Repo.Mirror(ctx, t.Git, jobRefs+t.Job, journal.RefsOf(t.name)+"/fetched")
		return err
	})
	if err != nil {
		return progress{}, err
	}
	if finished, err := t.readRequest(ctx, requestCommit, refs); err != nil {
		return t.fail(ctx, err)
	} else if finished.Commit != "" {
		t.say("an earlier try had pushed its result, which stands")
		return finished, nil
	}

	r, err := t.perform(ctx)
	if unsaved = errors.Is(err, work.ErrUnsaved); err != nil {
		return t.fail(ctx, err)
	}
	t.beat(t.windingUp)
	ref, cause := t.name, error(nil)
	switch {
	case t.isGivenUp():
		ref, cause = ref+lateSuffix, errGivenUp
	case errors.Is(context.Cause(ctx), errStopping) && r.wasInterrupted():
		r.Outcome, cause = nil, errStopping
	}
	if cause == nil || r.Work != "" {
		if err := t.handIn(ref, r); err != nil {
			unsaved = r.Work != ""
			return progress{}, err
		}
	}
	return t.now(), cause
}

// fail tells the run of an error, unless another try may fare better.
func (t *try) fail(ctx context.Context, cause error) (progress, error) {
	switch {
	case ctx.Err() != nil:
		return progress{}, context.Cause(ctx)
	case t.now().Count < faultyTries:
		return progress{}, cause
	}
	t.say(cause.Error())
	err := t.handIn(t.name, record{Error: logfile.Mask(os.Environ(), cause.Error())})
	return t.now(), err
}

// handIn pushes a try's last record, however long the git remote is away.
func (t *try) handIn(ref string, r record) error {
	r.Worker = t.now().Worker
	commit, err := t.commit(t.windingUp, r)
	if err == nil {
		err = t.withRemote(t.windingUp, func() error { return t.push(t.windingUp, ref, commit) })
	}
	if err == nil {
		t.update(func(p *progress) { p.Commit = commit })
	}
	return err
}

func (t *try) withRemote(ctx context.Context, do func() error) error {
	return t.gitRemote.outlast(ctx, func() error {
		t.update(func(p *progress) { p.CutOff = t.gitRemote.away.Load() })
		err := do()
		t.update(func(p *progress) { p.CutOff = p.CutOff && err != nil })
		return err
	})
}
