// Package driver runs a plan: it joins the scheduler's decisions to sessions, gates and the branch.
//
// One goroutine owns all state. After every event it works out afresh what should be under way
// (advance), starts what is missing, and stops what is no longer needed. Slow work runs beside it,
// and hands back a function that records the result.
package driver

import (
	"context"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/pawl-run/pawl/gates/scope"
	"github.com/pawl-run/pawl/orchestrator/internal/branch"
	"github.com/pawl-run/pawl/orchestrator/internal/work"
	"github.com/pawl-run/pawl/store/contracts"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
	"github.com/pawl-run/pawl/workstreams/schedule"
)

// history is the git work that the loop needs. See branch.Branch.
type history interface {
	Tip(ctx context.Context) (string, error)
	Tree(ctx context.Context, commit string) (string, error)
	Draft(ctx context.Context, w branch.Work) (journal.Candidate, *journal.Setback, error)
	Missing(ctx context.Context, task *plan.Task, candidate journal.Candidate) ([]string, error)
	Commit(ctx context.Context, task *plan.Task, candidate journal.Candidate) (string, error)
	Resume(ctx context.Context, w branch.Work) (branch.Resumed, error)
	Patch(ctx context.Context, from, to string) (string, error)
	Move(ctx context.Context, from, to string) error
}

type driver struct {
	Options
	plan      *plan.Plan
	store     *state.Store
	rules     *scope.Rules
	contracts *contracts.Set
	scheduler *schedule.Scheduler
	executor  work.Executor
	// fleet is nil until a run with workers has connected. It then serves in place of the executor.
	fleet   work.Fleet
	history history
	// root is the user's checkout, which no prompt may name.
	root string
	// wanted holds the tasks that were asked for, or is nil for all.
	wanted map[string]bool

	ctx     context.Context //nolint:containedctx // A driver lives for one call of Run.
	cancel  context.CancelFunc
	workers conc.WaitGroup
	results chan func()
	news    news
	busy    int
	// halted is why everything is being stopped. Draining is why no session starts, while the rest goes on.
	halted   error
	draining journal.Run
	// began is when this run was recorded as started.
	began time.Time

	tip        checkout
	dispatcher dispatcher
	gates      gateRunner
	queue      landingQueue
	lookout    lookout
	capacity   capacity
	streak     failureStreak
}

// checkout is something that a gate can be run on.
type checkout struct{ commit, tree string }

// followInterval is how soon the driver sees what other commands append to the journal.
const followInterval = 100 * time.Millisecond

// await runs the loop until step reports that it is finished and nothing is under way, or the run is halted.
// Step states what it needs each time it is called, and must not block.
func (d *driver) await(step func() (finished bool)) {
	follow := time.NewTicker(followInterval)
	defer follow.Stop()
	interrupt := d.ctx.Done()
	for {
		if finished := d.advance(step); d.busy == 0 && (finished || d.halted != nil) {
			return
		}
		select {
		case record := <-d.results:
			d.busy--
			d.news.read()
			record()
		case <-d.news.arrived:
			d.news.read()
		case <-follow.C:
			d.check(d.store.Refresh())
		case <-interrupt:
			interrupt = nil
		}
	}
}

func (d *driver) advance(step func() bool) (finished bool) {
	for {
		if d.check(context.Cause(d.ctx)); d.halted != nil {
			return false
		}
		seq := d.store.Seq
		d.gates.wants = d.gates.wants[:0]
		if finished = step(); d.store.Seq == seq {
			d.startGates()
			return finished
		}
	}
}

// work is the step that takes tasks from ready to landed.
func (d *driver) work() (finished bool) {
	if d.adjustCapacity() {
		d.record(d.limitChanged())
	}
	d.advanceQueue()
	d.withdrawOffers()
	waiting := d.dispatch()
	d.tryGatesBeforeWork()
	looking := d.lookAround()
	return !waiting && !looking && len(d.gates.wants) == 0 && len(d.queue.entries) == 0
}

// beside runs slow work in another goroutine, once all that was recorded is durable.
// The work must not touch the driver's state; the function that it returns may.
func (d *driver) beside(slow func() (record func())) {
	if d.check(d.store.Sync()) {
		d.busy++
		d.workers.Go(func() {
			record := func() { d.halt(errPanic) }
			defer func() { d.results <- record }()
			record = slow()
		})
	}
}

func (d *driver) record(events ...journal.Event) bool { return d.check(d.store.Record(events...)) }

// check halts the run on an error, and reports whether there was none.
func (d *driver) check(err error) bool {
	if err != nil {
		d.halt(err)
	}
	return err == nil
}

// halt stops sessions and gates. What the sessions leave is still saved and recorded.
func (d *driver) halt(cause error) {
	if d.halted == nil {
		if interruption := context.Cause(d.ctx); interruption != nil {
			cause = interruption
		}
		d.halted = cause
		d.cancel()
	}
}

func (d *driver) drain(exit int, why string) {
	if d.draining.Stopped == "" {
		d.say("no new session will start: " + why)
	}
	if d.draining.Stopped == "" || exit == ExitEnvironment {
		d.draining = journal.Run{Exit: exit, Stopped: why}
	}
}

func (d *driver) say(line string) {
	if d.Say != nil {
		d.Say(line)
	}
}
