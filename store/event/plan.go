package event

import (
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
)

// Opened is a journal's first event.
type Opened struct {
	// PlanFile is the file that the journal belongs to, and Tag the part of it.
	PlanFile string
	Tag      string
}

func (e Opened) encode() journal.Event {
	return journal.Event{Type: journal.Opened, Text: e.PlanFile, Tag: e.Tag}
}

// Identified lists what each task id stands for, where the plan file is another tool's.
// It replaces any earlier list.
type Identified struct {
	Identities []journal.Identity
}

func (e Identified) encode() journal.Event {
	return journal.Event{Type: journal.Identified, Identities: e.Identities}
}

// LifecycleChanged moves the plan as a whole.
type LifecycleChanged struct {
	By journal.Actor
	To journal.Lifecycle
	// Reason may be empty. For a plan that is proposed, it is the goal.
	Reason string
}

func (e LifecycleChanged) encode() journal.Event {
	return journal.Event{Type: journal.LifecycleChanged, By: e.By, Lifecycle: e.To, Text: e.Reason}
}

// Edited says what a command changed in the plan file.
type Edited struct {
	By      journal.Actor
	Summary string
	// Widened are the paths that it added to the files of Task, if any.
	Task    string
	Widened []string
}

func (e Edited) encode() journal.Event {
	return journal.Event{Type: journal.Edited, By: e.By, Text: e.Summary, Task: e.Task, Paths: e.Widened}
}

// Filed names the issue that follows the plan from now on.
type Filed struct {
	// Issue is a key such as "#42" or "ENG-123".
	Issue string
}

func (e Filed) encode() journal.Event { return journal.Event{Type: journal.Filed, Text: e.Issue} }

// TasksAdded lays tasks of pawl's own over the plan.
type TasksAdded struct {
	Tasks []plan.Added
	// Splits is the failed task that they replace, if any. With no tasks, that stays failed and is not split again.
	Splits string
	// WhyNone explains that.
	WhyNone string
}

func (e TasksAdded) encode() journal.Event {
	return journal.Event{Type: journal.TasksAdded, Task: e.Splits, Added: e.Tasks, Text: e.WhyNone}
}

// Noticed is something that the user should know and that changes nothing.
type Noticed struct {
	// Tasks are those during which it happened.
	Tasks []string
	Text  string
}

func (e Noticed) encode() journal.Event {
	return journal.Event{Type: journal.Noticed, Tasks: e.Tasks, Text: e.Text}
}

// PullSeen is how a command last found or left the plan's pull request. The forge stays the authority: this only
// lets pawl advise the next command without asking it.
type PullSeen struct {
	Stage journal.PullStage
	Head  string
}

func (e PullSeen) encode() journal.Event {
	return journal.Event{Type: journal.PullSeen, Text: string(e.Stage), Commit: e.Head}
}
