package view

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/orchestrator/status"
	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/event"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/state"
)

// Progress prints a timestamped line for each step of a run. A writer that fails is not the run's concern.
type Progress struct {
	out  io.Writer
	plan *project.Plan
}

// NewProgress returns the progress view of a plan, whose state must be current when an event is shown.
func NewProgress(out io.Writer, p *project.Plan) *Progress { return &Progress{out: out, plan: p} }

// Say prints one line.
func (p *Progress) Say(line string) {
	fmt.Fprintf(p.out, "%s %s\n", time.Now().Format(time.TimeOnly), text.Clip(text.Line(line), 600))
}

// Event prints an event, if it is of interest.
func (p *Progress) Event(line *journal.Event) {
	decoded := event.Decode(line)
	words := p.describe(decoded)
	if words == "" {
		return
	}
	if line.Task != "" {
		words = line.Task + ": " + words
	}
	p.Say(words)
	if landed, is := decoded.(event.Landed); is {
		if proof := p.plan.Store.Task(landed.Task).Graded(); proof != nil {
			p.Say(landed.Task + ": " + gradeLine(proof))
		}
	}
}

func (p *Progress) describe(e event.Event) string {
	switch e := e.(type) {
	case event.RunStarted:
		return fmt.Sprintf("plan %s: %s, onto branch %s", p.plan.ID, text.Count(len(p.plan.Tasks), "task"), p.plan.Branch())
	case event.Based:
		return fmt.Sprintf("%s starts at %s %s", p.plan.Branch(), e.Branch, git.Short(e.Commit))
	case event.Adopted:
		if len(e.Lost) > 0 {
			return fmt.Sprintf("adopted %s, which lacks the work of %s: to be done again", git.Short(e.Commit), text.List(e.Lost, 10))
		}
		return "adopted " + git.Short(e.Commit)
	case event.AttemptStarted:
		if e.Role != "" && e.Worker == nil {
			return fmt.Sprintf("session %d started, as the %s: %s", e.Attempt, e.Role, p.title(e.Task))
		}
		if e.Worker != nil {
			return fmt.Sprintf("session %d is offered to the workers: %s", e.Attempt, p.title(e.Task))
		}
		if e.Profile != "" {
			return fmt.Sprintf("session %d started: %s (profile %s)", e.Attempt, p.title(e.Task), e.Profile)
		}
		return fmt.Sprintf("session %d started: %s", e.Attempt, p.title(e.Task))
	case event.AttemptPlaced:
		if e.Worker.Name == "" {
			return fmt.Sprintf("session %d lost its worker, and waits for another; that uses up no retry", e.Attempt)
		}
		return fmt.Sprintf("session %d runs%s", e.Attempt, onWorker(e.Worker.Name))
	case event.AttemptEnded:
		return attemptEnded(e)
	case event.GateRan:
		return p.gateRan(e)
	case event.Rejected:
		if p.plan.Store.Task(e.Task).Phase != state.Idle {
			return "not landed: " + e.Setback.Reason
		}
		return "not landed, and will be tried again: " + e.Setback.Reason
	case event.Landed:
		now := p.plan.Store.Task(e.Task)
		if now.Undone {
			return "UNDONE by " + git.Short(e.Commit)
		}
		files := Files(status.Task{LeftOut: now.Work.LeftOut, TakenBack: now.TakenBack()}, 8)
		return strings.Join(append([]string{"LANDED as " + git.Short(e.Commit)}, files...), "; ")
	case event.TasksAdded:
		return tasksAdded(e)
	case event.Edited:
		return "the plan was edited: " + e.Summary
	case event.ReviewStarted:
		return "its gates pass, and the " + e.Role + " reviews it"
	case event.TestsFrozen:
		line := "its tests fail as they should, and are frozen: " + text.List(e.Tests.Changed, 8)
		if len(e.Tests.LeftOut) > 0 {
			line += "; left out: " + text.List(e.Tests.LeftOut, 8)
		}
		return line
	case event.TaskFailed:
		return "FAILED: " + e.Setback.Reason
	case event.TaskBlocked:
		return "BLOCKED: " + e.Block.Reason
	case event.TaskRetried:
		return "will be tried afresh"
	case event.TaskDropped:
		return "dropped: " + e.Reason
	case event.Consulted:
		if e.Review == nil {
			return ""
		}
		return fmt.Sprintf("the %s's verdict: %s", e.Role, cmp.Or(e.Review.Verdict, "none"))
	case event.Submitted:
		return submitted(e.Candidate)
	case event.Told:
		return "told: " + e.Message
	case event.Messaged:
		return Message(status.Message{To: e.To, Text: e.Message})
	case event.LifecycleChanged:
		return "the plan is now " + string(e.To)
	case event.Paused:
		return Paused(status.Pause{Agent: e.Agent, Until: e.Until, Reason: e.Reason})
	case event.LimitChanged:
		return fmt.Sprintf("up to %s at once: %s", text.Count(e.Limit.Jobs, "session"), e.Limit.Reason)
	case event.SetUpStarted:
		return fmt.Sprintf("setting up worktree %s: %s", e.SetUp.Worktree, text.Clip(e.SetUp.What, 100))
	case event.SetUpEnded:
		if e.SetUp.Failed {
			return fmt.Sprintf("the set-up of worktree %s did not succeed (%s)", e.SetUp.Worktree, Duration(e.SetUp.Duration))
		}
		return fmt.Sprintf("set up worktree %s (%s)", e.SetUp.Worktree, Duration(e.SetUp.Duration))
	case event.Noticed:
		return Notice(e.Tasks, e.Text)
	default:
		return ""
	}
}

func (p *Progress) title(id string) string {
	if task := p.plan.Task(id); task != nil {
		return text.Clip(task.Title, 100)
	}
	return ""
}

// Notice says what pawl saw, and during which tasks.
func Notice(tasks []string, words string) string {
	if len(tasks) == 0 {
		return "notice: " + words
	}
	return fmt.Sprintf("notice, during %s: %s", text.List(tasks, 6), words)
}

func submitted(work journal.Candidate) string {
	switch {
	case len(work.Undoes()) > 0:
		return "a person asked to undo it"
	case work.Again:
		return fmt.Sprintf("the work of attempt %d is judged again", work.Attempt)
	default:
		return "a person put their work forward"
	}
}

func tasksAdded(e event.TasksAdded) string {
	var tasks []string
	for _, added := range e.Tasks {
		tasks = append(tasks, fmt.Sprintf("%s (%s)", added.ID, text.Clip(added.Title, 80)))
	}
	switch {
	case len(tasks) == 0:
		return e.WhyNone
	case e.Splits != "":
		return "replaced by " + text.List(tasks, 0)
	default:
		return "pawl added " + text.List(tasks, 0)
	}
}

func attemptEnded(e event.AttemptEnded) string {
	if e.Session == nil {
		return fmt.Sprintf("session %d never began", e.Attempt)
	}
	line := fmt.Sprintf("session %d %s (%s)", e.Attempt, e.Session.Explain(), Duration(e.Session.Duration))
	if e.Block != nil {
		line += "; BLOCKED at its request: " + e.Block.Reason
	}
	return line
}

func (p *Progress) gateRan(e event.GateRan) string {
	run := &e.Run
	name, outcome := "`"+text.Clip(run.Gate.Name(), 80)+"`", gateOutcome(run)
	switch {
	case run.KnownFail && run.Result == journal.Pass:
		return "gate " + name + " is VERIFIED: " + run.Reason
	case run.KnownFail:
		return "gate " + name + " is not verified: " + run.Reason
	case e.Task == "":
		return fmt.Sprintf("%s %s on %s", name, outcome, git.Short(run.Commit))
	case len(run.Batch) > 0:
		return fmt.Sprintf("check %s %s for the batch of %s", name, outcome, text.List(run.Batch, 12))
	case run.Purpose == "":
		return "gate " + name + " " + outcome
	}
	when := map[journal.Purpose]string{
		journal.Before: "before the work", journal.OldTests: "with the old tests on the new code",
		journal.NoCode: "with the new tests on the old code", journal.Mutant: "with one hunk left out",
	}[run.Purpose]
	switch run.Result {
	case journal.NoAnswer:
		return "gate " + name + " gave no answer " + when + ": " + run.Reason
	case journal.Fail:
		return "gate " + name + " is red " + when
	default:
		return "gate " + name + " passes " + when
	}
}

func gateOutcome(run *journal.GateRun) string {
	where := ""
	if run.Worker != "" {
		where = ", worker " + run.Worker
	}
	switch {
	case run.Result != journal.Pass:
		return fmt.Sprintf("failed (%s%s)", run.Reason, where)
	case run.Flaky:
		return fmt.Sprintf("passed only on a retry: flaky (%s%s)", Duration(run.Duration), where)
	default:
		return fmt.Sprintf("passed (%s%s)", Duration(run.Duration), where)
	}
}

// onWorker completes a phrase about a session, and is empty for one on this machine.
func onWorker(name string) string {
	if name == "" {
		return ""
	}
	return " on worker " + name
}
