package driver

import (
	"context"
	"slices"

	"github.com/pawl-run/pawl/gates/proof"
	"github.com/pawl-run/pawl/orchestrator/internal/admission"
	"github.com/pawl-run/pawl/orchestrator/internal/work"
	"github.com/pawl-run/pawl/shared/debuglog"
	"github.com/pawl-run/pawl/store/event"
)

// gateRunner makes the runs that proof wants.
type gateRunner struct {
	// wanted are the runs that the present step asks for, the most urgent first.
	wanted  []proof.Run
	running map[string]gateJob // by run id
	trials  proof.Trials
}

type gateJob struct {
	pools  []string
	cancel context.CancelFunc
}

func (d *driver) want(runs []proof.Run) { d.gates.wanted = append(d.gates.wanted, runs...) }

func (g *gateRunner) isRunning(id string) bool {
	_, running := g.running[id]
	return running
}

func (d *driver) wantTrials() {
	d.want(d.gates.trials.Wanted(d.State, 2*d.limiter.GateJobs(), d.gates.isRunning))
}

// startGates runs as many of the wanted gates as the limits allow, and stops those that no one wants any more.
func (d *driver) startGates() {
	wanted := map[string]bool{}
	for _, run := range d.gates.wanted {
		id := run.ID()
		wanted[id] = true
		switch {
		case d.gates.isRunning(id):
		case len(d.gates.running) >= d.limiter.GateJobs():
			d.logRun("gate waits", run, "as many gates run as may")
		case !d.poolsAllow(run.Gate.Pools):
			d.logRun("gate waits", run, "one of its pools is full")
		default:
			d.logRun("gate starts", run, "")
			d.startGate(id, run)
		}
	}
	for id, job := range d.gates.running {
		if !wanted[id] {
			d.decisions.log("gate stops", "run", id, "reason", "its result is no longer wanted")
			job.cancel()
		}
	}
}

func (g *gateRunner) poolUse() map[string]int {
	use := map[string]int{}
	for _, job := range g.running {
		for _, pool := range job.pools {
			use[pool]++
		}
	}
	return use
}

// poolsAllow counts only what runs now. A task that waits to land holds its pools against other
// tasks, but not against gates: its own may need them.
func (d *driver) poolsAllow(pools []string) bool {
	if len(pools) == 0 {
		return true
	}
	use := d.gates.poolUse()
	for session := range d.sessions {
		if task := d.Plan.Task(session.Task); task != nil && session.Purpose == admission.Build {
			for _, pool := range task.Uses {
				use[pool]++
			}
		}
	}
	return !slices.ContainsFunc(pools, func(pool string) bool { return use[pool] >= d.Plan.Pools[pool] })
}

func (d *driver) startGate(id string, wanted proof.Run) {
	ctx, cancel := context.WithCancel(debuglog.With(d.ctx, "task", wanted.Task, "run", id))
	d.gates.running[id] = gateJob{pools: wanted.Gate.Pools, cancel: cancel}
	request := work.GateFor(d.Plan.ID, wanted, d.Config.GateTimeout)
	request.Tip = d.tip.Commit
	executor := d.executorFor("implement")
	d.background(func() func() error {
		run, err := executor.Gate(ctx, request)
		return func() error {
			defer cancel()
			delete(d.gates.running, id)
			switch {
			case err == nil:
				return d.store.Append(event.GateRan{Task: wanted.Task, Run: wanted.Record(run)})
			case ctx.Err() != nil:
				return nil // It was stopped.
			default:
				return err
			}
		}
	})
}
