// Package state folds a journal's events into where a plan stands. The fold is pure:
// the same events always give the same state, and nothing else is ever stored.
package state

import (
	"slices"
	"time"

	"github.com/pawl-run/pawl/store/event"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
)

// State is what a plan's events add up to.
type State struct {
	// Seq is the number of the last event.
	Seq int
	// BaseBranch is the branch that the plan started from.
	BaseBranch string
	// ChosenBase is the one that a flag gave the run in which the first task landed, or else the latest run.
	ChosenBase string
	// Starts are the commits at which the plan's branch was started, the present one last.
	// Until something lands, the branch follows its base.
	Starts []string
	// Steps are the commits to which the branch has moved since its start.
	Steps []Step
	// Landing is a move of the branch that was announced, and is not known to have happened.
	Landing *journal.Candidate
	// ahead are the others of its batch, less those whose landing is recorded.
	ahead []journal.Candidate
	// Rebased is the number of the last event that gave the branch a tip which pawl did not build.
	Rebased int
	// FreshStart is the number of the last event after which a gate's failure may no longer hold,
	// because a person may have mended the machine in between.
	FreshStart int

	// Revised is the number of the last event with which a person may have meant a live run to read the plan's file again.
	// Heard is that of the last event which is not pawl's own.
	Revised, Heard int
	// Added are the tasks that pawl added to the plan, oldest first.
	Added []plan.Added
	// GoalReview is the commentator's last word on the plan's whole change.
	GoalReview *journal.Review
	// FlakyTests are those that failed and then passed on one tree, in the order in which that was seen.
	FlakyTests []string
	// Broken is what a closing sweep found red, and has not passed on the tip since.
	Broken []journal.Breakage

	Spend Spend
	// RunTime is the time that all runs had taken at Clock.
	RunTime time.Duration
	Clock   time.Time
	Memory
	// Lifecycle is the plan's stage, and PreviousLifecycle the one before it.
	Lifecycle, PreviousLifecycle journal.Lifecycle
	// Unapproved is true for an agent's draft that no person has approved, even once it is abandoned.
	Unapproved bool
	// BeforeProposal is the stage that the plan left when it was last proposed.
	BeforeProposal journal.Lifecycle
	// Goal is the event with which the plan was last proposed, and Distilled that with which it was last learned from.
	Goal      journal.Event
	Distilled *journal.Event
	// Issue is the key of the issue that follows the plan, or "".
	Issue string
	// Pull is zero unless a command has seen a pull request for the plan.
	Pull event.PullSeen
	// LastRun is the newest run, live or not.
	LastRun *Run
	// LastCommand is the newest run whose Request has a CommandLine.
	LastCommand *Run
	// LastWorked is the newest run that has started a session.
	LastWorked *Run
	Notices    []Notice
	// Identities say what each task id stands for, where the plan file is another tool's.
	Identities []journal.Identity

	tasks        map[string]*Task
	open         map[string]*Task
	gateRuns     map[string]*GateRun
	failures     map[string][]*GateRun // by digest
	landings     map[string][]int      // by digest
	verified     map[string]bool       // by digest
	onceVerified map[string]bool       // by gate id
	newest       map[string]*GateRun
	pauses       map[string]Pause
	imported     map[string]bool
	reused       map[string]string
	origins      map[string]bool
	peaks        []uint64
}

// Step is one move of the branch.
type Step struct {
	Commit, Tree string
	// Task is empty for a tip that was adopted.
	Task string
}

// Run is one `pawl run`.
type Run struct {
	journal.Run
	// PlanFile is the absolute path from which it read the plan.
	PlanFile       string
	Seq            int
	Started, Ended time.Time
	Limits         []LimitChange
	// Spans are what it has spent its time on, and SettingUp the set-ups that have not ended, oldest first.
	Spans     []Span
	SettingUp []SetUp
}

// TakesAll reports whether the run was asked for the whole plan, and so also for tasks that are added to it.
func (r *Run) TakesAll() bool {
	return r != nil && r.Request != nil && r.Request.CommandLine != nil && len(r.Request.Tasks)+len(r.Request.Streams) == 0
}

// Notice is something that pawl saw and the user should know.
type Notice struct {
	Seq   int
	Tasks []string
	Text  string
}

// New returns the state of a plan to which nothing has happened.
func New() *State {
	return &State{
		tasks: map[string]*Task{}, open: map[string]*Task{}, gateRuns: map[string]*GateRun{},
		failures: map[string][]*GateRun{}, landings: map[string][]int{},
		verified: map[string]bool{}, newest: map[string]*GateRun{},
		pauses: map[string]Pause{}, onceVerified: map[string]bool{}, Lifecycle: journal.Draft,
		imported: map[string]bool{}, origins: map[string]bool{},
	}
}

// Tip is where the journal says that the branch is, or "" before it was started.
func (s *State) Tip() string {
	if n := len(s.Steps); n > 0 {
		return s.Steps[n-1].Commit
	}
	return s.Start()
}

// Start is the commit on which the plan's work is built.
func (s *State) Start() string {
	if n := len(s.Starts); n > 0 {
		return s.Starts[n-1]
	}
	return ""
}

// Landings lists the work that the announced move of the branch is yet to close, in order.
func (s *State) Landings() (all []*journal.Candidate) {
	if s.Landing == nil {
		return nil
	}
	for i := range s.ahead {
		all = append(all, &s.ahead[i])
	}
	return append(all, s.Landing)
}

// LandingOf returns a task's work among the Landings, or nil.
func (s *State) LandingOf(task string) *journal.Candidate {
	for _, candidate := range s.Landings() {
		if candidate.Task == task {
			return candidate
		}
	}
	return nil
}

// StepsSince lists the steps from a task's landing on, or all of them if it has none.
func (s *State) StepsSince(task string) []Step {
	for i, step := range slices.Backward(s.Steps) {
		if step.Task == task {
			return s.Steps[i:]
		}
	}
	return s.Steps
}

// untouched stands for every task that has no events.
var untouched Task

// Task returns where a task stands. Callers must not change it.
func (s *State) Task(id string) *Task {
	if s.isImported(id) {
		return asImported(s.tasks[id])
	}
	if reason := s.reused[id]; reason != "" {
		return &Task{Phase: Blocked, Block: &journal.Block{Reason: reason, Needs: "owner"}, BlockedBy: journal.Owner}
	}
	if task := s.tasks[id]; task != nil {
		return task
	}
	return &untouched
}

// Tasks returns every task that has events, also those that the plan no longer lists. Callers must not change it.
func (s *State) Tasks() map[string]*Task { return s.tasks }

// InFlight returns the tasks between their dispatch and their landing or failure. Callers must not change it.
func (s *State) InFlight() map[string]*Task { return s.open }

// Queue lists the tasks whose candidates wait to land, in order.
func (s *State) Queue() (ids []string) {
	for id, task := range s.open {
		if task.Phase == Queued {
			ids = append(ids, id)
		}
	}
	slices.SortFunc(ids, func(a, b string) int { return s.open[a].Seq - s.open[b].Seq })
	return ids
}
