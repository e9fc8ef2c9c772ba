package state

import (
	"cmp"
	"slices"
	"time"

	"github.com/pawl-run/pawl/store/event"
	"github.com/pawl-run/pawl/store/journal"
)

// Apply folds in the next line of the journal. It takes over what the line points to.
// One of an unknown type, or that lacks what its type needs, changes nothing but Seq.
func (s *State) Apply(line *journal.Event) {
	s.Seq = line.Seq
	if line.Origin != "" {
		if s.origins[line.Origin] {
			return
		}
		s.origins[line.Origin] = true
	}
	decoded := event.Decode(line)
	if decoded == nil {
		return
	}
	at := stamp{seq: line.Seq, time: line.At}
	s.tick(decoded, at)
	s.noteSpan(decoded, at.time)
	if line.By != journal.Pawl {
		s.Heard = at.seq
	}
	switch e := decoded.(type) {
	case event.Identified:
		s.Identities = e.Identities
	case event.Based:
		s.BaseBranch, s.Starts, s.Rebased = e.Branch, append(s.Starts, e.Commit), at.seq
	case event.Adopted:
		s.adopt(e, at)
	case event.RunStarted:
		run := journal.Run{PID: e.PID, Checks: e.Checks, Request: e.Request}
		s.LastRun = &Run{Run: run, PlanFile: e.PlanFile, Seq: at.seq, Started: at.time}
		s.FreshStart = at.seq
		if e.Request != nil && e.Request.CommandLine != nil {
			s.LastCommand = s.LastRun
			if len(s.Steps) == 0 && s.Landing == nil {
				s.ChosenBase = e.Request.Base
			}
		}
		for _, t := range s.open {
			t.ReviewBegan = time.Time{}
			if t.Phase != ByHand {
				s.oweReview(t)
			}
		}
	case event.RunEnded:
		if run := s.LastRun; run != nil {
			run.Ended, run.Exit, run.Stopped, run.Broken = at.time, e.Run.Exit, e.Run.Stopped, e.Run.Broken
		}
		if e.Run.Swept || len(e.Run.Broken) > 0 {
			s.Broken = slices.Clone(e.Run.Broken)
		}
	case event.TasksAdded:
		s.add(e, at)
	case event.Edited:
		s.Revised = at.seq
		if e.Task != "" {
			s.change(e.Task, at, func(t *Task) {
				t.Widened, t.widenedAt, t.Revised = append(t.Widened, e.Widened...), at.seq, at.seq
			})
		}
	case event.GateRan:
		s.noteGateRun(e, at)
	case event.Landing:
		s.Landing, s.ahead = new(e.Candidate), e.Ahead
	case event.NotLanded:
		s.Landing, s.ahead = nil, nil
	case event.Logged:
		s.log(e, at)
	case event.Messaged:
		s.hear(e, at)
	case event.Learned:
		s.Learnings = append(s.Learnings, &Learning{Learning: e.Learning, Origin: at.origin(e.By, e.Task)})
	case event.LearningRevised:
		s.revise(e.Revision)
	case event.Decided:
		s.decide(e, at)
	case event.LifecycleChanged:
		if e.To == journal.Proposed && s.Lifecycle != journal.Proposed {
			s.BeforeProposal = s.Lifecycle
		}
		s.PreviousLifecycle, s.Lifecycle = s.Lifecycle, e.To
		if e.To == journal.Proposed {
			s.Goal, s.Unapproved = *line, true
		} else if s.PreviousLifecycle == journal.Proposed && e.To == journal.Draft {
			s.Unapproved = false
		}
	case event.PullSeen:
		s.Pull = e
	case event.Filed:
		s.Issue = e.Issue
	case event.Distilled:
		s.Distilled = new(*line)
	case event.Consulted:
		if e.Findings != nil {
			s.change(e.Task, at, func(t *Task) { t.Prepared = append(t.Prepared, Findings{e.Role, *e.Findings}) })
		}
		s.consult(e)
	case event.Paused:
		s.pause(e, at)
	case event.LimitChanged:
		if s.LastRun != nil {
			s.LastRun.Limits = append(s.LastRun.Limits, LimitChange{Limit: e.Limit, At: at.time})
		}
	case event.Noticed:
		s.Notices = append(s.Notices, Notice{Seq: at.seq, Tasks: e.Tasks, Text: e.Text})
	default:
		if line.Task != "" {
			s.change(line.Task, at, func(t *Task) { s.applyToTask(t, decoded, at) })
		}
	}
}

// stamp is an event's place in the journal.
type stamp struct {
	seq  int
	time time.Time
}

func (at stamp) origin(by journal.Actor, task string) Origin {
	return Origin{Seq: at.seq, At: at.time, By: by, Task: task}
}

// change applies an event to a task, and keeps what is derived from its phase in step.
func (s *State) change(id string, at stamp, apply func(*Task)) {
	task := s.tasks[id]
	if task == nil {
		task = &Task{}
		s.tasks[id] = task
	}
	before := task.Phase
	apply(task)
	if task.Phase != before {
		task.Seq, task.Since, task.ReviewBegan = at.seq, at.time, time.Time{}
	}
	if task.Phase == Done && task.Work == task.before.work { // It was not undone after all.
		task.Seq, task.Since = task.before.at.seq, task.before.at.time
	}
	if task.Phase > Queued {
		task.Underway = false
	}
	if task.Underway && !s.isImported(id) || task.HasSession() {
		s.open[id] = task
	} else {
		delete(s.open, id)
	}
}

func (s *State) applyToTask(t *Task, e event.Event, at stamp) {
	switch e := e.(type) {
	case event.AttemptStarted:
		t.Phase, t.Underway = InSession, true
		s.oweReview(t)
		t.Attempts = append(t.Attempts, &Attempt{
			Number: e.Attempt, Agent: e.Agent, Model: e.Model, Base: e.Base, Worker: e.Worker,
			Profile: e.Profile, Role: e.Role, Seq: at.seq, Started: at.time,
		})
	case event.AttemptPlaced:
		if t.HasSession() {
			t.Last().Worker = new(e.Worker)
		}
	case event.ReviewStarted:
		t.ReviewBegan = at.time
	case event.AttemptEnded:
		wasOpen := t.HasSession()
		t.endAttempt(e, at)
		if wasOpen && e.Session != nil {
			s.noteSession(t.Last())
			s.Spend.add(e.Session)
			t.Spend.add(e.Session)
		}
	case event.Rejected:
		t.setBack(new(e.Setback), Idle)
	case event.TaskFailed:
		t.setBack(new(e.Setback), Failed)
	case event.Landed:
		s.land(t, cmp.Or(e.Candidate, s.LandingOf(e.Task)), at)
	case event.TaskStarted:
		t.Phase, t.Underway, t.Block, t.TakenUp = ByHand, true, nil, cmp.Or(t.TakenUp, at.seq)
	case event.Submitted:
		t.before.phase, t.before.work, t.before.at = t.Phase, t.Work, stamp{t.Seq, t.Since}
		t.Phase, t.Underway, t.Work, t.Refused = Queued, true, new(e.Candidate), nil
		t.handReviews = nil
		s.FreshStart, s.Revised = at.seq, at.seq
		if e.Candidate.Again {
			t.Revised = at.seq
		}
	case event.Told:
		t.Notes = append(t.Notes, e.Message)
	case event.TaskBlocked:
		if !t.Settled() {
			t.unjudged = t.Phase == Queued && e.By == journal.Pawl && !t.Work.HandedIn()
			t.Phase, t.Block, t.BlockedBy = Blocked, new(e.Block), e.By
		}
	case event.TaskRetried:
		t.restart(e.Note)
		s.FreshStart = at.seq
		if e.By == journal.Owner {
			s.Revised, t.Revised = at.seq, at.seq
		}
	case event.TaskDropped:
		t.Phase, t.DropReason = Dropped, e.Reason
		if e.By == journal.Owner {
			s.Revised = at.seq
		}
	case event.TestsFrozen:
		if t.Phase == Queued {
			t.Phase, t.Frozen, t.Setback, t.Failures = Idle, new(e.Tests), nil, 0
		}
	case event.TestsThawed:
		t.Frozen = nil
	case event.TaskReopened:
		delete(s.reused, e.Task)
		if t.Phase == Done {
			*t = Task{Attempts: t.Attempts, Inherited: len(t.Attempts)}
		}
	case event.TaskAccepted:
		delete(s.reused, e.Task)
		if t.Phase == Done {
			t.Work.Definition = new(e.Definition)
		}
	}
}

// oweReview notes the review, if any, that the newest run was asked for.
func (s *State) oweReview(t *Task) {
	if s.LastRun != nil && s.LastRun.Request != nil {
		t.ReviewOwed = t.ReviewOwed || s.LastRun.Request.Review
		t.DoubtfulReviewOwed = t.DoubtfulReviewOwed || s.LastRun.Request.ReviewDoubtful
	}
}

func (t *Task) endAttempt(e event.AttemptEnded, at stamp) {
	if !t.HasSession() {
		return
	}
	next := Idle
	if e.Session == nil {
		t.Attempts = t.Attempts[:len(t.Attempts)-1]
	} else {
		t.Last().Session, t.Last().Ended, t.Last().Block = e.Session, at.time, e.Block
		t.Last().Report = e.Report
		t.countEnding(e.Session.Ending)
	}
	if e.Session != nil && e.Candidate != nil {
		t.Work, t.Last().Snapshot = e.Candidate, e.Candidate.Snapshot
		if !e.Session.Ending.Excused() {
			next = Queued
		}
	}
	if t.Phase != InSession {
		return // A person dropped or blocked the task meanwhile.
	}
	t.Phase = next
	if e.Block != nil {
		t.Phase, t.Block, t.BlockedBy, t.unjudged = Blocked, e.Block, journal.Agent, false
	}
}

func (t *Task) countEnding(ending journal.Ending) {
	switch {
	case ending == journal.Interrupted:
		t.Interruptions++
	case ending.TurnedAway():
		t.Refusals++
	default:
		t.Interruptions, t.Refusals = 0, 0
	}
}

func (t *Task) setBack(setback *journal.Setback, next Phase) {
	if t.Phase > Queued {
		return
	}
	if t.Phase == Queued && t.Work.HandedIn() {
		t.Phase, t.Work, t.Refused = t.before.phase, t.before.work, setback
		t.Underway = t.Phase == ByHand
		return
	}
	switch {
	case t.Counts(setback.Kind):
		t.Failures++
	case setback.Kind == journal.Reviewed:
		t.Rounds++
	default:
		t.Conflicts++
	}
	t.Phase, t.Setback = next, setback
	if last := t.Last(); last != nil {
		last.Setback = setback
	}
}

func (t *Task) restart(note string) {
	if note != "" {
		t.Notes = append(t.Notes, note)
	}
	if t.Phase == Failed || t.Phase == Blocked || t.Phase == Dropped || t.Phase == ByHand {
		// Work that was paid for is judged before another session is, unless the note asks for something else.
		t.Underway = t.Phase == Blocked && t.unjudged && note == ""
		t.Phase, t.Block, t.DropReason, t.Undone, t.unjudged = Idle, nil, "", false, false
		if t.Underway {
			t.Phase = Queued
		}
		t.Failures, t.Conflicts, t.Rounds, t.Interruptions, t.Refusals = 0, 0, 0, 0, 0
	}
}

func (s *State) land(t *Task, candidate *journal.Candidate, at stamp) {
	if candidate == nil {
		return
	}
	t.Phase, t.Work, t.Setback, t.Block, t.Proof = Done, candidate, nil, nil, nil
	if author := t.Author(); author != nil {
		author.Landed = candidate.Commit
	}
	for _, id := range candidate.Cited() {
		if run := s.gateRuns[id]; run != nil {
			t.Proof = append(t.Proof, run)
			s.landings[run.Digest] = append(s.landings[run.Digest], at.seq)
			s.mended(run.Digest)
		}
	}
	if candidate.Commit != "" {
		if len(s.ahead) > 0 {
			s.ahead = s.ahead[1:]
		} else {
			s.Landing = nil
		}
		s.Steps = append(s.Steps, Step{Commit: candidate.Commit, Tree: candidate.Tree, Task: candidate.Task})
	}
	if len(candidate.Undoes()) > 0 {
		s.undo(candidate, at)
	}
}

func (s *State) adopt(e event.Adopted, at stamp) {
	if len(s.Starts) == 0 {
		s.BaseBranch, s.Starts = e.Base, []string{e.Commit}
	}
	s.Steps, s.Rebased = append(s.Steps, Step{Commit: e.Commit}), at.seq
	for digest, run := range s.newest {
		if run.Commit == e.Commit && run.Result == journal.Pass {
			s.mended(digest)
		}
	}
	for _, id := range e.Lost {
		s.change(id, at, func(t *Task) {
			t.Phase, t.Proof, t.Failures, t.Conflicts = Idle, nil, 0, 0
		})
	}
}
