package delivery

import (
	"context"
	"fmt"

	"github.com/pawl-run/pawl/gates/proof"
	"github.com/pawl-run/pawl/orchestrator/audit"
	"github.com/pawl-run/pawl/orchestrator/internal/branch"
	"github.com/pawl-run/pawl/orchestrator/internal/local"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/state"
)

// openTasks lists those that are neither done nor dropped. It refuses a plan in which it is unclear what is done.
func (d *delivery) openTasks() (open []string, err error) {
	for _, task := range d.Tasks {
		if d.Store.IsReused(task.ID) {
			return nil, project.Refusal(d.Store.Task(task.ID).Block.Reason)
		}
		if !d.Store.Task(task.ID).Settled() {
			open = append(open, task.ID)
		}
	}
	return open, nil
}

func (d *delivery) requireSettled() error {
	open, err := d.openTasks()
	if len(open) > 0 && len(d.Store.Steps) == 0 {
		return project.Refuse("plan %s has open tasks (%s), and nothing to land yet; `pawl` says what comes next for each plan",
			d.ID, text.List(open, 5))
	}
	if len(open) > 0 {
		return project.Refuse("plan %s has open tasks (%s); `%s` works on them, `pawl task drop` gives one up, "+
			"and `pawl land %[1]s --partial` lands what is done", d.ID, text.List(open, 5), d.Continuation())
	}
	return err
}

// leaveOpen notes the tasks that a partial landing lacks.
func (d *delivery) leaveOpen() error {
	open, err := d.openTasks()
	for _, id := range open {
		if len(d.Store.Task(id).Work.Undoes()) > 0 {
			return project.Refuse("task %s is being undone, and its work is still on %s; let that finish first", id, d.Branch())
		}
	}
	if len(open) > 0 {
		d.note("not done, and so left for later: %s; `%s` goes on with the plan", text.List(open, 20), d.Continuation())
	}
	return err
}

// requireProvedBranch refuses a branch that has no work, or is not what the journal says.
func (d *delivery) requireProvedBranch(ctx context.Context) error {
	if len(d.Store.Steps) == 0 {
		return project.Refuse("nothing has landed on %s yet; `%s` comes first", d.Branch(), d.Continuation())
	}
	if d.base() == "" {
		return project.Refuse(`plan %s was started on no branch; name the one that it goes into with --base, or with base = "…" in %s`,
			d.ID, d.Source.Name)
	}
	if _, err := branch.NextParent(ctx, d.Plan); err != nil {
		return err
	}
	report, err := audit.Run(ctx, d.Plan, false)
	if err == nil && !report.HistoryHolds() {
		return project.Refuse("%s holds work that is not proved; `pawl audit %s` says which", d.Branch(), d.ID)
	}
	return err
}

// prove refuses unless the plan's lasting gates pass on a commit, which what names.
func (d *delivery) prove(ctx context.Context, on proof.Checkout, what, cure string) error {
	recorder, err := local.OpenRecorder(ctx, d.Plan)
	if err != nil {
		return err
	}
	defer recorder.Pool.Close()
	st := d.Store.State
	gates := d.prover().Lasting(st)
	if stale := proof.Stale(st, gates); stale != nil {
		return project.Refusal(proof.StaleReason(d.ID, stale))
	}
	survey := proof.NewSurvey(st, gates, on, proof.ReusePasses)
	for _, wanted := range survey.Wanted(st, len(gates)) {
		pass := func() error {
			run, err := recorder.Run(ctx, wanted)
			if again, worthIt := wanted.Repeated(&state.GateRun{GateRun: run}); err == nil && worthIt {
				run, err = recorder.Run(ctx, again)
			}
			if err != nil || run.Result == journal.Pass {
				return err
			}
			return project.Refuse("`%s` fails on %s (%s), so nothing was moved; %s. The output is in %s\n%s",
				wanted.Gate.Name(), what, run.Reason, cure, d.Dir.GateLog(run.Log), run.Tail)
		}
		if err := d.do(pass, "prove %s with `%s`", what, wanted.Gate.Name()); err != nil {
			return err
		}
	}
	return d.Store.Sync()
}

func (d *delivery) prover() *proof.Prover { return proof.New(d.Plan.Plan, proof.Options{}) }

func (d *delivery) mend() string {
	return fmt.Sprintf("`%s` merges your %s into %s, and has a session mend what that breaks",
		d.Continuation("--update"), d.base(), d.Branch())
}
