package driver

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pawl-run/pawl/shared/glob"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
)

// landingQueue holds the candidates that wait to land, in order. Each is built on the one before it
// (tip+A, tip+A+B, …) and gated at once, on the bet that those land. Only the first is ever judged for good:
// when it fails, those behind it are built again, at no cost to their attempts.
type landingQueue struct {
	entries []*entry
	// narrowed is by how many the entries that may be gated at once are fewer than the gate jobs.
	// That window halves when a gate fails, and grows with each landing.
	narrowed int
	// moving is true while the branch is being moved to the first entry.
	moving bool
	// reviews holds the tasks whose commentator is at work.
	reviews map[string]bool
}

type entry struct {
	task *plan.Task
	// seq is the number of the event that queued the candidate.
	seq   int
	build *build
}

// build is a candidate on top of one commit.
type build struct {
	onto string
	// since is the number of the journal's last event when the build began.
	since int
	ready bool
	// The rest is set once the build is ready. With a setback there is no commit.
	candidate journal.Candidate
	setback   *journal.Setback
	proofs    []proof
	before    checkout
	// missing are the task's literal paths that are not there.
	missing []string
}

func (d *driver) window() int { return max(1, d.gateJobs()-d.queue.narrowed) }

func (d *driver) advanceQueue() {
	d.followQueued()
	onto, gating := d.tip.commit, 0
	for i, e := range d.queue.entries {
		if e.build == nil || e.build.onto != onto {
			d.startBuild(e, onto, d.queue.entries[:i])
		}
		if !e.build.ready || gating >= d.window() {
			return
		}
		found := d.judge(e)
		switch {
		case found.reviewing:
		case !found.decided:
			gating++
		case found.passed() && i == 0:
			d.land(e, found.answers)
		case found.passed():
		case i > 0:
			return // The fault may lie with one of those ahead.
		case found.objection != "" && e.build.candidate.Hand != nil:
			d.reject(e.task, &journal.Setback{Kind: journal.Unproved, Reason: found.objection})
			return
		case found.objection != "":
			d.block(e.task.ID, found.objection)
			return
		default:
			d.reject(e.task, found.setback)
			return
		}
		onto = e.build.candidate.Commit
	}
}

// followQueued makes the entries those of the tasks that the journal has as queued.
func (d *driver) followQueued() {
	q := &d.queue
	listed := map[string]bool{}
	q.entries = slices.DeleteFunc(q.entries, func(e *entry) bool {
		now := d.store.Task(e.task.ID)
		listed[e.task.ID] = now.Phase == state.Queued && now.Seq == e.seq
		return !listed[e.task.ID]
	})
	for _, id := range d.store.Queue() {
		if task := d.plan.Task(id); task != nil && !listed[id] && (!d.landOnly || d.store.Task(id).Work.Hand != nil) {
			q.entries = append(q.entries, &entry{task: task, seq: d.store.Task(id).Seq})
		}
	}
}

func (d *driver) startBuild(e *entry, onto string, ahead []*entry) {
	b := &build{onto: onto, since: d.store.Seq}
	e.build = b
	saved, _ := d.savedWork(e.task, onto)
	// The gates that may be touched are picked out here, because the other goroutine may not read the state.
	proofs, others := d.gates.of(e.task.ID), d.lastingGates(ahead)
	if saved.Candidate.OnOwnersWord() {
		proofs = slices.Clone(d.gates.checks)
	}
	d.beside(func() func() {
		candidate, setback, err := d.history.Draft(d.ctx, saved)
		before := checkout{commit: candidate.Base}
		var missing []string
		if err == nil && setback == nil {
			missing, err = d.history.Missing(d.ctx, e.task, candidate)
		}
		if err == nil && setback == nil {
			proofs = distinct(append(proofs, d.touched(others, candidate.Changed)...))
			candidate.Verdicts = nil
			for _, p := range proofs {
				candidate.Verdicts = append(candidate.Verdicts, journal.GateRunID(candidate.Tree, p.digest, false))
			}
			if before.tree, err = d.history.Tree(d.ctx, before.commit); err == nil {
				candidate.Commit, err = d.history.Commit(d.ctx, e.task, candidate)
			}
		}
		return func() {
			b.ready, b.candidate, b.setback, b.proofs, b.before, b.missing = d.check(err), candidate, setback, proofs, before, missing
		}
	})
}

// lastingGates returns the gates that must go on passing: those of the done tasks, and of those about to be.
func (d *driver) lastingGates(ahead []*entry) (proofs []proof) {
	add := func(task string) {
		if own, ok := d.gates.own[task]; ok && own.Lasts() && !d.store.Task(task).Work.OnOwnersWord() {
			proofs = append(proofs, own)
		}
	}
	for _, task := range d.plan.Tasks {
		if d.store.Task(task.ID).Phase == state.Done {
			add(task.ID)
		}
	}
	for _, e := range ahead {
		add(e.task.ID)
	}
	return proofs
}

// touched keeps the gates whose tasks list one of the files.
func (d *driver) touched(proofs []proof, changed []string) []proof {
	return slices.DeleteFunc(proofs, func(p proof) bool {
		files := d.plan.Task(p.owner).Files
		return !slices.ContainsFunc(changed, func(path string) bool { return glob.MatchAny(files, path) })
	})
}

// reject sends work back for another attempt, or fails its task where none is left.
func (d *driver) reject(task *plan.Task, cause *journal.Setback) {
	setback, now := *cause, d.store.Task(task.ID)
	if session := d.sessionOf(task); session != nil {
		if session.Ending != journal.Finished {
			setback.Reason += fmt.Sprintf(" (the session %s)", session.Explain())
		}
		if setback.Kind == journal.NoChange {
			setback.Output = session.LastWords
		}
	}
	if setback.Kind == journal.GateFailed {
		d.queue.narrowed = d.gateJobs() - max(1, d.window()/2)
	}
	event := journal.Event{Type: journal.Rejected, Task: task.ID, Attempt: now.Work.Attempt, Setback: &setback}
	// Another attempt cannot mend a silent commentator, and the rounds of review have a bound of their own.
	final := setback.Kind == journal.Unreviewed || setback.Kind == journal.Reviewed
	if now.Work.Hand == nil && now.Counts(setback.Kind) && (final || now.Failures >= d.retriesFor(task)) {
		event.Type = journal.TaskFailed
	}
	if d.record(event) && event.Type == journal.TaskFailed {
		d.heedFailure(task.ID, &setback)
	}
}

// land journals the intent, moves the branch, and journals the landing.
func (d *driver) land(e *entry, answers []journal.Answer) {
	if d.queue.moving {
		return
	}
	candidate := e.build.candidate
	candidate.Answers = answers
	err := d.store.Decide(func() ([]journal.Event, error) {
		if now := d.store.Task(e.task.ID); now.Phase != state.Queued || now.Seq != e.seq {
			return nil, nil // A person dropped it at the last moment.
		}
		if !d.store.Proves(&candidate) {
			return nil, fmt.Errorf("the journal holds no pass for task %s on the tree that was about to land; run again", e.task.ID)
		}
		intent := journal.Event{Type: journal.Landing, Task: e.task.ID, Candidate: &candidate}
		if candidate.Hand != nil {
			return []journal.Event{intent}, nil
		}
		return []journal.Event{d.logOf(&candidate), intent}, nil
	})
	if !d.check(err) || d.store.Landing == nil {
		return
	}
	if d.queue.moving = true; candidate.Hand == nil {
		d.tryBeforeWork(e.task.ID, e.build.before) // The run that had its session may have died first.
	}
	ctx := context.WithoutCancel(d.ctx)
	d.beside(func() func() {
		moveErr := d.history.Move(ctx, candidate.Onto, candidate.Commit)
		tip, tipErr := candidate.Commit, error(nil)
		if moveErr != nil {
			tip, tipErr = d.history.Tip(ctx)
		}
		return func() {
			d.queue.moving = false
			switch {
			case tipErr != nil:
				d.halt(errors.Join(moveErr, tipErr))
			case tip == candidate.Commit:
				d.record(journal.Event{Type: journal.Landed, Task: e.task.ID, Commit: candidate.Commit})
				d.streak = failureStreak{}
				d.tip, d.queue.narrowed = checkout{candidate.Commit, candidate.Tree}, max(0, d.queue.narrowed-1)
			default:
				d.record(journal.Event{Type: journal.NotLanded, Task: e.task.ID})
				if tip != candidate.Onto {
					moveErr = d.branchMoved(tip)
				}
				d.halt(moveErr)
			}
		}
	})
}
