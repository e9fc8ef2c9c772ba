// Package event gives each type of journal event a struct that holds its fields and no others.
// A journal.Event is the stored line; code writes and reads these structs, and converts with Encode and Decode.
//
// An event that has no By is always pawl's own, and so is one whose By is empty.
package event

import (
	"cmp"

	"github.com/pawl-run/pawl/store/journal"
)

// Event is a value of one of this package's structs, each of which is named after its journal.Type.
type Event interface {
	encode() journal.Event
}

// Encode returns the line that stores an event. What any line may have (Version, Seq, At, Origin) is left unset.
func Encode(e Event) journal.Event { return e.encode() }

// Decode returns the event that a line stores. It returns nil for a type that this build does not know,
// and for a line that lacks what its type needs. The event shares the line's slices and optional records.
func Decode(line *journal.Event) Event {
	switch line.Type {
	case journal.Opened:
		return Opened{PlanFile: line.Text, Tag: line.Tag}
	case journal.Identified:
		return Identified{Identities: line.Identities}
	case journal.LifecycleChanged:
		return LifecycleChanged{By: line.By, To: line.Lifecycle, Reason: line.Text}
	case journal.Edited:
		return Edited{By: line.By, Summary: line.Text, Task: line.Task, Widened: line.Paths}
	case journal.PullSeen:
		return PullSeen{Stage: journal.PullStage(line.Text), Head: line.Commit}
	case journal.Filed:
		return Filed{Issue: line.Text}
	case journal.TasksAdded:
		return TasksAdded{Tasks: line.Added, Splits: line.Task, WhyNone: line.Text}
	case journal.Noticed:
		return Noticed{Tasks: line.Tasks, Text: line.Text}
	case journal.RunStarted:
		if line.Run != nil {
			return RunStarted{
				PlanFile: line.Text, PID: line.Run.PID, Checks: line.Run.Checks, Request: line.Run.Request, KilledAt: line.Until,
			}
		}
	case journal.RunEnded:
		if line.Run != nil {
			return RunEnded{Run: *line.Run}
		}
	case journal.Paused:
		return Paused{Agent: line.Agent, Until: line.Until, Reason: line.Text}
	case journal.LimitChanged:
		if line.Limit != nil {
			return LimitChanged{Limit: *line.Limit}
		}
	case journal.SetUpStarted:
		if line.SetUp != nil {
			return SetUpStarted{SetUp: *line.SetUp}
		}
	case journal.SetUpEnded:
		if line.SetUp != nil {
			return SetUpEnded{SetUp: *line.SetUp}
		}
	case journal.Based:
		return Based{Commit: line.Commit, Branch: line.Text}
	case journal.Adopted:
		return Adopted{Commit: line.Commit, Base: line.Text, Lost: line.Tasks}
	case journal.GateRan:
		if line.GateRun != nil {
			return GateRan{Task: line.Task, Run: *line.GateRun}
		}
	case journal.Landing:
		if line.Candidate != nil {
			return Landing{Candidate: *line.Candidate, Ahead: line.Ahead}
		}
	case journal.Landed:
		return Landed{By: line.By, Task: line.Task, Commit: line.Commit, Candidate: line.Candidate}
	case journal.NotLanded:
		return NotLanded{Task: line.Task}
	case journal.AttemptStarted:
		return AttemptStarted{
			Task: line.Task, Attempt: line.Attempt, Base: line.Commit, Agent: line.Agent, Model: line.Model,
			Profile: line.Profile, Worker: line.Worker, Role: line.Text,
		}
	case journal.AttemptPlaced:
		if line.Worker != nil {
			return AttemptPlaced{Task: line.Task, Attempt: line.Attempt, Worker: *line.Worker}
		}
	case journal.AttemptEnded:
		return AttemptEnded{
			Task: line.Task, Attempt: line.Attempt, Session: line.Session, Candidate: line.Candidate,
			Block: line.Block, Report: line.Report,
		}
	case journal.ReviewStarted:
		return ReviewStarted{Task: line.Task, Role: line.Text}
	case journal.Consulted:
		if line.Session != nil {
			return Consulted{
				Role: line.Text, Task: line.Task, Attempt: line.Attempt, Agent: line.Agent, Model: line.Model,
				Session: *line.Session, Worker: line.Worker, Review: line.Review, Findings: line.Findings,
			}
		}
	case journal.Rejected:
		if line.Setback != nil {
			return Rejected{Task: line.Task, Attempt: line.Attempt, Setback: *line.Setback}
		}
	case journal.TaskFailed:
		if line.Setback != nil {
			return TaskFailed{Task: line.Task, Attempt: line.Attempt, Setback: *line.Setback}
		}
	case journal.TaskBlocked:
		if line.Block != nil {
			return TaskBlocked{By: line.By, Task: line.Task, Block: *line.Block}
		}
	case journal.TaskRetried:
		return TaskRetried{By: line.By, Task: line.Task, Note: line.Text}
	case journal.TaskDropped:
		return TaskDropped{By: line.By, Task: line.Task, Reason: line.Text}
	case journal.TestsFrozen:
		if line.Candidate != nil && len(line.Candidate.Verdicts) > 0 {
			return TestsFrozen{Tests: *line.Candidate}
		}
	case journal.TestsThawed:
		return TestsThawed{By: line.By, Task: line.Task}
	case journal.TaskReopened:
		return TaskReopened{By: line.By, Task: line.Task}
	case journal.TaskAccepted:
		if line.Definition != nil {
			return TaskAccepted{By: line.By, Task: line.Task, Definition: *line.Definition}
		}
	case journal.TaskStarted:
		return TaskStarted{By: line.By, Task: line.Task}
	case journal.Submitted:
		if line.Candidate != nil {
			return Submitted{By: line.By, Candidate: *line.Candidate}
		}
	case journal.Told:
		return Told{By: line.By, Task: line.Task, Message: line.Text}
	case journal.Messaged:
		return Messaged{Task: line.Task, Attempt: line.Attempt, To: cmp.Or(line.Tasks...), Message: line.Text}
	case journal.Logged:
		if line.Log != nil {
			return Logged{By: line.By, Task: line.Task, Log: *line.Log}
		}
	case journal.Learned:
		if line.Learning != nil {
			return Learned{By: line.By, Task: line.Task, Learning: *line.Learning}
		}
	case journal.LearningRevised:
		if line.Learning != nil {
			return LearningRevised{By: line.By, Task: line.Task, Revision: *line.Learning}
		}
	case journal.Decided:
		if line.Decision != nil {
			return Decided{By: line.By, Task: line.Task, Decision: *line.Decision}
		}
	case journal.Distilled:
		return Distilled{By: line.By, Commit: line.Commit, Skipped: line.Text == skipped}
	}
	return nil
}
