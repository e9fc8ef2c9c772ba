// Package driver runs a plan. It owns no rule: it asks the scheduler what is ready, admission whether a session may
// start, the landing queue what lands next, and proof whether a commit may land, and joins their answers to sessions,
// gates and the branch.
//
// One goroutine owns all state. After every event it works out afresh what should be under way (advance), starts what
// is missing, and stops what is no longer needed. Slow work runs in the background, and hands back a function that
// records the result.
package driver

import (
	"context"
	"errors"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/pawl-run/pawl/gates/proof"
	"github.com/pawl-run/pawl/gates/scope"
	"github.com/pawl-run/pawl/orchestrator/internal/admission"
	"github.com/pawl-run/pawl/orchestrator/internal/branch"
	"github.com/pawl-run/pawl/orchestrator/internal/capacity"
	"github.com/pawl-run/pawl/orchestrator/internal/landing"
	"github.com/pawl-run/pawl/orchestrator/internal/runspec"
	"github.com/pawl-run/pawl/orchestrator/internal/watch"
	"github.com/pawl-run/pawl/orchestrator/internal/work"
	"github.com/pawl-run/pawl/shared/debuglog"
	"github.com/pawl-run/pawl/store/event"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
)

// history is the git work that the loop needs. See branch.Branch.
type history interface {
	Tip(ctx context.Context) (string, error)
	Tree(ctx context.Context, commit string) (string, error)
	Build(ctx context.Context, w branch.Work, gates proof.Selection) (proof.Change, error)
	Resume(ctx context.Context, w branch.Work) (branch.Resumed, error)
	Patch(ctx context.Context, from, to string) (string, error)
	Holds(ctx context.Context, tip string, landed journal.Candidate) (bool, error)
	Move(ctx context.Context, from, to string) error
	NewInBase(ctx context.Context, st *state.State) (name, commit string, err error)
}

// revision is one reading of the plan, with what is made from it.
type revision struct {
	plan    *plan.Plan
	history history
	scope   *scope.Rules
}

// effects is what a driver acts on.
type effects struct {
	store    *state.Store
	dir      journal.Dir
	executor work.Executor
	// history and scope change with the plan, so background work must take them before it starts.
	history history
	scope   *scope.Rules
	// revise returns the plan as it is now. An error says what of a person's revision was not taken.
	// Only a run that is idle takes all of it, as a new run would.
	revise func(idle bool) (revision, error)
	// root is the user's checkout, which no prompt may name.
	root string
	// killedAt is when the last run was last alive, if it was killed.
	killedAt time.Time
}

type driver struct {
	*runspec.Spec
	effects
	// fleet is nil until a run with workers has connected. It then serves in place of the executor.
	fleet work.Fleet

	ctx    context.Context //nolint:containedctx // A driver lives for one call of Run.
	cancel context.CancelFunc
	// halted is why everything is being stopped.
	halted     error
	goroutines conc.WaitGroup
	results    chan func()
	inbox      inbox
	// busy counts the background work whose result is yet to be recorded.
	busy int

	tip     proof.Checkout
	queue   *landing.Queue
	moving  bool
	vetting []vetting
	// sessions can stop each session that runs.
	sessions map[admission.Session]context.CancelFunc
	gates    gateRunner
	limiter  *capacity.Limiter
	monitor  watch.Monitor
	// toldOfStop is set once the user has heard that no new session will start.
	toldOfStop bool
	decisions  decisions
}

func newDriver(ctx context.Context, spec *runspec.Spec, on effects) *driver {
	d := &driver{
		Spec: spec, effects: on,
		results:  make(chan func()),
		inbox:    inbox{arrived: make(chan struct{}, 1)},
		queue:    landing.New(spec.Plan, spec.State),
		sessions: map[admission.Session]context.CancelFunc{},
		gates:    gateRunner{running: map[string]gateJob{}},
		limiter:  capacity.New(spec),
	}
	d.ctx, d.cancel = context.WithCancel(ctx)
	return d
}

// followInterval is how soon the driver sees what other commands append to the journal.
const followInterval = 100 * time.Millisecond

// await runs the loop until step reports that it is finished and nothing is under way, or the run is halted.
// Step states what it needs each time it is called, and must not block. An error from it halts the run.
func (d *driver) await(step func() (finished bool, err error)) {
	follow := time.NewTicker(followInterval)
	defer follow.Stop()
	interrupt := d.ctx.Done()
	for {
		finished := d.advance(step)
		if d.busy == 0 && (finished || d.halted != nil) {
			return
		}
		select {
		case record := <-d.results:
			d.busy--
			d.inbox.read()
			record()
		case <-d.inbox.arrived:
			d.inbox.read()
		case <-follow.C:
			d.haltOn(d.store.Refresh())
		case <-interrupt:
			interrupt = nil
		}
	}
}

// awaitBackground records the results of all that is under way, and starts nothing.
func (d *driver) awaitBackground() { d.await(func() (bool, error) { return true, nil }) }

// advance repeats step until it records nothing more, and then starts the gates that it wants.
func (d *driver) advance(step func() (bool, error)) bool {
	for {
		d.haltOn(context.Cause(d.ctx))
		if d.halted != nil {
			return false
		}
		seq := d.State.Seq
		d.gates.wanted = d.gates.wanted[:0]
		finished, err := step()
		d.haltOn(err)
		if d.halted == nil && d.State.Seq == seq {
			d.startGates()
			d.decisions.endPass()
			return finished
		}
	}
}

// work is the step that takes tasks from ready to landed. Finished work comes first, for slots and for gates.
func (d *driver) work() (finished bool, err error) {
	seq := d.State.Seq
	if err := errors.Join(d.followPlan(false), d.newRound()); err != nil || d.State.Seq != seq {
		return false, err
	}
	// Appending also takes in what others recorded, which may have revised the plan.
	if err := d.advanceQueue(); err != nil || d.State.Revised > seq {
		return false, err
	}
	if err := d.dispatch(); err != nil {
		return false, err
	}
	d.startSplits()
	d.wantTrials()
	if d.monitor.Rested(time.Now()) {
		d.lookAtCheckout()
	}
	return !d.Admission.Waiting() && len(d.gates.wanted) == 0, nil
}

// newRound begins a step that may start sessions, and stops those that are no longer allowed.
func (d *driver) newRound() error {
	if limitChanged := d.limiter.NewRound(time.Now()); limitChanged {
		return d.store.Append(d.limiter.Event())
	}
	d.stopSessions()
	return nil
}

var errPanic = errors.New("pawl has a fault of its own")

// background runs slow work in another goroutine, once all that was recorded is durable. The work must not touch the
// driver's state; the function that it returns may, and an error from that halts the run.
func (d *driver) background(slow func() (record func() error)) {
	if err := d.store.Sync(); err != nil {
		d.haltOn(err)
		return
	}
	d.busy++
	d.goroutines.Go(func() {
		record := func() error { return errPanic }
		defer func() { d.results <- func() { d.haltOn(record()) } }()
		record = slow()
	})
}

// haltOn stops sessions and gates if there is an error. What the sessions leave is still saved and recorded.
func (d *driver) haltOn(err error) {
	if err == nil || d.halted != nil {
		return
	}
	d.halted = err
	if interruption := context.Cause(d.ctx); interruption != nil {
		d.halted = interruption
	}
	debuglog.Log("run halts", "reason", d.halted)
	d.cancel()
}

// lookAtCheckout reports what has changed of the user's own files, if a session has ended since the last look.
func (d *driver) lookAtCheckout() {
	look := d.monitor.Due()
	if look == nil {
		return
	}
	d.background(func() func() error {
		notices := look(context.WithoutCancel(d.ctx))
		return func() error { return d.store.Append(notices()...) }
	})
}

func (d *driver) block(task *plan.Task, reason string) error {
	return d.store.Append(event.TaskBlocked{Task: task.ID, Block: journal.Block{Reason: reason, Needs: "owner"}})
}
