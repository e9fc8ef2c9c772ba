package state

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pawl-run/pawl/store/event"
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

// number gives the learnings and decisions among lines that have no id yet the next free ones.
// It writes each id through the line's pointer, which is how a caller of Store.Record learns it.
func (m *Memory) number(lines []journal.Event) {
	if !slices.ContainsFunc(lines, unnumbered) {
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
	for _, line := range lines {
		switch event.Decode(&line).(type) {
		case event.Learned:
			learnings++
			line.Learning.ID = "L" + strconv.Itoa(learnings)
		case event.Decided:
			decisions++
			line.Decision.ID = "D" + strconv.Itoa(decisions)
		}
	}
}

func unnumbered(line journal.Event) bool {
	switch e := event.Decode(&line).(type) {
	case event.Learned:
		return e.Learning.ID == ""
	case event.Decided:
		return e.Decision.ID == ""
	default:
		return false
	}
}

func (s *State) log(e event.Logged, at stamp) {
	log := &Log{Log: e.Log, Origin: at.origin(e.By, e.Task)}
	s.Logs = append(s.Logs, log)
	if e.Task != "" {
		s.change(e.Task, at, func(t *Task) { t.LastLog = log })
	}
}

func (m *Memory) revise(revision journal.Learning) {
	l := m.Learning(revision.ID)
	if l == nil {
		return
	}
	if revision.Standing != "" {
		l.Standing, l.Reviser = revision.Standing, revision.Author
	}
	l.Enforcement, l.Ref = cmp.Or(revision.Enforcement, l.Enforcement), cmp.Or(revision.Ref, l.Ref)
}

func (m *Memory) decide(e event.Decided, at stamp) {
	if e.Decision.Supersedes != "" {
		if old := m.Decision(e.Decision.Supersedes); old != nil {
			old.SupersededBy = e.Decision.ID
		}
	}
	m.Decisions = append(m.Decisions, &Decision{Decision: e.Decision, Origin: at.origin(e.By, e.Task)})
}

// Logged reports whether a log entry names the task since it was last taken up.
func (t *Task) Logged() bool { return t.LastLog != nil && t.LastLog.Seq > t.TakenUp }
