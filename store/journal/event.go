// Package journal is the append-only record of what happened to a plan: its events, their
// file format, and the locks around it. Package state says what the events add up to.
package journal

import (
	"time"

	"github.com/pawl-run/pawl/store/plan"
)

// Type says what an event records, and so which of its fields are set.
type Type string

// The types of event.
const (
	// Opened is a journal's first event. Text is the plan file that the journal belongs to, and Tag the part of it.
	Opened Type = "opened"
	// Identified lists what each task id stands for, where the plan file is another tool's. It replaces any earlier list.
	Identified Type = "identified"
	// Based starts the plan's branch at Commit, the tip of the branch named in Text.
	Based Type = "based"
	// Adopted takes Commit, which someone else put on the branch, as its tip. Tasks lost their work by it.
	Adopted Type = "adopted"

	// RunStarted has the plan file's absolute path as its Text. If the run before it was killed, that was alive Until then.
	RunStarted Type = "run_started"
	RunEnded   Type = "run_ended"

	// AttemptStarted announces a session at Commit. Text is its role, unless that is the builder's.
	// It has a Worker, with no name, if the session is for another machine.
	AttemptStarted Type = "attempt_started"
	// AttemptPlaced names the Worker that has taken a session. With no name, that worker was lost, and the session waits for another.
	AttemptPlaced Type = "attempt_placed"
	// AttemptEnded has no Session if none was started, and no Candidate if nothing could be saved.
	AttemptEnded Type = "attempt_ended"
	// Rejected sends a candidate back for another attempt.
	Rejected Type = "rejected"
	GateRan  Type = "gate_ran"
	// Landing announces that the branch is about to move to the Candidate's commit.
	Landing Type = "landing"
	// Landed closes a task with the Commit that was announced. Where the owner's word closed it
	// and nothing changed, it has a Candidate instead.
	Landed Type = "landed"
	// NotLanded withdraws a Landing whose move did not happen.
	NotLanded Type = "not_landed"

	TaskFailed  Type = "task_failed"
	TaskBlocked Type = "task_blocked"
	// TaskRetried gives a failed or blocked task a fresh start. Text is a note for its next session.
	TaskRetried Type = "task_retried"
	TaskDropped Type = "task_dropped"
	// TaskReopened frees a done id for the other task that the plan now has under it.
	TaskReopened Type = "task_reopened"
	// TaskAccepted takes the work that landed under a done id for the task with this Definition.
	TaskAccepted Type = "task_accepted"

	// TestsFrozen takes a tester's Candidate for the tests that the task's builder must pass.
	// TestsThawed has them written anew.
	TestsFrozen Type = "tests_frozen"
	TestsThawed Type = "tests_thawed"

	// TasksAdded has the tasks that pawl Added. With a Task, they are the parts that replace it, and Text says why there are none.
	TasksAdded Type = "tasks_added"

	// TaskStarted says that a person works on the task, in their own checkout.
	TaskStarted Type = "task_started"
	// Submitted queues a Candidate that a person put forward.
	Submitted Type = "submitted"
	// Told is a message, in Text, for a task's present and later sessions.
	Told Type = "told"
	// Messaged is what the session of a Task's Attempt said, in Text, to the one task in Tasks, or with none to the owner.
	Messaged Type = "messaged"

	Logged  Type = "logged"
	Learned Type = "learned"
	// LearningRevised changes the standing or the enforcement of the Learning with that id.
	LearningRevised Type = "learning_revised"
	Decided         Type = "decided"
	// LifecycleChanged moves the plan as a whole. Text is the reason, if any.
	LifecycleChanged Type = "lifecycle_changed"
	// Edited says, in Text, what a command changed in the plan file. Paths are those that it added to a Task's files.
	Edited Type = "edited"

	// ReviewStarted says that the role in Text is judging a Task's queued work.
	ReviewStarted Type = "review_started"
	// Consulted is a session of the role in Text, which only reads. It has a Review if it judged the Attempt of a Task,
	// or with no Task the plan's whole change.
	Consulted Type = "consulted"
	// Distilled says that the plan was learned from, or that this was skipped, with its branch at Commit.
	Distilled Type = "distilled"
	// Filed says that the issue in Text follows the plan from now on.
	Filed Type = "filed"
	// PullSeen says that the plan's pull request was at the PullStage in Text, with Commit as its head.
	PullSeen Type = "pull_seen"

	// Paused keeps every session of Agent from starting before Until.
	Paused Type = "paused"
	// LimitChanged sets how many sessions may run at once.
	LimitChanged Type = "limit_changed"

	// SetUpStarted and SetUpEnded enclose a step of the SetUp of a worktree on this machine.
	SetUpStarted Type = "set_up_started"
	SetUpEnded   Type = "set_up_ended"

	// Noticed is something that the user should know and that changes nothing.
	Noticed Type = "noticed"
)

// Actor is who made an event.
type Actor string

// Only what Pawl records is evidence.
const (
	Pawl  Actor = "pawl"
	Owner Actor = "owner"
	Agent Actor = "agent"
)

// Event is one line of a journal. Appending sets Version, Seq and At, and By where it is empty.
// Package event has a struct for each Type, with only the fields that it uses.
type Event struct {
	Version int       `json:"v"`
	Seq     int       `json:"seq"`
	At      time.Time `json:"at"`
	By      Actor     `json:"by"`
	Type    Type      `json:"type"`

	Task    string    `json:"task,omitempty"`
	Attempt int       `json:"attempt,omitempty"`
	Commit  string    `json:"commit,omitempty"`
	Text    string    `json:"text,omitempty"`
	Tasks   []string  `json:"tasks,omitempty"`
	Agent   string    `json:"agent,omitempty"`
	Model   string    `json:"model,omitempty"`
	Profile string    `json:"profile,omitempty"`
	Paths   []string  `json:"paths,omitempty"`
	Until   time.Time `json:"until,omitzero"`
	Tag     string    `json:"tag,omitempty"`
	// Origin is the fingerprint of the record, in another tool's files, that the event repeats. Each is taken in once.
	Origin string `json:"origin,omitempty"`

	Run       *Run       `json:"run,omitempty"`
	Session   *Session   `json:"session,omitempty"`
	Candidate *Candidate `json:"candidate,omitempty"`
	GateRun   *GateRun   `json:"gate_run,omitempty"`
	Setback   *Setback   `json:"setback,omitempty"`
	Block     *Block     `json:"block,omitempty"`
	Limit     *Limit     `json:"limit,omitempty"`
	Report    *Report    `json:"report,omitempty"`
	Log       *Log       `json:"log,omitempty"`
	Learning  *Learning  `json:"learning,omitempty"`
	Decision  *Decision  `json:"decision,omitempty"`
	Review    *Review    `json:"review,omitempty"`
	Worker    *Worker    `json:"worker,omitempty"`
	Lifecycle Lifecycle  `json:"lifecycle,omitempty"`
	Findings  *Findings  `json:"findings,omitempty"`
	SetUp     *SetUp     `json:"set_up,omitempty"`

	Identities []Identity   `json:"identities,omitempty"`
	Definition *Definition  `json:"definition,omitempty"`
	Added      []plan.Added `json:"added,omitempty"`
	Ahead      []Candidate  `json:"ahead,omitempty"`
}

// Findings are the answer of a role that prepared a task. Text is empty where it gave none.
type Findings struct {
	// For is the digest of what the task asked then.
	For  string `json:"for"`
	Text string `json:"text"`
}

// Worker is a process on another machine that serves sessions, and the agent that it runs for one.
type Worker struct {
	Name  string `json:"name,omitempty"`
	Agent string `json:"agent,omitempty"`
	Model string `json:"model,omitempty"`
}

// Limit is how many sessions may run at once, and the bound that holds it there.
type Limit struct {
	Jobs   int    `json:"jobs"`
	Bound  string `json:"bound"`
	Reason string `json:"reason"`
	// GateJobs is how many gates may, and Batch for how many tasks the checks run at once. Each is zero where it was not recorded.
	GateJobs int `json:"gate_jobs,omitempty"`
	Batch    int `json:"batch,omitempty"`
}

// SetUp is one step of making a worktree ready. A worktree takes one at a time.
type SetUp struct {
	// Worktree is its name, such as gate-1.
	Worktree string `json:"worktree"`
	// What is the command, or says what is done in its place.
	What string `json:"what"`
	// Again is true of an install that replaces an earlier one.
	Again bool `json:"again,omitempty"`
	// Duration and Failed are set once it has ended.
	Duration time.Duration `json:"duration_ns,omitempty"`
	Failed   bool          `json:"failed,omitempty"`
}

// Run describes a run: how it was started, or how it ended.
type Run struct {
	PID int `json:"pid,omitempty"`
	// Checks are those that the command line added to the plan's.
	Checks  []string `json:"checks,omitempty"`
	Request *Request `json:"request,omitempty"`

	Exit int `json:"exit,omitempty"`
	// Stopped is why the run ended early, with what to do about it.
	Stopped string     `json:"stopped,omitempty"`
	Broken  []Breakage `json:"broken,omitempty"`
	// Swept is true if the closing sweep was completed, so that Broken is all that is red on the tip.
	Swept bool `json:"swept,omitempty"`
}

// Request is what a run's command line asked for.
type Request struct {
	Tasks    []string `json:"tasks,omitempty"`
	Streams  []string `json:"streams,omitempty"`
	MaxTasks int      `json:"max_tasks,omitempty"`
	Profile  string   `json:"profile,omitempty"`
	Agent    string   `json:"agent,omitempty"`
	// Command is true where the agent was given as a shell command.
	Command    bool        `json:"command,omitempty"`
	Review     bool        `json:"review,omitempty"`
	Budget     plan.Budget `json:"budget,omitzero"`
	TaskBudget plan.Budget `json:"task_budget,omitzero"`
	Sandbox    bool        `json:"sandbox,omitempty"`
	// SandboxStrict comes only with Sandbox.
	SandboxStrict bool `json:"sandbox_strict,omitempty"`

	ReviewDoubtful bool       `json:"review_doubtful,omitempty"`
	Require        plan.Grade `json:"require,omitempty"`
	Mutate         bool       `json:"mutate,omitempty"`
	TestsFirst     bool       `json:"tests_first,omitempty"`
	Base           string     `json:"base,omitempty"`
	// Remote has no password in its Git.
	Remote Meeting `json:"remote,omitzero"`
	// CommandLine is nil for a run that no one asked for as such, like the one that lands a task done by hand.
	CommandLine *CommandLine `json:"command_line,omitempty"`
}

// CommandLine is how a run was asked for.
type CommandLine struct {
	// Flags are each one word, "--name" or "--name=value". A journal has only those that last beyond one run,
	// and in them "[masked:NAME]" stands for the secret in that environment variable.
	Flags []string `json:"flags,omitempty"`
}

// Meeting says where a run and its workers find each other.
type Meeting struct {
	// Address is the Temporal server's, and Git the remote through which all data travels.
	Address string `json:"address"`
	Git     string `json:"git"`
	// The task queues default to names that the git remote gives.
	AgentQueue string `json:"agent_queue,omitempty"`
	GateQueue  string `json:"gate_queue,omitempty"`
}

// Flags words a meeting for a command line, given the flag that takes the address. An empty meeting has none.
func (m Meeting) Flags(addressFlag string) (words []string) {
	for _, flag := range [][2]string{{addressFlag, m.Address}, {"--git", m.Git}, {"--agent-queue", m.AgentQueue}, {"--gate-queue", m.GateQueue}} {
		if flag[1] != "" {
			words = append(words, flag[:]...)
		}
	}
	return words
}

// Breakage is a gate that should pass on the tip and does not.
type Breakage struct {
	// Task is empty for one of the plan's checks.
	Task    string `json:"task,omitempty"`
	GateRun string `json:"gate_run"`
	// Commit is the first on which the gate fails, and ByTask the task that landed it.
	Commit string `json:"commit,omitempty"`
	ByTask string `json:"by_task,omitempty"`
}

// SetbackKind classes the reasons for which work does not land.
type SetbackKind string

// The kinds of setback.
const (
	NoChange   SetbackKind = "no-change"
	OutOfScope SetbackKind = "scope"
	Conflict   SetbackKind = "conflict"
	GateFailed SetbackKind = "gate"
	// Unproved work passed its gates, but they prove too little about it.
	Unproved SetbackKind = "unproved"
	// Unanswered work does not meet a condition of done.
	Unanswered SetbackKind = "condition"
	// Reviewed work was sent back by its review, and Unreviewed work got no verdict.
	Reviewed   SetbackKind = "review"
	Unreviewed SetbackKind = "no-verdict"
	// Weakened work passes its gates only by what it did to the tests, and BelowGrade work with less than is required.
	Weakened   SetbackKind = "weakened"
	BelowGrade SetbackKind = "grade"
	// Missing work is no longer in the repository, or never came into this clone.
	Missing SetbackKind = "missing"
	// GaveUp means that too many sessions in a row were cut short.
	GaveUp SetbackKind = "gave-up"
)

// Setback is why a candidate did not land.
type Setback struct {
	Kind   SetbackKind `json:"kind"`
	Reason string      `json:"reason"`
	// Output is the end of what the gate or the agent printed, or with ByTest what each failing test did.
	Output  string `json:"output,omitempty"`
	ByTest  bool   `json:"by_test,omitempty"`
	GateRun string `json:"gate_run,omitempty"`
	// Scope is set where some of the work's changes could not land.
	Scope *ScopeFault `json:"scope,omitempty"`
}

// ScopeFault is what a task's fence, or the protection of files, kept from landing.
type ScopeFault struct {
	// Refused are the files whose changes are taken back before the next attempt.
	Refused []string `json:"refused,omitempty"`
	// Fenced is true if wider files would let more of the work land.
	Fenced bool `json:"fenced,omitempty"`
}

// Block is why a task cannot go on, and whom it needs: owner, external or self.
type Block struct {
	Reason string `json:"reason"`
	Needs  string `json:"needs"`
}

// PullStage is how far a pull request has come. It is empty where there is none.
type PullStage string

// The stages of a pull request.
const (
	PullDraft  PullStage = "draft"
	PullReady  PullStage = "ready"
	PullClosed PullStage = "closed"
	PullMerged PullStage = "merged"
)
