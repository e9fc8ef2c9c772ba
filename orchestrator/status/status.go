// Package status says where a plan stands. All of it is derived from the plan, the journal and git.
package status

import (
	"time"

	"github.com/pawl-run/pawl/store/event"
	"github.com/pawl-run/pawl/store/journal"
)

// Word is a task's status.
type Word string

// The statuses of a task.
const (
	Todo    Word = "todo"
	Doing   Word = "doing"
	Done    Word = "done"
	Failed  Word = "failed"
	Blocked Word = "blocked"
	Dropped Word = "dropped"
)

// Plan is where a plan stands.
type Plan struct {
	ID        string            `json:"plan"`
	Title     string            `json:"title"`
	Branch    string            `json:"branch"`
	Running   bool              `json:"running"`
	Lifecycle journal.Lifecycle `json:"lifecycle"`
	// Base is the branch that the plan started from, and Start its commit then.
	Base  string `json:"base"`
	Start string `json:"start"`
	// Tip is where pawl left the branch. Moved says so if it is somewhere else now.
	Tip   string `json:"tip"`
	Moved string `json:"moved,omitempty"`
	// Merged is true where its base has all that landed, whether or not the branch is still there.
	Merged bool `json:"merged,omitempty"`
	Spend
	Tasks []Task `json:"tasks"`
	// Broken are the gates that a run found red on its final tip, and that have not passed on the tip since.
	Broken []Breakage `json:"broken,omitempty"`
	// FlakyTests failed and then passed on one tree, in any of the plan's runs.
	FlakyTests []string `json:"flaky_tests,omitempty"`
	// GoalReview is the commentator's word on the whole change, as it is now.
	GoalReview *GoalReview `json:"goal_review,omitempty"`
	// Stale is a gate of the done work that must be verified again.
	Stale   *StaleGate `json:"stale,omitempty"`
	Notices []Notice   `json:"notices,omitempty"`
	Pauses  []Pause    `json:"pauses,omitempty"`
	LastRun *Run       `json:"last_run,omitempty"`
	// WallTime is that of the newest run that started a session, once that has ended.
	WallTime *WallTime `json:"wall_time,omitempty"`
	// Continuation is the command that goes on with the plan in the way it was last run.
	Continuation string `json:"continuation"`
	// Next is empty while a run is live, and where nothing is left to do.
	Next []Step `json:"next,omitempty"`
	// NextStep is the one command that takes the plan further. It is nil where nothing is left to do.
	NextStep *Step `json:"next_step,omitempty"`
	// Problem is why the plan cannot be read. Only Overview sets it.
	Problem string `json:"-"`

	// repair takes the place of the continuation while the branch is Moved.
	repair *Step
	// tipMissing is true if the repository no longer has the commit Tip.
	tipMissing bool
	// pull is the plan's pull request, as a command last saw it.
	pull event.PullSeen
	obstacles
}

// Spend is what sessions have consumed.
type Spend struct {
	// CostUSD and Tokens are null where no session reported them. CostPartial is true where only some did.
	CostUSD     *float64 `json:"cost_usd"`
	CostPartial bool     `json:"cost_partial,omitempty"`
	Tokens      *int64   `json:"tokens"`
	Seconds     float64  `json:"session_seconds"`
}

// Task is where a task stands.
type Task struct {
	ID       string   `json:"id"`
	Title    string   `json:"title"`
	Status   Word     `json:"status"`
	After    []string `json:"after"`
	Attempts int      `json:"attempts"`
	Commit   string   `json:"commit"`
	Reason   string   `json:"reason"`
	// Needs is who can clear a block: owner, external or self.
	Needs string `json:"needs,omitempty"`
	// Worker had the task's newest session, unless this machine did.
	Worker string `json:"worker,omitempty"`
	Stream string `json:"stream,omitempty"`
	Manual bool   `json:"manual,omitempty"`
	// Imported is true for a task that is done on the plan file's word, with no proof.
	Imported bool `json:"imported,omitempty"`
	// Reused is true for a task that is blocked because another one landed under its id.
	Reused bool `json:"reused,omitempty"`
	// Output is the end of what the gate, or the agent, printed when the task failed.
	Output string `json:"output,omitempty"`
	// SavedWork is the ref of the newest work that has not landed.
	SavedWork string `json:"saved_work,omitempty"`
	// HeldBackBy is the task that needs a person before this one can start.
	HeldBackBy string   `json:"held_back_by,omitempty"`
	LeftOut    []string `json:"left_out,omitempty"`
	Flaky      bool     `json:"flaky,omitempty"`
	// TakenBack are the files whose changes were refused in an earlier attempt, and so did not land.
	TakenBack []string `json:"taken_back,omitempty"`
	// BeyondHints are those that landed although its hints do not name them.
	BeyondHints []string `json:"beyond_hints,omitempty"`
	// Profile is that of the session whose work landed.
	Profile string `json:"profile,omitempty"`
	// Admitted are the risks, notes and unmet conditions in the report on its newest work. Findings are its reviewer's.
	Admitted []string `json:"admitted,omitempty"`
	Findings []string `json:"findings,omitempty"`
	// Messages are those that its sessions sent.
	Messages []Message `json:"messages,omitempty"`
	// FirstCause is why a failed task's first attempt did not land, where that is not its Reason.
	FirstCause string `json:"first_cause,omitempty"`
	// Fenced is true for a stopped task whose files kept some of its saved work from landing.
	Fenced bool `json:"fenced,omitempty"`
	// Undone is true for a task that is blocked because its landed work was taken out.
	Undone bool `json:"undone,omitempty"`
	// AddedBy is pawl for a task that is not in the plan's file.
	AddedBy journal.Actor `json:"added_by,omitempty"`
	// Proof is set for each task that is done.
	Proof *journal.Proof `json:"proof,omitempty"`
	// Batch lists the tasks that landed together, if this is one of them. The checks ran on the last one's commit.
	Batch []string `json:"batch,omitempty"`
	// Next is the command that moves it on, if it failed or is blocked.
	Next string `json:"next,omitempty"`
	// Recent is true if the task came to its status during the last run.
	Recent bool `json:"-"`
	Spend

	// manual is the plan's word on who checks the task, and how.
	manual        string
	blockedByPawl bool
	// obsolete is true of an update to a commit that the base has dropped.
	obsolete bool
	// logged is true if a log entry names the task since a person took it up.
	logged bool
}

// Message is what a session said to another task, or to the owner if To is empty.
type Message struct {
	To   string `json:"to,omitempty"`
	Text string `json:"text"`
}

// Breakage is a gate that should pass on the tip and does not.
type Breakage struct {
	journal.Breakage
	Gate   string `json:"gate"`
	Reason string `json:"reason"`
	Output string `json:"output,omitempty"`
}

// GoalReview is a review of a plan's whole change against its goal.
type GoalReview struct {
	// Verdict is approve or changes, or empty where the session gave none.
	Verdict  string   `json:"verdict"`
	Findings []string `json:"findings"`
}

// StaleGate is a gate that was verified, and has changed since.
type StaleGate struct {
	Gate   string `json:"gate"`
	Reason string `json:"reason"`
}

// Notice is something that the last run saw and the user should know.
type Notice struct {
	Tasks []string `json:"tasks,omitempty"`
	Text  string   `json:"text"`
}

// Run is the newest run. Without Ended it is live, or was killed.
type Run struct {
	Started time.Time `json:"started"`
	Ended   time.Time `json:"ended,omitzero"`
	Exit    int       `json:"exit"`
	Stopped string    `json:"stopped,omitempty"`
	// Checks are those that its command line added.
	Checks []string `json:"checks,omitempty"`
	// Remote is set where it had workers.
	Remote journal.Meeting `json:"remote,omitzero"`
}

// With lists the tasks that have a status.
func (s *Plan) With(word Word) (tasks []Task) {
	for _, task := range s.Tasks {
		if task.Status == word {
			tasks = append(tasks, task)
		}
	}
	return tasks
}
