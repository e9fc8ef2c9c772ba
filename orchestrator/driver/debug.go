package driver

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pawl-run/pawl/gates/proof"
	"github.com/pawl-run/pawl/orchestrator/internal/admission"
	"github.com/pawl-run/pawl/orchestrator/internal/landing"
	"github.com/pawl-run/pawl/shared/debuglog"
	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/workstreams/schedule"
)

// decisions puts the owners' answers in the debug log. The loop asks for them afresh on every pass, so one is logged
// only if the pass before did not get it too.
type decisions struct {
	before, now map[string]bool
}

func (l *decisions) log(message string, args ...any) {
	if !debuglog.On() {
		return
	}
	answer := fmt.Sprintf("%s %q", message, args)
	if !l.before[answer] && !l.now[answer] {
		debuglog.Log(message, args...)
	}
	if l.now == nil {
		l.now = map[string]bool{}
	}
	l.now[answer] = true
}

func (l *decisions) endPass() { l.before, l.now = l.now, nil }

// nextTasks asks the scheduler which tasks to start, and logs why the others wait.
func (d *driver) nextTasks(limits schedule.Limits) []*plan.Task {
	if !debuglog.On() {
		return d.Scheduler.Next(d.State, limits)
	}
	// Explain asks admission about more tasks than Next does, and a hold counts towards how the run ends.
	// So Explain gets only the answers that Next got.
	admit, holds := limits.Admit, map[string]string{}
	limits.Admit = func(task *plan.Task, chosen []*plan.Task) string {
		holds[task.ID] = admit(task, chosen)
		return holds[task.ID]
	}
	chosen := d.Scheduler.Next(d.State, limits)
	limits.Admit = func(task *plan.Task, _ []*plan.Task) string { return holds[task.ID] }
	_, waits := d.Scheduler.Explain(d.State, limits)

	for _, task := range chosen {
		d.decisions.log("schedule starts", "task", task.ID, "attempt", len(d.State.Task(task.ID).Attempts)+1,
			"reason", "it is the most urgent that is ready, and a slot is free", "slots", limits.Jobs)
	}
	d.logWaits(waits)
	return chosen
}

// logWaits has one record for each reason, as a thousand tasks may wait for the same one.
func (d *driver) logWaits(waits map[string]schedule.Wait) {
	type hold struct{ message, reason string }
	var holds []hold
	tasks := map[hold][]string{}
	for _, task := range d.Plan.Tasks {
		wait, waiting := waits[task.ID]
		if !waiting {
			continue
		}
		h := hold{"schedule holds", wait.String()}
		if wait.Cause == schedule.Limit {
			h.message = "admission holds"
		}
		if tasks[h] == nil {
			holds = append(holds, h)
		}
		tasks[h] = append(tasks[h], task.ID)
	}
	for _, h := range holds {
		d.decisions.log(h.message, "task", text.List(tasks[h], 8), "reason", h.reason)
	}
}

var purposeNames = map[admission.Purpose]string{
	admission.Build: "build", admission.Review: "review", admission.Consult: "consult", admission.Split: "split",
	admission.ReviewGoal: "review-goal", admission.Prepare: "prepare",
}

func sessionLabels(s admission.Session) []any {
	return []any{"task", s.Task, "session", purposeNames[s.Purpose]}
}

// admit asks admission whether a session may start.
func (d *driver) admit(s admission.Session) (admission.Grant, *admission.Hold) {
	grant, hold := d.Admission.Admit(s)
	if hold != nil {
		d.decisions.log("admission holds", append(sessionLabels(s), "reason", hold.Reason, "final", hold.Final)...)
	} else {
		// Under a time budget the grant's timeout is another on every pass, so it is left out.
		terms := []any{"agent", grant.Agent.Name, "model", grant.Agent.Model}
		d.decisions.log("admission grants", append(sessionLabels(s), terms...)...)
	}
	return grant, hold
}

func (d *driver) logStop(s admission.Session) {
	reason := "its task was changed, or the plan no longer allows it"
	if d.Admission.OutOfTime() {
		reason = "the plan's time budget is spent"
	}
	d.decisions.log("admission stops", append(sessionLabels(s), "reason", reason)...)
}

// loggingJudge is the landing queue's judge, with each of its answers logged.
type loggingJudge struct{ d *driver }

func (j loggingJudge) Judge(change proof.Change) proof.Verdict {
	verdict := j.d.Judge(change)
	j.d.logVerdict(change.Task, "work", change.Candidate.Commit, verdict)
	return verdict
}

func (j loggingJudge) Waits(task *plan.Task) bool {
	waits := j.d.Waits(task)
	if waits && debuglog.On() {
		j.d.decisions.log("queue passes over", "task", task.ID, "reason", j.d.whyPassedOver(task))
	}
	return waits
}

func (d *driver) whyPassedOver(task *plan.Task) string {
	if !d.Lands(task) {
		return "its work is left for another run"
	}
	if unmet := proof.Unmet(d.State, task); len(unmet) > 0 {
		return "it comes after " + text.List(unmet, 8)
	}
	return "the review that it needs cannot be had in this run"
}

var verdictMessages = map[proof.Kind]string{
	proof.Wants: "proof wants", proof.WantsReview: "proof wants a review", proof.WantsBatch: "proof wants a batch",
	proof.Refused: "proof refuses", proof.Blocked: "proof blocks", proof.Passed: "proof passes",
	proof.Freezes: "proof freezes", proof.Inconclusive: "proof wants a smaller batch",
}

// logVerdict logs what proof says of a task's "work" in a commit, or of its "gates" before a session is spent.
func (d *driver) logVerdict(task *plan.Task, judged, commit string, verdict proof.Verdict) {
	if !debuglog.On() {
		return
	}
	var runs []string
	for _, run := range verdict.Runs {
		runs = append(runs, run.ID()+" ("+purposeOf(run)+")")
	}
	args := []any{
		"task", task.ID, "judged", judged, "commit", git.Short(commit), "runs", strings.Join(runs, ", "),
		"setback", verdict.Setback.Kind, "reason", cmp.Or(verdict.Setback.Reason, verdict.Reason),
	}
	if verdict.Proof != nil {
		args = append(args, "grade", verdict.Proof.Grade, "summary", verdict.Proof.Summary)
	}
	d.decisions.log(verdictMessages[verdict.Kind], args...)
}

func purposeOf(run proof.Run) string {
	if run.KnownFail {
		return "known-fail"
	}
	return cmp.Or(string(run.Purpose), "to pass")
}

// logRun logs what becomes of a gate run that is wanted.
func (d *driver) logRun(message string, run proof.Run, reason string) {
	if debuglog.On() {
		d.decisions.log(message, "task", run.Task, "run", run.ID(), "purpose", purposeOf(run),
			"commit", git.Short(run.On.Commit), "gate", run.Gate.Name(), "reason", reason)
	}
}

var actionMessages = map[landing.Action]string{
	landing.StartBuild: "queue builds", landing.RunGates: "queue gates", landing.StartReview: "queue asks for a review",
	landing.Land: "queue lands", landing.Reject: "queue rejects", landing.Block: "queue blocks",
	landing.Freeze: "queue freezes",
}

func (d *driver) logStep(step landing.Step) {
	if !debuglog.On() {
		return
	}
	onto := step.Change.Parent.Commit
	if step.Action == landing.StartBuild {
		onto = step.Entry.Build.Onto
	}
	var ahead, with []string
	for _, task := range step.Ahead {
		ahead = append(ahead, task.ID)
	}
	for _, other := range step.With {
		with = append(with, other.Entry.Task.ID)
	}
	d.decisions.log(actionMessages[step.Action], "task", step.Entry.Task.ID,
		"commit", git.Short(step.Change.Candidate.Commit), "onto", git.Short(onto),
		"behind", text.List(ahead, 8), "with", text.List(with, 8),
		"reason", cmp.Or(step.Verdict.Setback.Reason, step.Verdict.Reason))
}
