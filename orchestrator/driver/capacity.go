package driver

import (
	"cmp"
	"fmt"
	"time"

	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/state"
	"github.com/pawl-run/pawl/workstreams/limits"
)

// capacity feeds the controller of `jobs = "auto"`.
type capacity struct {
	// Both are nil where the user fixed the number. With workers there is only uptake.
	controller *limits.Controller
	uptake     *uptake
	measure    func() limits.Machine
	measured   time.Time
	// refused is set when a provider refuses a session, until the controller has heard of it.
	refused bool
}

const measureInterval = 2 * time.Second

func newCapacity(o Options, st *state.State) capacity {
	if o.Config.Jobs > 0 {
		return capacity{}
	}
	if o.remote() {
		return capacity{uptake: &uptake{}}
	}
	resume := 0
	if run := st.LastRun; run != nil && run.Ended.IsZero() && len(run.Limits) > 0 {
		if last := run.Limits[len(run.Limits)-1]; last.Bound != string(limits.Fixed) && last.Bound != string(byWorkers) {
			resume = last.Jobs // A run that was killed goes on at its own pace.
		}
	}
	return capacity{controller: limits.NewController(o.Config.Limits, resume, time.Now()), measure: limits.Measure}
}

func (d *driver) limit() limits.Decision {
	if d.capacity.uptake != nil {
		return d.capacity.uptake.limit()
	}
	if d.capacity.controller == nil {
		return limits.Decision{Jobs: int(d.Config.Jobs), Bound: limits.Fixed, Reason: "set by --jobs or the settings"}
	}
	return d.capacity.controller.Decision
}

func (d *driver) jobs() int { return d.limit().Jobs }

func (d *driver) gateJobs() int {
	if d.remote() {
		return cmp.Or(int(d.Config.GateJobs), max(2, d.jobs()))
	}
	return cmp.Or(int(d.Config.GateJobs), limits.GateJobs())
}

func (d *driver) limitChanged() journal.Event {
	limit := d.limit()
	return journal.Event{Type: journal.LimitChanged, Limit: &journal.Limit{Jobs: limit.Jobs, Bound: string(limit.Bound), Reason: limit.Reason}}
}

// adjustCapacity takes a reading when one is due, and reports whether the limit changed.
func (d *driver) adjustCapacity() bool {
	c, now := &d.capacity, time.Now()
	if c.uptake != nil {
		return d.followWorkers()
	}
	if c.controller == nil || !c.refused && now.Sub(c.measured) < measureInterval {
		return false
	}
	oneMore := d.limits()
	oneMore.Jobs++
	running := len(d.dispatcher.sessions)
	reading := limits.Reading{
		Machine: c.measure(), Now: now, SessionPeak: d.store.SessionPeak(), Running: running, RateLimited: c.refused,
		Backlog: running+len(d.scheduler.Next(d.store.State, oneMore)) > d.jobs(),
	}
	c.measured, c.refused = now, false
	return c.controller.Step(reading)
}

// awaitRunSlot waits until fewer than max_runs other runs are active on this machine.
func (d *driver) awaitRunSlot(stateDir string) (release func(), err error) {
	for said := false; ; said = true {
		if release, err := limits.TakeRunSlot(stateDir, d.Config.Limits.MaxRuns); release != nil || err != nil {
			return release, err
		}
		if !said {
			d.say(fmt.Sprintf("waiting: this machine has as many active runs as limits.max_runs allows (%d); this one starts when another ends", d.Config.Limits.MaxRuns))
		}
		select {
		case <-d.ctx.Done():
			return nil, d.ctx.Err()
		case <-time.After(followInterval):
		}
	}
}
