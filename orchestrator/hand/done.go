package hand

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pawl-run/pawl/gates/conditions"
	"github.com/pawl-run/pawl/orchestrator/driver"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/shared/glob"
	"github.com/pawl-run/pawl/shared/prompts"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
)

// Claim is a person's statement that a task is done.
type Claim struct {
	// Answers have the form "C4: what was checked".
	Answers []string
	// Manual says what was checked, and how, in place of the task's gate.
	Manual           string
	By               journal.Actor
	ConfirmedByOwner bool
}

// Closing is how a task was closed.
type Closing struct {
	Task string `json:"task"`
	// Commit is empty where the owner's word closed the task and nothing had to land.
	Commit string   `json:"commit"`
	Gates  []string `json:"gates"`
	Notes  []string `json:"notes"`
}

const shortestWord = 20

// Done closes a task on the person's working tree, or refuses. The cheap checks come first.
// The work lands through the live run's queue if there is one.
func Done(ctx context.Context, p *project.Plan, task *plan.Task, claim Claim) (Closing, error) {
	closing := Closing{Task: task.ID, Gates: []string{}, Notes: []string{}}
	if err := withdraw(p, task); err != nil {
		return closing, err
	}
	answers, err := admit(p, task, claim)
	if err != nil {
		return closing, err
	}
	d, err := open(ctx, p)
	if err != nil {
		return closing, err
	}
	candidate, unchanged, err := d.candidate(ctx, task, claim, &closing)
	if err != nil {
		return closing, err
	}
	if claim.Manual == "" {
		if err := d.requireAbleToFail(ctx, task); err != nil {
			return closing, err
		}
	}
	candidate.Answers = answers
	err = p.Change(func() ([]journal.Event, error) {
		var events []journal.Event
		if claim.Manual != "" {
			events = append(events, journal.Event{Type: journal.Logged, By: journal.Owner, Task: task.ID, Log: &journal.Log{What: claim.Manual}})
		}
		event := journal.Event{Type: journal.Submitted, By: claim.By, Task: task.ID, Candidate: &candidate}
		if unchanged && claim.Manual != "" {
			event.Type = journal.Landed
		}
		return append(events, event), p.RequireFree(task.ID)
	})
	if err == nil {
		err = driver.Land(ctx, p, d.settings, task.ID)
	}
	if err != nil {
		return closing, err
	}
	return closing, closing.read(p.Store.Task(task.ID))
}

// withdraw takes back what a killed `task done` left in the queue, unless the branch may already have moved.
func withdraw(p *project.Plan, task *plan.Task) error {
	return p.Change(func() ([]journal.Event, error) {
		if now := p.Store.Task(task.ID); now.Phase != state.Queued || now.Work.Hand == nil || p.Store.Landing != nil || p.Dir.Running() {
			return nil, nil
		}
		return []journal.Event{{Type: journal.Rejected, Task: task.ID, Setback: &journal.Setback{Kind: journal.Unproved, Reason: "it was handed in again"}}}, nil
	})
}

func (c *Closing) read(now *state.Task) error {
	switch {
	case now.Phase != state.Done && now.Refused != nil:
		return project.Refuse("task %s is not done: %s\n%s\n%s", c.Task, now.Refused.Reason, now.Refused.Output, prompts.Render("judgment", nil))
	case now.Phase != state.Done:
		return project.Refuse("task %s was dropped or blocked while its gates ran", c.Task)
	}
	c.Commit = now.Work.Commit
	for _, run := range now.Proof {
		c.Gates = append(c.Gates, run.Gate.Name())
	}
	return nil
}

// admit makes the checks that need no git, and returns the accepted answers.
func admit(p *project.Plan, task *plan.Task, claim Claim) ([]journal.Answer, error) {
	for _, err := range []error{p.RequirePerson(), p.RequireOpen(), p.RequireFree(task.ID), checkWord(p, task, claim)} {
		if err != nil {
			return nil, err
		}
	}
	if unmet := p.Unmet(task); len(unmet) > 0 {
		return nil, project.Refuse("task %s comes after %s; close or drop that first", task.ID, text.List(unmet, 10))
	}
	given, err := conditions.ParseAnswers(p.ConditionsOf(task), claim.Answers)
	if err != nil {
		return nil, project.Refusal(err.Error())
	}
	answers, open := conditions.Settle(p.ConditionsOf(task), given, claim.By)
	if claim.Manual != "" {
		// The owner's word stands for the conditions that they leave unanswered, and review says so.
		for _, condition := range p.ConditionsOf(task) {
			if !slices.ContainsFunc(answers, func(a journal.Answer) bool { return a.ID == condition.ID }) {
				answers = append(answers, journal.Answer{ID: condition.ID, Statement: condition.Statement, Status: "unanswered", Evidence: "closed on the owner's word", By: claim.By})
			}
		}
		return answers, nil
	}
	if problem := unlogged(p, task); problem != "" {
		open = append([]string{"C2 does not hold: " + problem}, open...)
	}
	if len(open) > 0 {
		return nil, project.Refuse("task %s is not done:\n  %s\nAnswer a condition with --answer \"ID: what was checked\".", task.ID, strings.Join(open, "\n  "))
	}
	return answers, nil
}

func checkWord(p *project.Plan, task *plan.Task, claim Claim) error {
	switch {
	case claim.Manual == "" && task.NeedsPerson():
		return project.Refuse(`task %s has no gate (%s); close it with --manual "what was checked, and how" --by owner`, task.ID, text.Line(task.Manual))
	case claim.Manual == "" && p.GateOf(task) == nil && len(p.Checks) == 0:
		return project.Refuse("task %s has no proof; give it a check or a gate", task.ID)
	case claim.Manual == "":
		return nil
	case utf8.RuneCountInString(strings.TrimSpace(claim.Manual)) < shortestWord:
		return project.Refuse("--manual must say what was checked and how, in %d characters or more", shortestWord)
	case claim.By != journal.Owner:
		return project.Refuse("only the owner's word closes a task without a gate; ask them, and then pass --by owner")
	case !task.NeedsPerson() && !claim.ConfirmedByOwner:
		return project.Refuse("task %s has a gate, and closes without it only by --manual … --by owner --confirmed-by-owner", task.ID)
	}
	return nil
}

// unlogged says why C2 does not hold, or is "".
func unlogged(p *project.Plan, task *plan.Task) string {
	if now := p.Store.Task(task.ID); now.LastLog != nil && now.LastLog.Seq > now.TakenUp {
		return ""
	}
	return fmt.Sprintf(`no log entry names the task since it started; write one with pawl log %s --task %s --what "…" --next "…"`, p.ID, task.ID)
}

// candidate makes the person's working tree, on top of the tip, into a candidate.
func (d *desk) candidate(ctx context.Context, task *plan.Task, claim Claim, closing *Closing) (c journal.Candidate, unchanged bool, err error) {
	own := func(change git.Change) bool {
		return glob.MatchAny(task.Files, change.Path) || len(task.Files) == 0 && !task.NeedsPerson()
	}
	take := everything
	if claim.Manual != "" {
		take = own // No gate judges the rest.
	}
	s, err := d.snapshot(ctx, task, take)
	if err != nil {
		return c, false, err
	}
	if len(s.omitted) > 0 {
		closing.Notes = append(closing.Notes, "uncommitted and not among the task's files, so later tasks will not have it: "+text.List(s.omitted, 8)+"; commit what they need")
	}
	edited := slices.DeleteFunc(slices.Clone(s.uncommitted), func(change git.Change) bool { return change.Added })
	if guarded := d.rules.Judge(task, edited).Protected; len(guarded) > 0 && claim.Manual == "" {
		return c, false, project.Refuse("your working tree changes protected files: %s; take that back, or commit it on purpose", text.List(git.Paths(guarded), 12))
	}
	tree, conflicts, err := d.merge(ctx, s, task)
	if err != nil {
		return c, false, err
	}
	if len(conflicts) > 0 {
		return c, false, project.Refuse("your work conflicts with %s in %s; commit it, run `git merge %[1]s`, and try again", d.Branch(), text.List(conflicts, 12))
	}
	changes, err := d.repo.Diff(ctx, d.tip, tree)
	if err != nil {
		return c, false, err
	}
	if saved := d.Store.Task(task.ID).Work; claim.Manual != "" && saved != nil && !slices.ContainsFunc(changes, func(c git.Change) bool { return own(c) || len(task.Files) == 0 }) {
		closing.Notes = append(closing.Notes, fmt.Sprintf("you changed none of its files, so what landed is the work of its attempt %d", saved.Attempt))
		return journal.Candidate{Task: task.ID, Attempt: saved.Attempt, Base: saved.Base, Snapshot: saved.Snapshot, Hand: &journal.Hand{Word: claim.Manual}}, false, nil
	}
	if missing, err := d.repo.Lacking(ctx, tree, conditions.PathsToFind(d.Plan.Plan, task, git.Paths(changes))); err != nil {
		return c, false, err
	} else if len(missing) > 0 {
		return c, false, project.Refuse("task %s is not done: %s", task.ID, conditions.Missing(missing))
	}
	if others := git.Paths(slices.DeleteFunc(slices.Clone(changes), own)); len(others) > 0 && len(task.Files) > 0 {
		closing.Notes = append(closing.Notes, "also landed, from outside the task's files: "+text.List(others, 8))
	}
	c = journal.Candidate{Task: task.ID, Base: d.tip, Hand: &journal.Hand{Checkout: s.commit, Word: claim.Manual}}
	if c.Snapshot, err = d.repo.CommitTree(ctx, git.Pawl, tree, "Work of "+task.ID+", by hand", d.tip, s.commit); err != nil {
		return c, false, err
	}
	return c, len(changes) == 0, d.repo.SetRef(ctx, journal.RefsOf(d.ID)+"/by-hand/"+task.ID, c.Snapshot)
}
