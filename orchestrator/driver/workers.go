package driver

import (
	"errors"
	"fmt"
	"time"

	"github.com/pawl-run/pawl/orchestrator/internal/work"
	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/state"
)

// Connector joins a run to its workers. Package remote has one.
type Connector = work.Connector

func (o *Options) remote() bool { return o.Remote.Address != "" }

// connect joins the run to its workers. Only the holder of the plan's lock may do so.
func (d *driver) connect(repo *git.Repo) (err error) {
	if d.Connect == nil {
		return errors.New("this program has no way to workers; use pawl-remote")
	}
	link := work.Link{
		Meeting: d.Remote, Repo: repo, Plan: d.plan.ID, Settings: d.Config,
		Say: func(line string) { d.news.post(func() { d.say(line) }) },
		Notice: func(task, text string) {
			d.news.post(func() { d.record(journal.Event{Type: journal.Noticed, Tasks: []string{task}, Text: text}) })
		},
	}
	for _, id := range d.leftWithWorkers() {
		link.Open = append(link.Open, d.attemptOf(id))
	}
	if d.fleet, err = d.Connect(d.ctx, link); err == nil && d.capacity.uptake != nil {
		*d.capacity.uptake = uptake{taken: d.fleet.Seen(d.ctx), kept: time.Now()}
	}
	return err
}

// executorFor returns the workers, if there are any and the stage may go to them.
func (d *driver) executorFor(stage string) work.Executor {
	if d.fleet != nil && d.contracts.Stage(stage).Remote {
		return d.fleet
	}
	return d.executor
}

// checkStages refuses workers to a run whose own stage is kept to this machine.
func (d *driver) checkStages() error {
	stages := []string{"implement"}
	if d.Command == "address" {
		stages = append(stages, "address")
	}
	for _, stage := range stages {
		if d.remote() && !d.contracts.Stage(stage).Remote {
			return fmt.Errorf("stage %s may not run on workers; leave out --remote, or give it remote = true in .pawl/stages.toml", stage)
		}
	}
	return nil
}

func (d *driver) disconnect() {
	if d.fleet != nil {
		d.fleet.Close()
		d.news.read()
	}
}

func onWorkers(task *state.Task) bool { return task.HasSession() && task.Last().Worker != nil }

func (d *driver) leftWithWorkers() (tasks []string) {
	for id, task := range d.store.InFlight() {
		if onWorkers(task) {
			tasks = append(tasks, id)
		}
	}
	return tasks
}

// rejoin takes up the sessions that went on while no driver ran. In a halted run that stops them.
func (d *driver) rejoin() {
	if d.fleet == nil {
		return
	}
	for _, id := range d.leftWithWorkers() {
		d.dispatcher.started[id] = true
		d.say(fmt.Sprintf("%s: session %d was left with the workers, and is taken up where it is", id, d.store.Task(id).Last().Number))
		d.attend(d.attemptOf(id), d.fleet.Recover)
	}
}

// withdrawOffers takes back the sessions that no worker has, once none may start.
func (d *driver) withdrawOffers() {
	if stage := d.store.Lifecycle; d.draining.Stopped == "" && stage != journal.OnHold && !stage.Over() {
		return
	}
	for id, stop := range d.dispatcher.sessions {
		if task := d.store.Task(id); onWorkers(task) && task.Last().WorkerName() == "" {
			stop()
		}
	}
}

// placer returns the function by which a fleet says which worker has a task's newest session.
func (d *driver) placer(task string, attempt *state.Attempt) func(journal.Worker) {
	return func(worker journal.Worker) {
		d.news.post(func() {
			if attempt.Session == nil && worker != *attempt.Worker {
				d.record(journal.Event{Type: journal.AttemptPlaced, Task: task, Attempt: attempt.Number, Worker: &worker})
			}
		})
	}
}
