package driver

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/pawl-run/pawl/session"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
)

const (
	firstBackOff   = 5 * time.Second
	longestBackOff = 15 * time.Minute
)

// pauseAfter decides how long an agent rests after its provider refused a session. It returns false
// where the present pause will do, so that sessions which meet one limit together wait for it once.
func pauseAfter(refused *journal.Session, began, now time.Time, last state.Pause) (until time.Time, needed bool) {
	if refused.ResetAt.After(now) {
		// The provider's clock and ours may differ, and times in words are rounded.
		until = refused.ResetAt.Add(time.Second)
		return until, !last.Until.After(now) || until.Sub(last.Until) > time.Minute
	}
	return now.Add(min(firstBackOff<<min(last.Count, 16), longestBackOff)), !last.Until.After(began)
}

// providerTrouble returns the pause, if any, that a session's ending calls for.
func (d *driver) providerTrouble(attempt *state.Attempt, ended *journal.Session) []journal.Event {
	if ended == nil || ended.Ending != journal.RateLimited && ended.Ending != journal.Overloaded {
		return nil
	}
	until, needed := pauseAfter(ended, attempt.Started, time.Now(), d.store.Pause(attempt.Agent))
	if !needed {
		return nil
	}
	d.capacity.refused = d.capacity.refused || ended.Ending == journal.RateLimited
	return []journal.Event{{Type: journal.Paused, Agent: attempt.Agent, Until: until.UTC(), Text: "a session " + ended.Explain()}}
}

// heedEnding stops the run where a session of this run shows that more would fare no better.
func (d *driver) heedEnding(task string) {
	now := d.store.Task(task)
	last := now.Last()
	switch {
	case last == nil || last.Session == nil:
	case last.Session.Ending == journal.Login:
		agent, _ := last.Ran()
		if worker := last.WorkerName(); worker != "" {
			agent += " of worker " + worker
		}
		d.drain(ExitEnvironment, fmt.Sprintf("agent %s %s; log in or mend its account, and run again", agent, last.Session.Explain()))
	case last.Session.Ending.Excused() && now.Refusals > 0 && now.Refusals%maxCutShort == 0:
		d.drain(ExitBudget, fmt.Sprintf("the provider refused %d sessions of task %s in a row; run again when it serves", now.Refusals, task))
	}
}

// availableAgent returns the first of a task's agents that is not paused.
// If all are, it returns the one that is free first, and its pause.
func (d *driver) availableAgent(task *plan.Task) (agent session.Agent, pause *state.Pause, err error) {
	agents, err := d.agentsFor(d.plan, task, d.store.Task(task.ID).Failures)
	if err != nil {
		return agent, nil, err
	}
	for _, candidate := range agents {
		resting := d.store.Pause(candidate.Name)
		if !resting.Until.After(time.Now()) {
			return candidate, nil, nil
		}
		if pause == nil || resting.Until.Before(pause.Until) {
			agent, pause = candidate, &resting
		}
	}
	return agent, pause, nil
}

// admitAgent holds a task back while its agents are paused.
func (d *driver) admitAgent(task *plan.Task) string {
	agent, pause, err := d.availableAgent(task)
	if !d.check(err) || pause == nil {
		return ""
	}
	why := fmt.Sprintf("agent %s is paused until %s", agent.Name, pause.Until.Local().Format("Jan 2 15:04:05"))
	waitingSince := pause.Since
	if waitingSince.Before(d.began) {
		waitingSince = d.began
	}
	if pause.Until.Sub(waitingSince) > d.Config.MaxWait {
		why += fmt.Sprintf(", which is beyond --max-wait %s; run again then, or allow a longer wait", d.Config.MaxWait)
		d.dispatcher.exhausted = why
	} else {
		d.dispatcher.paused = true
	}
	return why
}

// sameFailureLimit is how many tasks in a row may fail in one way before the cause is taken to be the run's.
const sameFailureLimit = 3

// failureStreak counts the tasks that have failed alike since the last landing.
type failureStreak struct {
	signature string
	tasks     []string
}

var varying = regexp.MustCompile(`[0-9a-f]{7,}|[0-9]+`)

// signatureOf is the same for failures that differ only in their task and in numbers.
// An agent's own words always differ, and a gate's name counts only where it printed nothing.
func signatureOf(task string, setback *journal.Setback) string {
	words := setback.Reason
	if setback.Kind == journal.GateFailed && strings.TrimSpace(setback.Output) != "" {
		words = setback.Output
	}
	own := regexp.MustCompile(`\b` + regexp.QuoteMeta(task) + `\b`)
	return string(setback.Kind) + varying.ReplaceAllString(own.ReplaceAllString(words, "#"), "#")
}

func (d *driver) heedFailure(task string, setback *journal.Setback) {
	if d.FailFast {
		d.drain(ExitNo, "task "+task+" failed, and --fail-fast is set")
	}
	if signature := signatureOf(task, setback); signature != d.streak.signature {
		d.streak = failureStreak{signature: signature}
	}
	if d.streak.tasks = append(d.streak.tasks, task); len(d.streak.tasks) >= sameFailureLimit && d.hasWork() {
		d.drain(ExitNo, fmt.Sprintf("%d tasks in a row (%s) failed in the same way: %s; mend that, then retry them and run again",
			len(d.streak.tasks), strings.Join(d.streak.tasks, ", "), setback.Reason))
	}
}
