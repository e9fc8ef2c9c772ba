package state

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pawl-run/pawl/store/journal"
)

// Origin says who recorded something, when, and during which task, if any.
type Origin struct {
	Seq  int           `json:"-"`
	At   time.Time     `json:"at"`
	By   journal.Actor `json:"by"`
	Task string        `json:"task,omitempty"`
}

// Log is a recorded note of progress.
type Log struct {
	journal.Log
	Origin
}

// Learning is a recorded learning, with its later revisions applied.
type Learning struct {
	journal.Learning
	Origin
	// Reviser is who last confirmed or retracted it.
	Reviser string `json:"reviser,omitempty"`
}

// Decision is a recorded decision.
type Decision struct {
	journal.Decision
	Origin
	SupersededBy string `json:"superseded_by,omitempty"`
}

// Memory is what people and agents wrote down, oldest first.
type Memory struct {
	Logs      []*Log
	Learnings []*Learning
	Decisions []*Decision
}

// Learning returns the learning with that id, or nil.
func (m *Memory) Learning(id string) *Learning {
	if i := slices.IndexFunc(m.Learnings, func(l *Learning) bool { return l.ID == id }); i >= 0 {
		return m.Learnings[i]
	}
	return nil
}

// Decision returns the decision with that id, or nil.
func (m *Memory) Decision(id string) *Decision {
	if i := slices.IndexFunc(m.Decisions, func(d *Decision) bool { return d.ID == id }); i >= 0 {
		return m.Decisions[i]
	}
	return nil
}

// number gives the learnings and decisions among events that have no id yet the next free ones.
func (m *Memory) number(events []journal.Event) {
	unnumbered := func(e journal.Event) bool {
		return e.Type == journal.Learned && e.Learning.ID == "" || e.Type == journal.Decided && e.Decision.ID == ""
	}
	if !slices.ContainsFunc(events, unnumbered) {
		return
	}
	var learnings, decisions int
	highest := func(sofar *int, id string) {
		n, _ := strconv.Atoi(strings.TrimLeft(id, "LD"))
		*sofar = max(*sofar, n)
	}
	for _, l := range m.Learnings {
		highest(&learnings, l.ID)
	}
	for _, d := range m.Decisions {
		highest(&decisions, d.ID)
	}
	for _, e := range events {
		switch e.Type {
		case journal.Learned:
			learnings++
			e.Learning.ID = "L" + strconv.Itoa(learnings)
		case journal.Decided:
			decisions++
			e.Decision.ID = "D" + strconv.Itoa(decisions)
		default:
		}
	}
}

func (s *State) remember(e *journal.Event) {
	origin := Origin{Seq: e.Seq, At: e.At, By: e.By, Task: e.Task}
	switch {
	case e.Type == journal.Logged && e.Log != nil:
		log := &Log{*e.Log, origin}
		if s.Logs = append(s.Logs, log); e.Task != "" {
			s.change(e.Task, e, func(t *Task, _ *journal.Event) { t.LastLog = log })
		}
	case e.Type == journal.Learned && e.Learning != nil:
		s.Learnings = append(s.Learnings, &Learning{Learning: *e.Learning, Origin: origin})
	case e.Type == journal.LearningRevised && e.Learning != nil:
		if l, change := s.Learning(e.Learning.ID), e.Learning; l != nil {
			if change.Standing != "" {
				l.Standing, l.Reviser = change.Standing, change.Author
			}
			l.Enforcement, l.Ref = cmp.Or(change.Enforcement, l.Enforcement), cmp.Or(change.Ref, l.Ref)
		}
	case e.Type == journal.Decided && e.Decision != nil:
		if e.Decision.Supersedes != "" {
			if old := s.Decision(e.Decision.Supersedes); old != nil {
				old.SupersededBy = e.Decision.ID
			}
		}
		s.Decisions = append(s.Decisions, &Decision{Decision: *e.Decision, Origin: origin})
	}
}
