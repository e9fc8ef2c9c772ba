package status

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/pawl-run/pawl/store/event"
	"github.com/pawl-run/pawl/store/journal"
)

func TestWhichCommandsComeNext(t *testing.T) {
	const (
		run   = "pawl run shop --jobs 2"
		part  = "pawl land shop --partial"
		read  = "git log --stat start..pawl/shop"
		land  = "pawl land shop"
		logs  = "pawl logs shop B"
		retry = "pawl task retry shop B"
		// The one command that takes the plan further is marked so. Where none is, nothing is left to do.
		next = "> "
	)
	pull := func(stage journal.PullStage, head string) func(*Plan) {
		return func(s *Plan) { s.pull = event.PullSeen{Stage: stage, Head: head} }
	}
	for name, c := range map[string]struct {
		second Word
		change func(*Plan)
		want   []string
	}{
		"all is done":         {Done, func(*Plan) {}, []string{read, next + land}},
		"the rest is dropped": {Dropped, func(*Plan) {}, []string{read, next + land}},
		"a task is open":      {Todo, func(*Plan) {}, []string{next + run, read}},
		"a task failed":       {Failed, func(*Plan) {}, []string{logs, next + retry, run, read, part}},
		"a task is blocked":   {Blocked, func(*Plan) {}, []string{next + retry, run, read, part}},
		"pawl blocked a task": {Blocked, func(s *Plan) { s.Tasks[1].blockedByPawl = true }, []string{next + run, read, part}},
		"a task is manual": {
			Blocked, func(s *Plan) { s.Tasks[1].Manual, s.Tasks[1].manual = true, "Read it" },
			[]string{next + "pawl task done shop B --manual 'Checked as the plan says: Read it' --by owner", run, read, part},
		},
		"a person has a task": {
			Doing, func(s *Plan) { s.Tasks[1].Title = "Bill" }, []string{next + "pawl log shop --task B --what 'Finished: Bill'", run, read},
		},
		"and has logged it": {Doing, func(s *Plan) { s.Tasks[1].logged = true }, []string{next + "pawl task done shop B", run, read}},
		"one failed, and another can start": {
			Failed, func(s *Plan) { s.Tasks[0].Status = Todo }, []string{logs, retry, next + run},
		},
		"one failed, and holds the other back": {
			Failed, func(s *Plan) { s.Tasks[0].Status, s.Tasks[0].HeldBackBy = Todo, "B" }, []string{logs, next + retry, run},
		},
		"it is merged":        {Done, func(s *Plan) { s.Merged = true }, []string{"git log --stat start..tip"}},
		"nothing had to land": {Done, func(s *Plan) { s.Tip = s.Start }, []string{"pawl report shop"}},
		"the tip is red":      {Done, func(s *Plan) { s.Broken = []Breakage{{}} }, []string{next + run + " --mend", read}},
		"the base clashes":    {Done, func(s *Plan) { s.clashes = true }, []string{next + run + " --update", read}},
		"there is no base":    {Done, func(s *Plan) { s.baseGone = true }, []string{read, next + land + " --base main"}},
		"a budget ran out": {
			Todo, func(s *Plan) { s.raised = []string{"--max-cost=4"} }, []string{next + run + " --max-cost=4", read},
		},
		"the branch is checked out": {Todo, func(s *Plan) { s.leave = "git switch main" }, []string{next + "git switch main", run, read}},
		"a task has no proof":       {Todo, func(s *Plan) { s.unproved = true }, []string{next + "pawl validate shop", run, read}},
		"a gate is stale": {
			Done, func(s *Plan) { s.Stale = &StaleGate{Gate: "G1"} }, []string{next + "pawl gate verify shop G1", read},
		},
		"the sweep was cut": {Done, func(s *Plan) { s.LastRun.Exit = 130 }, []string{next + run, read, land}},
		"it is paused": {
			Todo, func(s *Plan) { s.Lifecycle = journal.OnHold }, []string{next + "pawl activate shop", run, read},
		},
		"it is paused, and done": {Done, func(s *Plan) { s.Lifecycle = journal.OnHold }, []string{read, next + land}},
		"it is abandoned":        {Failed, func(s *Plan) { s.Lifecycle = journal.Abandoned }, []string{read}},
		"the branch moved": {
			Failed, func(s *Plan) { s.Moved, s.repair = "moved", &Step{Command: run + " --adopt"} },
			[]string{logs, retry, next + run + " --adopt", read},
		},
		"its pull request is a draft": {Done, pull(journal.PullDraft, "tip"), []string{read, next + "pawl ready shop"}},
		"its pull request is behind":  {Done, pull(journal.PullReady, "old"), []string{read, next + "pawl submit shop"}},
		"its pull request is ready":   {Done, pull(journal.PullReady, "tip"), []string{read, next + land}},
		"its pull request was closed": {Done, pull(journal.PullClosed, "tip"), []string{read, next + land + " --local"}},
	} {
		s := Plan{
			ID: "shop", Branch: "pawl/shop", Start: "start", Tip: "tip", Continuation: run,
			LastRun: &Run{Ended: time.Unix(1, 0)}, Tasks: []Task{{ID: "A", Status: Done}, {ID: "B", Status: c.second}},
		}
		s.target = "main"
		s.continueWith = func(flags ...string) string { return strings.Join(append([]string{run}, flags...), " ") }
		c.change(&s)
		s.advise()
		var commands []string
		for _, step := range s.Next {
			if s.NextStep != nil && step.Command == s.NextStep.Command {
				step.Command = next + step.Command
			}
			commands = append(commands, step.Command)
		}
		assert.Equal(t, c.want, commands, name)
	}
}

func TestALiveRunIsToBeWatched(t *testing.T) {
	s := Plan{ID: "shop", Running: true, Tasks: []Task{{ID: "A", Status: Failed}}}
	s.advise()
	assert.Empty(t, s.Next)
	assert.Equal(t, "pawl watch shop", s.NextStep.Command)
}
