package importer

import (
	"encoding/json"
	"fmt"

	"github.com/pawl-run/pawl/store/importer/internal/draft"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
)

// holds follows the source where it has blocked, dropped or freed a task since the journal last saw it.
func holds(task *draft.Task, now *state.Task, wasHeld bool) (events []journal.Event) {
	if now.Phase == state.Done {
		return nil
	}
	add := func(event journal.Event) {
		event.Task, event.By = task.ID, journal.Owner
		events = append(events, event)
	}
	if wasHeld && (now.Phase == state.Blocked || now.Phase == state.Dropped) {
		add(journal.Event{Type: journal.TaskRetried})
	}
	switch {
	case task.Dropped != "":
		add(journal.Event{Type: journal.TaskDropped, Text: "the plan file says: " + task.Dropped})
	case task.Blocked != "":
		add(journal.Event{Type: journal.TaskBlocked, Block: &journal.Block{Reason: "the plan file says: " + task.Blocked, Needs: "owner"}})
	}
	return events
}

// unrecorded returns the logs, learnings and decisions that the journal lacks. They keep their ids where those are free.
func unrecorded(memory []journal.Event, past *state.State, taskIDs map[string]string) (events []journal.Event) {
	taken := map[string]bool{}
	for _, learning := range past.Learnings {
		taken[learning.ID] = true
	}
	for _, decision := range past.Decisions {
		taken[decision.ID] = true
	}
	last := map[string]string{"L": "L0", "D": "D0"}
	claim := func(id *string, letter string) {
		for *id == "" || taken[*id] {
			last[letter] = plan.Successor(last[letter])
			*id = last[letter]
		}
		taken[*id] = true
	}
	repeats := map[string]int{}
	for _, event := range memory {
		// The time plays no part: some formats give it in the reader's zone.
		content, _ := json.Marshal([]any{event.Log, event.Learning, event.Decision}) // These hold only text.
		repeats[string(content)]++
		if event.Origin = fingerprint(string(content), fmt.Sprint(repeats[string(content)])); past.HasTakenIn(event.Origin) {
			continue
		}
		if event.Task != "" {
			event.Task = taskIDs[event.Task]
		}
		if event.Learning != nil {
			claim(&event.Learning.ID, "L")
		}
		if event.Decision != nil {
			claim(&event.Decision.ID, "D")
		}
		events = append(events, event)
	}
	return events
}
