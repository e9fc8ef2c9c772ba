package driver

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/pawl-run/pawl/orchestrator/internal/brief"
	"github.com/pawl-run/pawl/orchestrator/internal/work"
	"github.com/pawl-run/pawl/shared/prompts"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
)

// verdictTries is how often a commentator may fail to give a verdict on one candidate.
const verdictTries = 2

func (d *driver) reviews(task *plan.Task) bool {
	if task.Review != nil {
		return *task.Review
	}
	// A review that was cut short, or sent work back, goes on even in a run that was not asked to review.
	now := d.store.Task(task.ID)
	begun := now.Rounds > 0 || now.Author() != nil && len(now.Author().Reviews) > 0
	return begun || d.Review || d.plan.Review || d.Config.Review
}

// judgeReview gives the verdict on a session's candidate whose gates have passed, and asks for one if there is none.
// A verdict holds for the attempt: a rebuild on another tip is gated again, and is not reviewed again.
func (d *driver) judgeReview(e *entry) finding {
	silent, refused := 0, 0
	for _, review := range d.store.Task(e.task.ID).Author().Reviews {
		switch {
		case review.Verdict == journal.Approve:
			return finding{decided: true}
		case review.Verdict == journal.Changes:
			return finding{decided: true, setback: &journal.Setback{
				Kind: journal.Reviewed, Reason: "the review asks for changes", Output: "- " + strings.Join(review.Findings, "\n- "),
			}}
		case review.Ending == journal.Interrupted:
		case review.Ending.Excused():
			refused++
		default:
			silent++
		}
		if silent >= verdictTries || refused >= maxCutShort {
			return finding{decided: true, setback: &journal.Setback{
				Kind: journal.Unreviewed, Reason: "the review gave no verdict, which is no approval", Output: strings.Join(review.Findings, "\n"),
			}}
		}
	}
	d.startReview(e)
	return finding{reviewing: true}
}

func (d *driver) startReview(e *entry) {
	role, task, candidate := d.contracts.RoleOf("review"), e.task, e.build.candidate
	if d.queue.reviews[task.ID] || len(d.queue.reviews)+len(d.dispatcher.sessions) >= d.jobs() {
		return
	}
	agent, pause, err := d.availableAgent(d.standIn(role))
	if !d.check(err) {
		return
	}
	if pause != nil {
		if time.Until(pause.Until) > d.Config.MaxWait {
			d.halt(exhausted(fmt.Sprintf("the review of %s needs agent %s, which is paused beyond --max-wait; run again later", task.ID, agent.Name)))
		}
		return
	}
	request := work.Attempt{
		Plan: d.plan.ID, Task: task.ID, Number: candidate.Attempt, Started: time.Now(), Base: candidate.Commit,
		Role: role.Name, Agent: inRole(agent, role), Timeout: d.Config.Timeout, Stall: d.Config.Stall,
	}
	earlier := ""
	if setback := d.store.Task(task.ID).Setback; setback != nil && setback.Kind == journal.Reviewed {
		earlier = setback.Output
	}
	d.queue.reviews[task.ID] = true
	d.say(task.ID + ": its gates pass, and the " + role.Name + " reviews it")
	d.beside(func() func() {
		answer, err := d.review(d.ctx, request, task, candidate, earlier)
		return func() {
			delete(d.queue.reviews, task.ID)
			if !d.check(err) {
				return
			}
			events := d.consulted(request, &answer)
			events[len(events)-1].Review = readReview(answer)
			if d.record(events...) && answer.Session.Ending == journal.Login {
				d.halt(fmt.Errorf("agent %s %s; log in or mend its account, and run again", agent.Name, answer.Session.Explain()))
			}
		}
	})
}

func (d *driver) review(ctx context.Context, request work.Attempt, task *plan.Task, candidate journal.Candidate, earlier string) (work.Answer, error) {
	diff, err := d.history.Patch(ctx, candidate.Onto, candidate.Commit)
	if err != nil {
		return work.Answer{}, err
	}
	question := prompts.Render("review", struct {
		Task          *plan.Task
		Earlier, Diff string
	}{task, earlier, diff})
	request.Prompt = brief.ForRole(d.contracts.Roles[request.Role], d.contracts.Skills("stage:review"), question, d.root)
	return d.executorFor("review").Consult(ctx, request)
}

// consulted returns the events that record a role's session, the session's own last.
func (d *driver) consulted(request work.Attempt, answer *work.Answer) []journal.Event {
	attempt := &state.Attempt{Agent: request.Agent.Name, Model: request.Agent.Model, Started: request.Started, Worker: answer.Worker}
	d.addCost(attempt, &answer.Session)
	return append(d.providerTrouble(attempt, &answer.Session), journal.Event{
		Type: journal.Consulted, Task: request.Task, Attempt: request.Number, Text: request.Role,
		Agent: attempt.Agent, Model: attempt.Model, Session: &answer.Session, Worker: answer.Worker,
	})
}

// readReview gives no verdict for anything but a whole session that plainly states one.
func readReview(answer work.Answer) *journal.Review {
	var said struct {
		Verdict        string
		ReviewFindings []json.RawMessage
	}
	review := &journal.Review{Ending: answer.Session.Ending}
	err := json.Unmarshal([]byte(answer.Payload()), &said)
	verdict := strings.ToLower(strings.TrimSpace(said.Verdict))
	if review.Ending != journal.Finished || err != nil || verdict != journal.Approve && verdict != journal.Changes {
		review.Findings = []string{"its session " + answer.Session.Explain(), text.Tail(text.Clean(answer.Text), 10, 1000)}
		return review
	}
	review.Verdict = verdict
	const maxFindings = 30
	for _, raw := range said.ReviewFindings[:min(len(said.ReviewFindings), maxFindings)] {
		var finding string
		_ = json.Unmarshal(raw, &finding) // A finding that is an object is passed on as it was written.
		review.Findings = append(review.Findings, text.Clip(text.Line(cmp.Or(finding, string(raw))), 1000))
	}
	return review
}
