package project

import (
	"github.com/pawl-run/pawl/gates/proof"
	"github.com/pawl-run/pawl/store/event"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/outbox"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
)

// changeTask records what decide makes of a task's present state. A live run takes it up at once.
func (p *Plan) changeTask(id string, decide func(*state.Task) (event.Event, error)) error {
	if _, err := p.Find(id); err != nil {
		return err
	}
	return p.Update(func() ([]event.Event, error) {
		task := p.Store.Task(id)
		if task.Phase == state.Done {
			return nil, Refuse("task %s is done, and only `pawl task undo %s %[1]s --reason …` takes that back", id, p.ID)
		}
		if len(task.Work.Undoes()) > 0 {
			return nil, Refuse("task %s is being undone; the same `pawl task undo` completes that if no run is live", id)
		}
		if task.Phase == state.Imported {
			return nil, p.refuseImported(id)
		}
		if p.Store.LandingOf(id) != nil {
			return nil, Refuse("task %s is landing; `%s` completes that if no run is live", id, p.Continuation())
		}
		e, err := decide(task)
		return append(p.Reopening(id), e), err
	})
}

// Reopening returns the event, if one is needed, that frees a reused id before anything else is recorded of its task.
func (p *Plan) Reopening(id string) []event.Event {
	if !p.Store.IsReused(id) {
		return nil
	}
	return []event.Event{event.TaskReopened{By: journal.Owner, Task: id}}
}

// Accept takes the work that landed under a reused id for the task that the plan now has under it.
func (p *Plan) Accept(task *plan.Task) error {
	return p.Update(func() ([]event.Event, error) {
		if !p.Store.IsReused(task.ID) {
			return nil, Refuse("the id %s was not used for another task, so there is no work to accept; leave out --accept", task.ID)
		}
		return []event.Event{event.TaskAccepted{By: journal.Owner, Task: task.ID, Definition: *proof.Define(task)}}, nil
	})
}

// Retry gives a task that failed, is blocked or was dropped a fresh set of attempts, and its next session a note.
func (p *Plan) Retry(id, note string) error {
	return p.changeTask(id, func(task *state.Task) (event.Event, error) {
		if manual := p.Task(id).Manual; task.Phase < state.Done && task.Phase != state.ByHand && manual != "" {
			return nil, Refuse("task %s is for a person, and gets no session: %s", id, manual)
		}
		if task.Phase < state.Done && task.Phase != state.ByHand && note == "" {
			return nil, Refuse("task %s has not failed and is not blocked; `%s` works on it",
				id, p.Continuation())
		}
		return event.TaskRetried{By: journal.Owner, Task: id, Note: note}, nil
	})
}

// RetryWithNewTests is Retry for a stopped task whose frozen tests are wrong. Its next session is its tester's.
func (p *Plan) RetryWithNewTests(id, note string) error {
	if _, err := p.Find(id); err != nil {
		return err
	}
	return p.Update(func() ([]event.Event, error) {
		task := p.Store.Task(id)
		if task.Frozen == nil || task.Phase != state.Failed && task.Phase != state.Blocked {
			return nil, Refuse("task %s has not failed or been blocked with frozen tests; leave out --new-tests", id)
		}
		return []event.Event{
			event.TestsThawed{By: journal.Owner, Task: id}, event.TaskRetried{By: journal.Owner, Task: id, Note: note},
		}, nil
	})
}

// Drop gives a task up, which frees those that come after it. Its session, if any, is stopped and its work saved.
func (p *Plan) Drop(id, reason string) error {
	return p.changeTask(id, func(task *state.Task) (event.Event, error) {
		if task.Phase == state.Dropped {
			return nil, Refuse("task %s is already dropped; `pawl task retry %s %s` brings it back", id, p.ID, id)
		}
		return event.TaskDropped{By: journal.Owner, Task: id, Reason: reason}, nil
	})
}

// Block stops a task until it is retried. Its session, if any, is stopped and its work saved.
func (p *Plan) Block(id string, block journal.Block) error {
	return p.changeTask(id, func(task *state.Task) (event.Event, error) {
		if task.Phase == state.Dropped {
			return nil, Refuse("task %s is dropped; `pawl task retry %s %s` brings it back", id, p.ID, id)
		}
		return event.TaskBlocked{By: journal.Owner, Task: id, Block: block}, nil
	})
}

// Unblock lets a blocked task go on. The note, which answers its question, reaches its next prompt.
func (p *Plan) Unblock(id, note string) error {
	return p.changeTask(id, func(task *state.Task) (event.Event, error) {
		if task.Phase != state.Blocked {
			return nil, Refuse("task %s is not blocked; `pawl status %s` says what it waits for", id, p.ID)
		}
		return event.TaskRetried{By: journal.Owner, Task: id, Note: note}, nil
	})
}

// Start says that a person works on a task, so that no run gives it a session.
func (p *Plan) Start(id string) error {
	return p.changeTask(id, func(*state.Task) (event.Event, error) {
		return event.TaskStarted{By: journal.Owner, Task: id}, p.RequireFree(id)
	})
}

// RequireFree refuses a task that a person cannot take over now.
func (p *Plan) RequireFree(id string) error {
	switch task := p.Store.Task(id); {
	case task.Phase == state.Done:
		return Refuse("task %s is already done; `pawl why %s %[1]s` shows its evidence", id, p.ID)
	case task.Phase == state.Imported:
		return p.refuseImported(id)
	case task.Phase == state.Dropped:
		return Refuse("task %s is dropped; `pawl task retry %s %[1]s` brings it back", id, p.ID)
	case (task.HasSession() || task.Phase == state.Queued) && p.Dir.Running():
		return Refuse("a run is at work on task %s; wait for it, or stop the task with `pawl task block %s %[1]s --reason …`", id, p.ID)
	case task.HasSession() || task.Phase == state.Queued:
		return Refuse("an interrupted run left work on task %s; `%s` takes it up first", id, p.Continuation("--task", id))
	}
	return nil
}

func (p *Plan) refuseImported(id string) error {
	return Refuse("task %s is marked as finished in %s; take the mark off there to have it done", id, p.Source.Name)
}

// RequireFresh refuses a gate that was verified, and has changed since.
func (p *Plan) RequireFresh(gate *plan.Gate) error {
	if !p.Store.Stale(gate) {
		return nil
	}
	return Refusal(proof.StaleReason(p.ID, gate))
}

// Unmet lists the tasks that one comes after and that are neither done nor dropped.
func (p *Plan) Unmet(task *plan.Task) []string {
	return proof.Unmet(p.Store.State, task)
}

// Tell sends a message to a task's later sessions, and to its present one, if it has one on this machine, which it reports.
func (p *Plan) Tell(id, message string) (live bool, err error) {
	err = p.changeTask(id, func(*state.Task) (event.Event, error) {
		return event.Told{By: journal.Owner, Task: id, Message: message}, nil
	})
	task := p.Store.Task(id)
	if err != nil || !task.HasSession() || task.Last().Worker != nil || !p.Dir.Running() {
		return false, err
	}
	err = outbox.Letter{Text: message}.Deliver(p.Dir.Inbox(id, task.Last().Number))
	return err == nil, err
}
