package driver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/pawl-run/pawl/gates/scope"
	"github.com/pawl-run/pawl/orchestrator/internal/work"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
	"github.com/pawl-run/pawl/workstreams/schedule"
	"github.com/pawl-run/pawl/workstreams/worktree"
)

// The exit codes of pawl. Where several apply, the order is Environment, Budget, No, Person.
const (
	ExitDone        = 0
	ExitNo          = 1
	ExitEnvironment = 2
	ExitPerson      = 3
	ExitBudget      = 4
)

// Interruption is the cause with which to cancel Run's context on a signal. Its value is the exit code.
type Interruption int

func (Interruption) Error() string { return "interrupted; the same command continues" }

var errPanic = errors.New("pawl has a fault of its own")

// ExitCode is the exit code that an error calls for.
func ExitCode(err error) int {
	var (
		interruption Interruption
		refusal      project.Refusal
		problems     plan.Problems
		spent        exhausted
	)
	switch {
	case err == nil:
		return ExitDone
	case errors.As(err, &interruption):
		return int(interruption)
	case errors.As(err, &spent), errors.Is(err, work.ErrWaited):
		return ExitBudget
	case errors.As(err, &refusal), errors.As(err, &problems):
		return ExitNo
	default:
		return ExitEnvironment
	}
}

// Run takes a plan as far as it can go, and returns how that ended. An error means that the run did not begin.
// Whatever ended an earlier run, this one continues it.
func Run(ctx context.Context, p *project.Plan, options Options) (journal.Run, error) {
	if p.Dir.Running() {
		return journal.Run{}, heldByAnother(p)
	}
	if err := p.RequireApproved(); err != nil {
		return journal.Run{}, err
	}
	if p.Store.Lifecycle == journal.Abandoned {
		return journal.Run{}, p.RequireOpen()
	}
	d, site, err := prepare(ctx, p, options, p.Project.Repo)
	if err != nil {
		return journal.Run{}, err
	}
	defer d.cancel()
	defer site.pool.Close()
	if err := d.preflight(site); err != nil {
		return journal.Run{}, err
	}
	unlock, err := p.Dir.LockDriver(ctx)
	if errors.Is(err, journal.ErrRunning) {
		err = heldByAnother(p)
	}
	if err != nil {
		return journal.Run{}, err
	}
	defer unlock()
	defer keepAwake(ctx)()
	if d.hasWork() && !d.remote() {
		release, err := d.awaitRunSlot(site.stateDir)
		if err != nil {
			return journal.Run{}, err
		}
		defer release()
	}
	var warmed []func()
	defer func() {
		d.cancel()
		for _, wait := range warmed {
			wait()
		}
	}()
	return d.run(func() error {
		repo := p.Project.Repo
		if err := errors.Join(repo.BreakRefLocks(git.BranchRef(p.Branch())), repo.BreakRefLocks(journal.RefsOf(p.ID))); err != nil {
			return err
		}
		if d.recoverAttempts(); d.halted != nil {
			return d.halted
		}
		if d.remote() {
			if err := d.connect(repo); err != nil {
				return err
			}
		}
		found, err := d.findFooting(d.ctx, site.branch)
		if err != nil {
			return err
		}
		if err := d.takeFooting(site.branch, found); err != nil || d.remote() {
			return err
		}
		// Worktrees are made ready while the checks run on the tip, and those for gates while the first sessions do.
		first := len(d.scheduler.Next(d.store.State, d.limits()))
		warmed = append(warmed,
			site.pool.Warm(d.ctx, worktree.ForGates, min(first, d.gateJobs()), d.tip.commit),
			site.pool.Warm(d.ctx, worktree.ForAgents, first, d.tip.commit))
		return nil
	})
}

func heldByAnother(p *project.Plan) error {
	holder := ""
	if p.Store.LastRun != nil {
		holder = fmt.Sprintf(" (process %d)", p.Store.LastRun.PID)
	}
	return fmt.Errorf("%w %s%s; `pawl status %s` shows its progress", journal.ErrRunning, p.ID, holder, p.ID)
}

func newDriver(ctx context.Context, p *plan.Plan, store *state.Store, rules *scope.Rules, options Options) *driver {
	d := &driver{
		Options: options, plan: p, store: store, rules: rules, scheduler: schedule.New(p), results: make(chan func()),
		dispatcher: dispatcher{vetting: map[string]vetting{}, sessions: map[string]context.CancelFunc{}, started: map[string]bool{}},
		gates:      newGateRunner(p),
		queue:      landingQueue{reviews: map[string]bool{}},
		news:       news{arrived: make(chan struct{}, 1)},
		capacity:   newCapacity(options, store.State),
		lookout:    lookout{suspects: map[string]bool{}},
	}
	d.ctx, d.cancel = context.WithCancel(ctx)
	return d
}

// run is the whole of a run, given a way to take up where the last one ended and to set the tip.
func (d *driver) run(resume func() error) (journal.Run, error) {
	defer d.workers.Wait()
	if err := d.store.Refresh(); err != nil {
		return journal.Run{}, err
	}
	d.store.Observe = d.Observe
	started := journal.Event{Type: journal.RunStarted, Text: d.plan.Path, Run: &journal.Run{PID: os.Getpid(), Checks: d.Checks, Request: d.request()}}
	if err := d.store.Record(started); err != nil {
		return journal.Run{}, err
	}
	d.began = time.Now()
	if d.check(resume()) && d.record(d.liftOwnBlocks()...) && d.hasWork() {
		d.adjustCapacity()
		if d.record(d.limitChanged()) && !d.AllowRedBase {
			d.check(d.requireGreen(d.gates.checks, "the tip "+git.Short(d.tip.commit)+" is red before any work",
				"mend that first, or pass --allow-red-base if this plan mends it"))
		}
	}
	d.rejoin()
	d.await(d.work)
	d.look()
	broken := d.sweep()
	d.disconnect()
	if d.halted == nil {
		if tip, err := d.history.Tip(d.ctx); d.check(err) && tip != d.tip.commit {
			d.halt(d.branchMoved(tip))
		}
	}
	ending := d.ending(broken)
	if err := errors.Join(d.store.Record(journal.Event{Type: journal.RunEnded, Run: &ending}), d.store.Sync()); err != nil && d.halted == nil {
		ending.Exit, ending.Stopped = ExitCode(err), err.Error()
	}
	return ending, nil
}

// liftOwnBlocks gives the events that have the gates which blocked a task vetted again, as the plan may have been mended.
func (d *driver) liftOwnBlocks() (events []journal.Event) {
	for _, task := range d.plan.Tasks {
		if now := d.store.Task(task.ID); now.Phase == state.Blocked && now.BlockedBy == journal.Pawl && d.asked(task) {
			events = append(events, journal.Event{Type: journal.TaskRetried, Task: task.ID})
		}
	}
	return events
}

func (d *driver) asked(task *plan.Task) bool { return d.wanted == nil || d.wanted[task.ID] }

// pending lists the tasks that were asked for and may yet get a session without a person's help.
func (d *driver) pending() (tasks []*plan.Task) {
	held := d.scheduler.HeldBack(d.store.State)
	for _, task := range d.plan.Tasks {
		now := d.store.Task(task.ID)
		unstopped := now.Phase < state.Done && now.Phase != state.ByHand || now.Phase == state.Blocked && now.BlockedBy == journal.Pawl
		if unstopped && d.asked(task) && !task.NeedsPerson() && held[task.ID] == "" {
			tasks = append(tasks, task)
		}
	}
	return tasks
}

func (d *driver) hasWork() bool { return len(d.pending()) > 0 }

func (d *driver) ending(broken []journal.Breakage) journal.Run {
	if d.halted != nil {
		return journal.Run{Exit: ExitCode(d.halted), Stopped: d.halted.Error()}
	}
	ending := d.draining
	if ending.Exit != ExitEnvironment && d.dispatcher.exhausted != "" {
		ending = journal.Run{Exit: ExitBudget, Stopped: d.dispatcher.exhausted}
	}
	ending.Stopped = cmp.Or(ending.Stopped, d.dispatcher.held)
	if ending.Broken = broken; ending.Exit != ExitDone {
		return ending
	}
	quotaMet := d.MaxTasks > 0 && len(d.dispatcher.started) >= d.MaxTasks
	failed, open := len(broken) > 0, false
	for _, task := range d.plan.Tasks {
		if now := d.store.Task(task.ID); d.asked(task) && (!quotaMet || d.dispatcher.started[task.ID]) {
			failed, open = failed || now.Phase == state.Failed, open || !now.Settled()
		}
	}
	if failed {
		ending.Exit = ExitNo
	} else if open {
		ending.Exit = ExitPerson
	}
	return ending
}
