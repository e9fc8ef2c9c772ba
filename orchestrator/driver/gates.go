package driver

import (
	"context"
	"slices"

	"github.com/pawl-run/pawl/orchestrator/internal/work"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
)

// proof is a gate in the service of a task, or of the whole plan.
type proof struct {
	*plan.Gate
	digest string
	// owner is the task whose own gate this is. It is empty for a check.
	owner string
	// pools are the gate's and its owner's.
	pools []string
}

func newProof(gate *plan.Gate, owner *plan.Task) proof {
	p := proof{Gate: gate, digest: gate.Digest(), pools: gate.Uses}
	if owner != nil {
		p.owner, p.pools = owner.ID, slices.Compact(slices.Sorted(slices.Values(slices.Concat(gate.Uses, owner.Uses))))
	}
	return p
}

// distinct drops the proofs whose gate stands earlier in the list.
func distinct(proofs []proof) []proof {
	seen := map[string]bool{}
	return slices.DeleteFunc(proofs, func(p proof) bool {
		repeated := seen[p.digest]
		seen[p.digest] = true
		return repeated
	})
}

// question asks what a gate says about a checkout.
type question struct {
	proof
	on        checkout
	knownFail bool
	// task is on whose behalf it is asked, if anyone's.
	task string
	// since is the number of the journal's last event when it was first asked.
	since int
}

func (q question) id() string { return journal.GateRunID(q.on.tree, q.digest, q.knownFail) }

// gateRunner answers questions from the journal where it can, so that no gate runs twice on one tree.
type gateRunner struct {
	checks []proof
	own    map[string]proof // by task
	// wants are the open questions of the present step, the most urgent first.
	wants   []question
	running map[string]*gateJob // by run id
	// trials are gates to try on the tree before their task's work.
	trials []trial
	tried  map[string]bool // by task
}

type trial struct {
	question
	runID string
}

type gateJob struct {
	pools  []string
	cancel context.CancelFunc
}

func newGateRunner(p *plan.Plan) gateRunner {
	g := gateRunner{own: map[string]proof{}, running: map[string]*gateJob{}, tried: map[string]bool{}}
	for _, gate := range p.CheckGates() {
		g.checks = append(g.checks, newProof(gate, nil))
	}
	for _, task := range p.Tasks {
		if gate := p.GateOf(task); gate != nil {
			g.own[task.ID] = newProof(gate, task)
		}
	}
	return g
}

// of returns a task's own gate and the plan's checks.
func (g *gateRunner) of(task string) []proof {
	var proofs []proof
	if own, ok := g.own[task]; ok {
		proofs = append(proofs, own)
	}
	return append(proofs, g.checks...)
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

// ask returns the run that answers a question, or nil after asking for one.
func (d *driver) ask(q question) *state.GateRun {
	run := d.store.GateRun(q.id())
	switch {
	case run == nil:
	case q.Kind == plan.Reality && run.Seq <= q.since:
	case run.Result != journal.Pass && run.Seq < min(q.since, d.store.FreshStart):
	default:
		return run
	}
	d.gates.wants = append(d.gates.wants, q)
	return nil
}

// startGates runs as many of the wanted gates as the limits allow, and stops those that no one wants any more.
func (d *driver) startGates() {
	wanted := map[string]bool{}
	for _, q := range d.gates.wants {
		id := q.id()
		wanted[id] = true
		if d.gates.running[id] == nil && len(d.gates.running) < d.gateJobs() && d.poolsAllow(q.pools) {
			d.startGate(id, q)
		}
	}
	for id, job := range d.gates.running {
		if !wanted[id] {
			job.cancel()
		}
	}
}

// poolsAllow counts only what runs now. A task that waits to land holds its pools against other
// tasks, but not against gates: its own may need them.
func (d *driver) poolsAllow(pools []string) bool {
	if len(pools) == 0 {
		return true
	}
	use := d.gates.poolUse()
	for id := range d.dispatcher.sessions {
		if task := d.plan.Task(id); task != nil {
			for _, pool := range task.Uses {
				use[pool]++
			}
		}
	}
	return !slices.ContainsFunc(pools, func(pool string) bool { return use[pool] >= d.plan.Pools[pool] })
}

func (d *driver) startGate(id string, q question) {
	ctx, cancel := context.WithCancel(d.ctx)
	d.gates.running[id] = &gateJob{pools: q.pools, cancel: cancel}
	request := work.Gate{
		Plan: d.plan.ID, Gate: *q.Gate, Commit: q.on.commit, Tree: q.on.tree, Tip: d.tip.commit,
		KnownFail: q.knownFail, Timeout: d.Config.GateTimeout,
	}
	d.beside(func() func() {
		run, err := d.executorFor("implement").Gate(ctx, request)
		return func() {
			defer cancel()
			delete(d.gates.running, id)
			if err == nil {
				d.record(journal.Event{Type: journal.GateRan, Task: q.task, GateRun: &run})
			} else if ctx.Err() == nil {
				d.halt(err)
			}
		}
	})
}

// tryBeforeWork has a task's own gate tried on a tree without its work, once in a run.
func (d *driver) tryBeforeWork(task string, before checkout) {
	if own, ok := d.gates.own[task]; ok && !d.gates.tried[task] {
		q := question{proof: own, on: before, task: task, since: d.store.Seq}
		d.gates.tried[task], d.gates.trials = true, append(d.gates.trials, trial{q, q.id()})
	}
}

// tryGatesBeforeWork asks for the trials that can still show that a gate is able to fail.
func (d *driver) tryGatesBeforeWork() {
	asked := 0
	d.gates.trials = slices.DeleteFunc(d.gates.trials, func(q trial) bool {
		if d.gates.running[q.runID] == nil {
			if asked >= 2*d.gateJobs() {
				return false
			}
			if d.store.SeenToFail(q.digest) {
				return true
			}
		}
		asked++
		return d.ask(q.question) != nil
	})
}

// survey runs gates on one checkout, and returns those that do not pass. Its answer is void if the run was halted.
func (d *driver) survey(on checkout, proofs []proof) (red []proof) {
	since := d.store.Seq
	pending := distinct(slices.Clone(proofs))
	failed := map[string]bool{}
	d.await(func() bool {
		// Only the front of a long list is looked at, or every result would cost a pass over all of it.
		open := 0
		for i := 0; i < len(pending) && open < 2*d.gateJobs(); {
			run := d.ask(question{proof: pending[i], on: on, since: since})
			if run == nil {
				i, open = i+1, open+1
				continue
			}
			failed[run.Digest] = run.Result != journal.Pass
			copy(pending[1:i+1], pending[:i])
			pending = pending[1:]
		}
		return len(pending) == 0
	})
	return slices.DeleteFunc(slices.Clone(proofs), func(p proof) bool { return !failed[p.digest] })
}

// runOf returns the newest run of a gate on a checkout.
func (d *driver) runOf(p proof, on checkout) *state.GateRun {
	return d.store.GateRun(question{proof: p, on: on}.id())
}
