// Package lifecycle takes a plan from its first line to its close: authoring, activating, checking and closing.
package lifecycle

import (
	"cmp"
	"errors"
	"os"
	"slices"

	"github.com/pawl-run/pawl/gates/conditions"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/shared/prompts"
	"github.com/pawl-run/pawl/store/event"
	"github.com/pawl-run/pawl/store/plan"
)

// New writes a plan with the standard conditions and no tasks, and its PLAN.md.
func New(proj *project.Project, id, title string, paths []string) (plan.Source, error) {
	taken := project.Refuse("there is already a plan %s, and none is ever overwritten; choose another id", id)
	if slices.Contains(proj.TakenIDs(), id) {
		return plan.Source{}, taken
	}
	source, err := plan.Create(proj.Repo.Root, id, &plan.Plan{Title: title, Paths: paths, Conditions: conditions.Standard()}, prompts.Render("narrative", title))
	if errors.Is(err, os.ErrExist) {
		err = taken
	}
	return source, err
}

// edit changes the plan's file. Change returns what it did, in words.
func edit(p *project.Plan, change func(*plan.File) (string, error)) error {
	return p.Edit(func(file *plan.File) (event.Edited, error) {
		did, err := change(file)
		return event.Edited{Summary: did}, err
	})
}

// AddTask appends a task, and gives it the next id if it has none.
func AddTask(p *project.Plan, task *plan.Task) error {
	if task.Gate == "" && task.Check == "" && task.Manual == "" && len(p.Checks) == 0 {
		return project.Refuse(`the task has no proof; give it --gate G, --check "command", or --manual "who checks it, and how"`)
	}
	return edit(p, func(file *plan.File) (string, error) {
		// The journal may know an id that was taken out of the file. A new task must not inherit its history.
		for task.ID = cmp.Or(task.ID, file.NextID("T")); p.With(nil).Task(task.ID) == nil && used(p, task.ID); {
			task.ID = plan.Successor(task.ID)
		}
		id := file.NextID("C")
		for i := range task.DoneWhen {
			task.DoneWhen[i], id = id+": "+task.DoneWhen[i], plan.Successor(id)
		}
		return "added task " + task.ID, file.Add(&plan.Plan{Tasks: []*plan.Task{task}})
	})
}

func used(p *project.Plan, id string) bool { return p.Store.Tasks()[id] != nil || p.Task(id) != nil }

// AddGate appends a gate, and gives it the next id if it has none.
func AddGate(p *project.Plan, gate *plan.Gate) error {
	return edit(p, func(file *plan.File) (string, error) {
		gate.ID = cmp.Or(gate.ID, file.NextID("G"))
		return "added gate " + gate.ID, file.Add(&plan.Plan{Gates: []*plan.Gate{gate}})
	})
}

// AddCondition appends a condition, to which tasks that are already done are not held.
func AddCondition(p *project.Plan, statement string) (id string, err error) {
	err = edit(p, func(file *plan.File) (string, error) {
		id = file.NextID("C")
		return "added condition " + id, file.Add(&plan.Plan{Conditions: []*plan.Condition{{ID: id, Statement: statement}}})
	})
	return id, err
}

// DropCondition comments a condition out.
func DropCondition(p *project.Plan, id string) error {
	if plan.IsBuiltIn(id) {
		return project.Refuse("%s is checked by pawl for every task, and cannot be dropped", id)
	}
	return edit(p, func(file *plan.File) (string, error) { return "dropped condition " + id, file.DropCondition(id) })
}
