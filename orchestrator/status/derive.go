package status

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pawl-run/pawl/gates/proof"
	"github.com/pawl-run/pawl/orchestrator/internal/branch"
	"github.com/pawl-run/pawl/orchestrator/internal/runspec"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/shared/shell"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
	"github.com/pawl-run/pawl/workstreams/schedule"
)

// Of derives a plan's status. It writes nothing.
func Of(ctx context.Context, p *project.Plan) (Plan, error) {
	running := p.Dir.Running()
	// The branch is read first: a live run announces each move before it makes it.
	actual, err := p.Project.Repo.Resolve(ctx, git.BranchRef(p.Branch()))
	if err := errors.Join(err, p.Store.Refresh()); err != nil {
		return Plan{}, err
	}
	_ = p.CatchUp() // The plan as it was last read will do.
	scheduler := schedule.New(p.Plan)
	status := fromJournal(p, scheduler, running)
	status.WallTime = wallTimeOf(p, scheduler)
	if err := status.compareWithGit(ctx, p, actual); err != nil {
		return status, fmt.Errorf("compare plan %s with its branch: %w", p.ID, err)
	}
	status.Continuation = p.Continuation()
	status.findObstacles(ctx, p)
	status.advise()
	return status, nil
}

func fromJournal(p *project.Plan, scheduler *schedule.Scheduler, running bool) Plan {
	st := p.Store.State
	status := Plan{
		ID: p.ID, Title: p.Title, Branch: p.Branch(), Running: running, Lifecycle: st.Lifecycle,
		Base: st.BaseBranch, Start: st.Start(), Tip: st.Tip(), Spend: spendOf(st.Spend), Pauses: pausesOf(st), Tasks: make([]Task, 0, len(p.Tasks)),
	}
	status.pull = st.Pull
	status.FlakyTests, status.GoalReview = slices.Clone(st.FlakyTests), goalReview(st)
	held := scheduler.HeldBack(st)
	for _, task := range p.Tasks {
		status.Tasks = append(status.Tasks, status.describe(p.Plan, st, task, held[task.ID]))
	}
	status.addLastRun(st)
	status.addObjections(p)
	return status
}

func (s *Plan) describe(p *plan.Plan, st *state.State, task *plan.Task, heldBy string) Task {
	now := st.Task(task.ID)
	t := Task{
		ID: task.ID, Title: task.Title, Status: Todo, After: append([]string{}, task.After...), Attempts: len(now.Attempts),
		Worker: now.Last().WorkerName(), Stream: task.Stream, Manual: task.NeedsPerson(), HeldBackBy: heldBy, Spend: spendOf(now.Spend),
		Proof: now.Graded(), Recent: st.LastRun != nil && now.Seq > st.LastRun.Seq, manual: task.Manual,
	}
	if task.Added != nil {
		t.AddedBy = journal.Pawl
	}
	t.addWords(now)
	if now.Author() != nil && now.Phase != state.Done {
		t.SavedWork = journal.AttemptRef(s.ID, task.ID, now.Work.Attempt)
	}
	switch now.Phase {
	case state.Done:
		t.Status = Done
		t.addLanding(p, task, now)
	case state.Imported:
		t.Status, t.Reason, t.Imported, t.Recent = Done, "imported, not proved", true, false
	case state.Failed:
		t.Status, t.Reason, t.Output = Failed, now.Setback.Reason, now.Setback.Output
		t.FirstCause, t.Fenced = firstCause(now), now.Fenced()
		if now.NotSplit != "" {
			t.Reason += "; " + now.NotSplit
		}
	case state.Blocked:
		t.Status, t.Reason, t.Needs = Blocked, now.Block.Reason, now.Block.Needs
		t.Reused, t.Undone, t.Fenced = st.IsReused(task.ID), now.Undone, now.Fenced()
		t.blockedByPawl = runspec.BlockedByPawl(now)
	case state.ByHand:
		t.Status, t.Reason = Doing, "by hand, since "+now.Since.Local().Format("Jan 2 15:04")
		t.logged = now.Logged()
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
	case s.Running && len(now.Work.Undoes()) > 0:
		return Doing, "being undone"
	case len(now.Work.Undoes()) > 0:
		return Todo, "its undo was cut short, and the next run completes that"
	case s.Running && now.Phase == state.Queued && !now.ReviewBegan.IsZero():
		return Doing, "under review, since " + now.ReviewBegan.Local().Format(time.TimeOnly)
	case s.Running && now.Phase == state.Queued:
		return Doing, "landing"
	case s.Running && now.Phase == state.InSession && now.Last().Worker != nil && now.Last().WorkerName() == "":
		return Doing, fmt.Sprintf("session %d waits for a worker", now.Last().Number)
	case s.Running && now.Phase == state.InSession:
		return Doing, fmt.Sprintf("session %d, since %s", now.Last().Number, now.Last().Started.Local().Format(time.TimeOnly))
	case now.Phase == state.Queued && heldBy != "":
		return Todo, "its work is finished, and held back by " + heldBy
	case now.Phase == state.Queued && now.ReviewOwed:
		return Todo, "its work is finished, and the next run will gate and review it"
	case now.Phase == state.Queued:
		return Todo, "its work is finished, and the next run will gate it"
	case now.Phase == state.InSession && now.Last().Worker != nil:
		return Todo, "its run died; the next one with --remote takes up its session"
	case now.Phase == state.InSession:
		return Todo, "its run died; the next one takes up its work"
	case heldBy != "":
		return Todo, "held back by " + heldBy
	case now.Frozen != nil && now.Last().Number == now.Frozen.Attempt:
		return Todo, "its tests are frozen, and wait for its builder"
	case now.Work.ByPawl() && now.Setback != nil:
		return Todo, "waits for a session: " + now.Setback.Reason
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
	if run.Request != nil {
		s.LastRun.Remote = run.Request.Remote
	}
	for _, notice := range st.Notices {
		if notice.Seq > run.Seq {
			s.Notices = append(s.Notices, Notice{Tasks: notice.Tasks, Text: notice.Text})
		}
	}
}

// addObjections adds what keeps the done work from being relied on.
func (s *Plan) addObjections(p *project.Plan) {
	st, prover := p.Store.State, proof.New(p.Plan, proof.Options{})
	for _, breakage := range prover.Red(st) {
		run := st.GateRun(breakage.GateRun)
		s.Broken = append(s.Broken, Breakage{Breakage: breakage, Gate: run.Gate.Name(), Reason: run.Reason, Output: run.Tail})
	}
	if stale := prover.StaleLasting(st); stale != nil {
		s.Stale = &StaleGate{Gate: stale.ID, Reason: proof.StaleReason(p.ID, stale)}
	}
}

// compareWithGit corrects for a landing that happened and was never recorded, and for a branch that someone moved.
func (s *Plan) compareWithGit(ctx context.Context, p *project.Plan, actual string) error {
	st := p.Store.State
	if landing := st.Landing; landing != nil && landing.Commit == actual {
		s.Tip = actual
		for i := range s.Tasks {
			if t := &s.Tasks[i]; slices.Contains(landing.Undoes(), t.ID) {
				t.Status, t.Reason, t.Commit, t.Proof = Todo, "its undo was cut short, and the next run completes that", "", nil
			} else if work := st.LandingOf(t.ID); work != nil {
				t.Status, t.Commit, t.Reason, t.SavedWork = Done, work.Commit, "", ""
				t.Proof = (&state.Task{Phase: state.Done, Work: work}).Graded()
			}
		}
	}
	if s.Running || len(st.Steps) == 0 && (actual == "" || s.Tip == "") {
		return nil
	}
	if actual == s.Tip || actual == "" {
		s.compareWithBase(ctx, p)
	}
	if actual == s.Tip {
		return nil
	}
	tip, err := p.Project.Repo.Resolve(ctx, s.Tip)
	if s.tipMissing = tip == ""; s.Merged || err != nil {
		return err
	}
	if s.tipMissing {
		s.repair, s.Moved = &Step{p.Continuation("--adopt"), "go on from where the branch is"}, branch.Gone(p.Plan, st)
		if actual == "" {
			s.repair = &Step{shell.Quote("git", "branch", s.Branch, cmp.Or(localBase(p), "HEAD")), "give the branch a new start"}
		}
		return nil
	}
	if actual == "" {
		s.repair = &Step{fmt.Sprintf("git branch %s %s", s.Branch, git.Short(s.Tip)), "put the branch back"}
		s.Moved = fmt.Sprintf("the branch was deleted; `%s` puts it back", s.repair.Command)
		return nil
	}
	s.repair = &Step{p.Continuation("--adopt"), "take the new tip, if its gates pass"}
	s.Moved = fmt.Sprintf("someone else moved the branch from %s to %s; `%s` takes the new tip if its gates pass",
		git.Short(s.Tip), git.Short(actual), s.repair.Command)
	missing, err := p.Project.Repo.History(ctx, actual, s.Tip)
	gone := map[string]bool{}
	for _, commit := range missing {
		gone[commit.ID] = true
	}
	for i := range s.Tasks {
		if t := &s.Tasks[i]; t.Commit != "" && gone[t.Commit] {
			t.Status, t.Reason, t.Commit = Todo, "it landed as "+git.Short(t.Commit)+", which is no longer on the branch", ""
			t.Proof = nil
		}
	}
	return err
}
