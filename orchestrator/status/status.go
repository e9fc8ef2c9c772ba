// Package status says where a plan stands. All of it is derived from the plan, the journal and git.
package status

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
	"github.com/pawl-run/pawl/workstreams/schedule"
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
	// Merged is true where the branch was deleted, and its base has all that landed.
	Merged bool `json:"merged,omitempty"`
	Spend
	Tasks []Task `json:"tasks"`
	// Broken are the gates that the last run found red on its final tip.
	Broken  []Breakage `json:"broken,omitempty"`
	Notices []Notice   `json:"notices,omitempty"`
	Pauses  []Pause    `json:"pauses,omitempty"`
	LastRun *Run       `json:"last_run,omitempty"`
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
	// Output is the end of what the gate, or the agent, printed when the task failed.
	Output string `json:"output,omitempty"`
	// SavedWork is the ref of the newest work that has not landed.
	SavedWork string `json:"saved_work,omitempty"`
	// HeldBackBy is the task that needs a person before this one can start.
	HeldBackBy string   `json:"held_back_by,omitempty"`
	LeftOut    []string `json:"left_out,omitempty"`
	Flaky      bool     `json:"flaky,omitempty"`
	// Recent is true if the task came to its status during the last run.
	Recent bool `json:"-"`
	Spend
}

// Breakage is a gate that should pass on the tip and does not.
type Breakage struct {
	journal.Breakage
	Gate   string `json:"gate"`
	Reason string `json:"reason"`
	Output string `json:"output,omitempty"`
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
}

// Of derives a plan's status. It writes nothing.
func Of(ctx context.Context, p *project.Plan) (Plan, error) {
	running := p.Dir.Running()
	// The branch is read first: a live run announces each move before it makes it.
	actual, err := p.Project.Repo.Resolve(ctx, git.BranchRef(p.Branch()))
	if err := errors.Join(err, p.Store.Refresh()); err != nil {
		return Plan{}, err
	}
	status := fromJournal(p, schedule.New(p.Plan), running)
	return status, status.compareWithGit(ctx, p, actual)
}

func fromJournal(p *project.Plan, scheduler *schedule.Scheduler, running bool) Plan {
	st := p.Store.State
	status := Plan{
		ID: p.ID, Title: p.Title, Branch: p.Branch(), Running: running, Lifecycle: st.Lifecycle,
		Base: st.BaseBranch, Start: st.Start(), Tip: st.Tip(), Spend: spendOf(st.Spend), Pauses: pausesOf(st), Tasks: make([]Task, 0, len(p.Tasks)),
	}
	held := scheduler.HeldBack(st)
	for _, task := range p.Tasks {
		status.Tasks = append(status.Tasks, status.describe(st, task, held[task.ID]))
	}
	status.addLastRun(st)
	return status
}

func (s *Plan) describe(st *state.State, task *plan.Task, heldBy string) Task {
	now := st.Task(task.ID)
	t := Task{
		ID: task.ID, Title: task.Title, Status: Todo, After: append([]string{}, task.After...), Attempts: len(now.Attempts),
		Worker: now.Last().WorkerName(), Stream: task.Stream, Manual: task.NeedsPerson(), HeldBackBy: heldBy, Spend: spendOf(now.Spend),
		Recent: st.LastRun != nil && now.Seq > st.LastRun.Seq,
	}
	if now.Author() != nil && now.Phase != state.Done {
		t.SavedWork = journal.AttemptRef(s.ID, task.ID, now.Work.Attempt)
	}
	switch now.Phase {
	case state.Done:
		t.Status, t.Commit, t.LeftOut = Done, now.Work.Commit, now.Work.LeftOut
		for _, run := range now.Proof {
			t.Flaky = t.Flaky || run.Flaky
		}
	case state.Imported:
		t.Status, t.Reason, t.Imported, t.Recent = Done, "imported, not proved", true, false
	case state.Failed:
		t.Status, t.Reason, t.Output = Failed, now.Setback.Reason, now.Setback.Output
	case state.Blocked:
		t.Status, t.Reason, t.Needs = Blocked, now.Block.Reason, now.Block.Needs
	case state.ByHand:
		t.Status, t.Reason = Doing, "by hand, since "+now.Since.Local().Format("Jan 2 15:04")
	case state.Dropped:
		t.Status, t.Reason = Dropped, now.DropReason
	default:
		t.Status, t.Reason = s.open(st, task, heldBy)
	}
	return t
}

// open describes a task that has not come to an end. It is not "doing" without a live run.
func (s *Plan) open(st *state.State, task *plan.Task, heldBy string) (Word, string) {
	now := st.Task(task.ID)
	switch {
	case s.Running && now.Phase == state.Queued:
		return Doing, "landing"
	case s.Running && now.Phase == state.InSession && now.Last().Worker != nil && now.Last().WorkerName() == "":
		return Doing, fmt.Sprintf("session %d waits for a worker", now.Last().Number)
	case s.Running && now.Phase == state.InSession:
		return Doing, fmt.Sprintf("session %d, since %s", now.Last().Number, now.Last().Started.Local().Format(time.TimeOnly))
	case now.Phase == state.Queued:
		return Todo, "its work is finished, and the next run will gate it"
	case now.Phase == state.InSession && now.Last().Worker != nil:
		return Todo, "its run died; the next one with --remote takes up its session"
	case now.Phase == state.InSession:
		return Todo, "its run died; the next one takes up its work"
	case heldBy != "":
		return Todo, "held back by " + heldBy
	case now.Underway && now.Last() != nil && now.Last().Setback != nil:
		return Todo, "will be tried again: " + now.Setback.Reason
	case now.Underway && now.Last() != nil:
		return Todo, "will be continued: its session " + now.Last().Session.Explain()
	}
	for _, id := range task.After {
		if !st.Task(id).Settled() {
			return Todo, ""
		}
	}
	if task.NeedsPerson() {
		return Blocked, "waits for a person: " + task.Manual
	}
	return Todo, ""
}

func spendOf(spend state.Spend) Spend {
	s := Spend{Seconds: spend.Time.Round(time.Millisecond).Seconds(), CostPartial: spend.Priced > spend.Free && spend.Priced < spend.Sessions}
	if spend.Priced > spend.Free || spend.Sessions == spend.Free {
		s.CostUSD = &spend.CostUSD
	}
	if spend.Counted > spend.Free || spend.Sessions == spend.Free {
		s.Tokens = &spend.Tokens
	}
	return s
}

func (s *Plan) addLastRun(st *state.State) {
	run := st.LastRun
	if run == nil {
		return
	}
	s.LastRun = &Run{Started: run.Started, Ended: run.Ended, Exit: run.Exit, Stopped: run.Stopped, Checks: run.Checks}
	for _, breakage := range run.Broken {
		if gateRun := st.GateRun(breakage.GateRun); gateRun != nil {
			s.Broken = append(s.Broken, Breakage{Breakage: breakage, Gate: gateRun.Gate.Name(), Reason: gateRun.Reason, Output: gateRun.Tail})
		}
	}
	for _, notice := range st.Notices {
		if notice.Seq > run.Seq {
			s.Notices = append(s.Notices, Notice{Tasks: notice.Tasks, Text: notice.Text})
		}
	}
}

// compareWithGit corrects for a landing that happened and was never recorded, and for a branch that someone moved.
func (s *Plan) compareWithGit(ctx context.Context, p *project.Plan, actual string) error {
	st := p.Store.State
	if landing := st.Landing; landing != nil && landing.Commit == actual {
		s.Tip = actual
		for i := range s.Tasks {
			if t := &s.Tasks[i]; t.ID == landing.Task {
				t.Status, t.Commit, t.Reason, t.SavedWork = Done, actual, "", ""
			}
		}
	}
	if actual == s.Tip || s.Running || len(st.Steps) == 0 && (actual == "" || s.Tip == "") {
		return nil
	}
	if actual == "" && p.Project.Repo.Contains(ctx, s.Base, s.Tip) {
		s.Merged = true
		return nil
	}
	if actual == "" {
		s.Moved = fmt.Sprintf("the branch was deleted; `git branch %s %s` puts it back", s.Branch, git.Short(s.Tip))
		return nil
	}
	s.Moved = fmt.Sprintf("someone else moved the branch from %s to %s; `pawl run %s --adopt` takes the new tip if its gates pass",
		git.Short(s.Tip), git.Short(actual), s.ID)
	missing, err := p.Project.Repo.History(ctx, actual, s.Tip)
	gone := map[string]bool{}
	for _, commit := range missing {
		gone[commit.ID] = true
	}
	for i := range s.Tasks {
		if t := &s.Tasks[i]; t.Commit != "" && gone[t.Commit] {
			t.Status, t.Reason, t.Commit = Todo, "it landed as "+git.Short(t.Commit)+", which is no longer on the branch", ""
		}
	}
	return err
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
