package driver

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
	"github.com/pawl-run/pawl/workstreams/schedule"
)

// dispatcher is the part of the driver that starts sessions.
type dispatcher struct {
	// vetting holds the tasks that have a slot, and whose gates are being checked before a session is spent.
	vetting map[string]vetting
	// sessions can stop each running session, by task.
	sessions map[string]context.CancelFunc
	// started holds the tasks that this run has taken up.
	started map[string]bool
	// In the last round a task was held back by a pause that is worth waiting for, or for good by a budget.
	paused    bool
	exhausted string
	// held is set where that was because the plan as a whole takes no work.
	held string
}

// maxCutShort is how many sessions in a row may be cut short without using up a retry.
const maxCutShort = 20

func (d *driver) limits() schedule.Limits {
	starting := make(map[string]bool, len(d.dispatcher.vetting))
	for id := range d.dispatcher.vetting {
		starting[id] = true
	}
	return schedule.Limits{
		Jobs: d.jobs() - len(d.queue.reviews), Starting: starting, GatesUse: d.gates.poolUse(), Wanted: d.wanted, Admit: d.admit, Now: time.Now(),
	}
}

// admit holds the run's own limits against a task that the plan would let start.
func (d *driver) admit(task *plan.Task, chosen []*plan.Task) string {
	if stage := d.store.Lifecycle; stage == journal.OnHold || stage.Over() {
		d.dispatcher.held = fmt.Sprintf("the plan is %s", stage)
		if stage == journal.OnHold {
			d.dispatcher.paused = d.StayWhilePaused
			d.dispatcher.held += "; `pawl activate " + d.plan.ID + "` lets it go on"
		}
		return d.dispatcher.held
	}
	if why := d.admitCount(task, chosen); why != "" {
		return why
	}
	if why := d.admitBudget(task, len(chosen)+len(d.dispatcher.sessions)+len(d.dispatcher.vetting)); why != "" {
		return why
	}
	return d.admitAgent(task)
}

func (d *driver) admitCount(task *plan.Task, chosen []*plan.Task) string {
	if d.MaxTasks == 0 || d.dispatcher.started[task.ID] {
		return ""
	}
	count := len(d.dispatcher.started)
	for _, other := range chosen {
		if !d.dispatcher.started[other.ID] {
			count++
		}
	}
	if count >= d.MaxTasks {
		return fmt.Sprintf("beyond --max-tasks %d", d.MaxTasks)
	}
	return ""
}

// dispatch fills the free slots, and reports whether any session runs or is about to.
func (d *driver) dispatch() (waiting bool) {
	for id, stop := range d.dispatcher.sessions {
		if d.store.Task(id).Phase != state.InSession || d.plan.Task(id) == nil || d.overtime() {
			stop()
		}
	}
	if d.draining.Stopped != "" {
		clear(d.dispatcher.vetting)
		return len(d.dispatcher.sessions) > 0
	}
	d.dispatcher.paused, d.dispatcher.exhausted, d.dispatcher.held = false, "", ""
	order := slices.Sorted(maps.Keys(d.dispatcher.vetting))
	for _, task := range d.scheduler.Next(d.store.State, d.limits()) {
		d.dispatcher.started[task.ID] = true
		d.dispatcher.vetting[task.ID] = vetting{on: d.tip, since: d.store.Seq}
		order = append(order, task.ID)
	}
	for _, id := range order {
		if task := d.plan.Task(id); d.store.Task(id).Phase != state.Idle || d.startOnceVetted(task) {
			delete(d.dispatcher.vetting, id)
		}
	}
	return len(d.dispatcher.sessions)+len(d.dispatcher.vetting) > 0 || d.dispatcher.paused
}
