package project

import (
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/state"
)

// changeTask records what decide makes of a task's present state. A live run takes it up at once.
func (p *Plan) changeTask(id string, decide func(*state.Task) (journal.Event, error)) error {
	if _, err := p.Find(id); err != nil {
		return err
	}
	return p.Store.Decide(func() ([]journal.Event, error) {
		task := p.Store.Task(id)
		if task.Phase == state.Done {
			return nil, Refuse("task %s is done, and that is not taken back; add a task for what should change", id)
		}
		if landing := p.Store.Landing; landing != nil && landing.Task == id {
			return nil, Refuse("task %s is landing; `pawl run %s` completes that if no run is live", id, p.ID)
		}
		event, err := decide(task)
		event.Task, event.By = id, journal.Owner
		return []journal.Event{event}, err
	})
}

// Retry gives a task that failed, is blocked or was dropped a fresh set of attempts, and its next session a note.
func (p *Plan) Retry(id, note string) error {
	return p.changeTask(id, func(task *state.Task) (journal.Event, error) {
		if manual := p.Task(id).Manual; task.Phase < state.Done && manual != "" {
			return journal.Event{}, Refuse("task %s is for a person, and gets no session: %s", id, manual)
		}
		if task.Phase < state.Done && note == "" {
			return journal.Event{}, Refuse("task %s has not failed and is not blocked; `pawl run %s` works on it", id, p.ID)
		}
		return journal.Event{Type: journal.TaskRetried, Text: note}, nil
	})
}

// Drop gives a task up, which frees those that come after it. Its session, if any, is stopped and its work saved.
func (p *Plan) Drop(id, reason string) error {
	return p.changeTask(id, func(task *state.Task) (journal.Event, error) {
		if task.Phase == state.Dropped {
			return journal.Event{}, Refuse("task %s is already dropped; `pawl task retry %s %s` brings it back", id, p.ID, id)
		}
		return journal.Event{Type: journal.TaskDropped, Text: reason}, nil
	})
}

// Block stops a task until it is retried. Its session, if any, is stopped and its work saved.
func (p *Plan) Block(id string, block journal.Block) error {
	return p.changeTask(id, func(task *state.Task) (journal.Event, error) {
		if task.Phase == state.Dropped {
			return journal.Event{}, Refuse("task %s is dropped; `pawl task retry %s %s` brings it back", id, p.ID, id)
		}
		return journal.Event{Type: journal.TaskBlocked, Block: &block}, nil
	})
}
