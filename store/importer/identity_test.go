package importer

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
)

// run reads a file as a run would, and gives a history to the tasks that worked says yes to.
func run(t require.TestingT, past *state.State, name, content string, worked func(*plan.Task) bool) *plan.Plan {
	result, err := read(name, content, Options{Options: lenient.Options, Past: past})
	require.NoError(t, err)
	applied(past, result)
	for _, task := range result.Plan.Tasks {
		if worked(task) {
			past.Apply(&journal.Event{Type: journal.Told, Task: task.ID, Text: task.Title})
		}
	}
	return result.Plan
}

func everyTask(*plan.Task) bool { return true }

func TestIDsAfterAnEdit(t *testing.T) {
	for name, c := range map[string][3]string{
		"inserted":          {"- [ ] a\n- [ ] b", "- [ ] new\n- [ ] a\n- [ ] b", "T4 T1 T2"},
		"swapped":           {"- [ ] a\n- [ ] b", "- [ ] b\n- [ ] a", "T2 T1"},
		"ticked, restyled":  {"- [ ] Add `a`\n  - [ ] x", "* [x] **add a.**\n  - [x] x", "T1"},
		"renumbered":        {"- [ ] T001 a\n- [ ] T002 b", "- [ ] T001 new\n- [ ] T002 a\n- [ ] T003 b", "T001-2 T001 T002"},
		"replaced":          {"### Task 1: a", "### Task 1: b", "1-2"},
		"details changed":   {"### Task 1: a\nold", "### Task 1: a\nnew", "1"},
		"heading renamed":   {"## A\n- [ ] a\n- [ ] b", "## B\n- [ ] a\n- [ ] b", "T1 T2"},
		"moved far":         {"## A\n- [ ] Write a.txt\n- [ ] b", "## A\n- [ ] b\n## B\n- [ ] Write a.txt", "T2 T1"},
		"namesake stays":    {"## A\n- [ ] Add tests\n## B\n- [ ] Add tests", "## B\n- [ ] Add tests", "T2"},
		"namesake replaces": {"## A\n- [ ] Add tests", "## B\n- [ ] Add tests", "T2"},
		"twins unchanged":   {"- [ ] a\n- [ ] a\n- [ ] a\n- [ ] a", "- [ ] a\n- [ ] a\n- [ ] a\n- [ ] a", "T1 T2 T3 T4"},
		"twins in doubt":    {"- [ ] a\n- [ ] a", "- [ ] a", "T3"},
	} {
		past := state.New()
		run(t, past, "a.md", c[0], everyTask)
		var ids []string
		for _, task := range run(t, past, "a.md", c[1], everyTask).Tasks {
			ids = append(ids, task.ID)
		}
		assert.Equal(t, c[2], strings.Join(ids, " "), name)
	}
}

func TestHistoryFollowsTheWorkThroughAnyEdits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		past := state.New()
		for range 4 {
			var file strings.Builder
			for i, work := range rapid.SliceOfNDistinct(rapid.IntRange(0, 6), 1, 5, rapid.ID).Draw(t, "work") {
				fmt.Fprintf(&file, "- [ ] T%03d work %d\n", i+1, work)
			}
			p := run(t, past, "a.md", file.String(), func(*plan.Task) bool { return rapid.Bool().Draw(t, "worked") })
			for id, task := range past.Tasks() {
				for _, now := range p.Tasks {
					require.Equal(t, now.Title == task.Notes[0], now.ID == id)
				}
			}
		}
	})
}

func TestHoldsFollowTheFile(t *testing.T) {
	past := state.New()
	for _, step := range []struct {
		status string
		phase  state.Phase
	}{{"cancelled", state.Dropped}, {"deferred", state.Blocked}, {"pending", state.Idle}, {"cancelled", state.Dropped}} {
		run(t, past, "a.json", `{"tasks": [{"id": 1, "title": "a", "status": "`+step.status+`"}]}`, everyTask)
		assert.Equal(t, step.phase, past.Task("1").Phase, step.status)
	}
	past.Apply(&journal.Event{Type: journal.TaskRetried, Task: "1"})
	run(t, past, "a.json", `{"tasks": [{"id": 1, "title": "a", "status": "cancelled"}]}`, everyTask)
	assert.Equal(t, state.Idle, past.Task("1").Phase)
}
