package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pawl-run/pawl/orchestrator/driver"
	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/shared/shell"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
)

// Step is a command that the reader is likely to want. It has no blank to fill in, so it works when it is pasted.
type Step struct {
	Command string `json:"command"`
	// Purpose says what it is for, or when, unless that is plain.
	Purpose string `json:"purpose,omitempty"`
}

// advise decides which commands come next. It reads only the status, so it comes last.
func (s *Plan) advise() {
	for i := range s.Tasks {
		s.Tasks[i].Next = s.remedy(s.Tasks[i]).Command
	}
	if s.Running {
		s.NextStep = &Step{"pawl watch " + s.ID, "follow the run"}
		return
	}
	start, stopped, run, land := s.startSteps(), s.taskSteps(), s.runSteps(), s.landSteps()
	s.Next = distinct(slices.Concat(start, s.failureSteps(), stopped, run, s.readSteps(), land))

	// What needs no decision comes before what does.
	onward := slices.Concat(start, stopped, run, land)
	if s.repair != nil || s.Stale == nil && slices.ContainsFunc(s.Tasks, Task.CanStart) {
		onward = slices.Concat(start, run)
	}
	if len(onward) > 0 {
		s.NextStep = &onward[0]
	}
}

func distinct(steps []Step) (kept []Step) {
	for _, step := range steps {
		if !slices.ContainsFunc(kept, func(other Step) bool { return other.Command == step.Command }) {
			kept = append(kept, step)
		}
	}
	return kept
}

// CanStart reports whether a run would work on the task without a person's help.
func (t Task) CanStart() bool { return t.Status == Todo && t.HeldBackBy == "" }

// remedy is the step that moves a stopped task on, or zero.
func (s *Plan) remedy(t Task) Step {
	retry := fmt.Sprintf("pawl task retry %s %s", s.ID, t.ID)
	switch {
	case s.Lifecycle.Over() || t.Status != Failed && t.Status != Blocked:
		return Step{}
	case t.Reused:
		return Step{retry, "have the new task done, or keep the old work with task done --accept"}
	case t.Manual:
		evidence := "Checked as the plan says: " + text.Clip(text.Line(t.manual), 200)
		return Step{shell.Quote("pawl", "task", "done", s.ID, t.ID, "--manual", evidence, "--by", "owner"), "when you have done that"}
	case t.Fenced && t.Status == Failed:
		return Step{Widening(s.ID, t.ID), "let it change those files, and land its saved work"}
	case t.blockedByPawl:
		return s.run("once what blocks " + t.ID + " is mended")
	case t.obsolete:
		return Step{shell.Quote("pawl", "task", "drop", s.ID, t.ID, "--reason", "The base has dropped that commit"), ""}
	case t.Undone:
		return Step{retry, "have it done anew, or give it up with task drop"}
	case t.Status == Blocked:
		return Step{retry, "let it go on, with your answer as a --note"}
	default:
		return Step{retry, "try again, perhaps with a --note, or use task drop"}
	}
}

// Widening is the command that lets a task change what its saved work does, and judges that work again.
func Widening(planID, task string) string {
	return fmt.Sprintf("pawl task retry %s %s --saved --widen", planID, task)
}

// startSteps are those without which no run starts.
func (s *Plan) startSteps() (steps []Step) {
	if s.Lifecycle.Over() {
		return nil
	}
	if s.Lifecycle == journal.Proposed {
		steps = append(steps, Step{"pawl approve " + s.ID, "once you have read the draft"})
	}
	if s.Lifecycle == journal.OnHold && (!s.settled() || len(s.runSteps()) > 0) {
		steps = append(steps, Step{"pawl activate " + s.ID, "end its pause, and list it in CLAUDE.md or AGENTS.md"})
	}
	if len(s.Tasks) == 0 {
		steps = append(steps, Step{"pawl task add --help", "it has no tasks yet"})
	}
	if s.unproved {
		steps = append(steps, Step{"pawl validate " + s.ID, "see which tasks lack a check"})
	}
	return steps
}

func (s *Plan) failureSteps() []Step {
	if failed := s.With(Failed); len(failed) > 0 && !s.Lifecycle.Over() {
		return []Step{{"pawl logs " + s.ID + " " + failed[0].ID, "see what happened"}}
	}
	return nil
}

// taskSteps are those that wait for a person.
func (s *Plan) taskSteps() (steps []Step) {
	if s.Lifecycle.Over() {
		return nil
	}
	if s.Stale != nil && !s.finished() {
		steps = append(steps, Step{"pawl gate verify " + s.ID + " " + s.Stale.Gate, "it has changed since it was verified"})
	}
	for _, word := range []Word{Failed, Blocked} {
		if stopped := s.With(word); len(stopped) > 0 {
			steps = append(steps, s.remedy(stopped[0]))
		}
	}
	if byHand := s.With(Doing); len(byHand) > 0 {
		steps = append(steps, s.closeByHand(byHand[0]))
	}
	return steps
}

func (s *Plan) closeByHand(t Task) Step {
	if t.logged {
		return Step{"pawl task done " + s.ID + " " + t.ID, "in the folder where you did it"}
	}
	return Step{
		shell.Quote("pawl", "log", s.ID, "--task", t.ID, "--what", "Finished: "+t.Title),
		"when you have finished the task that you took up",
	}
}

func (s *Plan) runSteps() []Step {
	step, needed := s.runStep()
	switch {
	case !needed:
		return nil
	case s.leave != "" && strings.HasPrefix(step.Command, "pawl run "):
		return []Step{{s.leave, "pawl never moves a branch that is checked out"}, step}
	}
	return []Step{step}
}

func (s *Plan) runStep() (_ Step, needed bool) {
	last := s.LastRun
	switch {
	case s.Lifecycle.Over():
		return Step{}, false
	case s.repair != nil:
		return *s.repair, true
	case s.finished():
		return Step{}, false
	case s.rebase != "":
		return Step{s.rebase, "take out what " + s.target + " has dropped, which landing would bring back"}, true
	case len(s.Broken) > 0:
		return s.run("add a task that mends what is red", "--mend"), true
	case s.settled() && s.CutShort():
		return s.run("its closing checks were cut short"), true
	case s.clashes && s.behind:
		return s.run("find what broke the gate that fails on its tip"), true
	case s.clashes && !s.baseGone:
		return s.run("merge "+s.target+", which has moved, and mend what that breaks", "--update"), true
	case s.settled():
		return Step{}, false
	case len(s.raised) > 0:
		return s.run("go on with twice the budget that ran out", s.raised...), true
	case last == nil:
	case last.Exit == driver.ExitBudget, last.Exit == driver.ExitEnvironment,
		last.Exit == driver.ExitNo && last.Stopped != "" && len(s.With(Failed)) == 0:
		return s.run("once what stopped it is mended"), true
	}
	return s.run(""), true
}

// run is the continuation. The journal keeps no secret of its flags, so the shell must have those.
func (s *Plan) run(purpose string, flags ...string) Step {
	if len(s.unset) > 0 {
		if purpose != "" {
			purpose += ", but "
		}
		purpose += "first export " + text.List(s.unset, 0) + ", which the journal does not keep"
	}
	return Step{s.continueWith(flags...), purpose}
}

func (s *Plan) readSteps() []Step {
	log := "git log --stat " + git.Short(s.Start) + ".."
	switch {
	case !s.proved():
		return nil
	case s.Tip == s.Start:
		return []Step{{"pawl report " + s.ID, "nothing had to land"}}
	case s.tipMissing:
		return []Step{{"pawl report " + s.ID, "read what landed, which is merged into " + s.MergedInto()}}
	case s.Merged:
		return []Step{{log + git.Short(s.Tip), "read what landed, which is merged into " + s.MergedInto()}}
	}
	steps := []Step{{log + s.Branch, "read what landed"}}
	if t, found := s.firstDoubtful(); found {
		steps = append(steps, Step{"git show " + git.Short(t.Commit), "read " + t.ID + ", which is doubtful"})
	}
	return steps
}

func (s *Plan) firstDoubtful() (_ Task, found bool) {
	for _, t := range s.Tasks {
		if t.Commit != "" && t.Proof != nil && t.Proof.Grade == plan.Doubtful {
			return t, true
		}
	}
	return Task{}, false
}

func (s *Plan) landSteps() []Step {
	hasWork := s.proved() && s.Tip != s.Start && !s.Merged
	sound := len(s.Broken) == 0 && s.Stale == nil && s.Moved == "" && s.rebase == "" && (!s.clashes || s.baseGone)
	switch {
	case !hasWork || !sound || s.Lifecycle == journal.Abandoned:
		return nil
	case !s.settled() && len(s.With(Failed))+len(s.With(Blocked)) == 0:
		return nil
	case s.target == "" && s.pull.Stage == "" && s.behind:
		return []Step{{"git merge --ff-only " + s.Branch, "you are on no branch, so take HEAD to the gated commit"}}
	case s.target == "" && s.pull.Stage == "":
		return []Step{{"git branch", "the plan has no base here, so switch to the branch that it should land on"}}
	}
	return []Step{s.landStep()}
}

// landStep goes by the pull request as it was last seen. If that has changed, the command says so, and records it.
func (s *Plan) landStep() Step {
	land, isOpen := "pawl land "+s.ID, s.pull.Stage == journal.PullDraft || s.pull.Stage == journal.PullReady
	if s.baseGone && s.pull.Stage == "" {
		land = shell.Quote("pawl", "land", s.ID, "--base", s.target)
	}
	switch {
	case isOpen && s.pull.Head != s.Tip:
		return Step{"pawl submit " + s.ID, "bring its pull request up to date"}
	case !s.settled():
		return Step{land + " --partial", "merge what is done, and go on with the rest later"}
	case s.pull.Stage == journal.PullDraft:
		return Step{"pawl ready " + s.ID, "once you have read its draft pull request"}
	case s.pull.Stage == journal.PullClosed:
		return Step{land + " --local", "merge it here, as its pull request was closed"}
	}
	if t, found := s.firstDoubtful(); found {
		return Step{land, "once you have read the doubtful work, starting with git show " + git.Short(t.Commit)}
	}
	return Step{land, "merge it into " + cmp.Or(s.target, s.Base) + ", if the gates pass on the result"}
}

// settled reports whether every task is done or dropped.
func (s *Plan) settled() bool {
	return !slices.ContainsFunc(s.Tasks, func(t Task) bool { return t.Status != Done && t.Status != Dropped })
}

// finished reports whether the base has all that the plan will ever land.
func (s *Plan) finished() bool { return s.settled() && s.Merged }

// proved reports whether some task is done on more than the plan file's word.
func (s *Plan) proved() bool {
	return slices.ContainsFunc(s.Tasks, func(t Task) bool { return t.Status == Done && !t.Imported })
}

// CutShort reports whether the last run was interrupted or killed.
func (s *Plan) CutShort() bool {
	const signalled = 128
	return !s.Running && s.LastRun != nil && (s.LastRun.Ended.IsZero() || s.LastRun.Exit > signalled)
}
