// Package notify tells a person who is elsewhere that a run has finished, that a task has failed, that they are needed,
// or what an agent has to say to them.
// Whatever goes wrong with that is only said: it never holds a run up or changes its result.
package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/shared/debuglog"
	"github.com/pawl-run/pawl/shared/proc"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/config"
	"github.com/pawl-run/pawl/store/event"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
)

// message is what a command reads on stdin.
type message struct {
	// Event is finished, failed, needs-person or message.
	Event string `json:"event"`
	Plan  string `json:"plan"`
	Task  string `json:"task,omitempty"`
	Text  string `json:"text"`
}

const (
	// patience bounds each delivery, and also the wait for all that remain when the run ends.
	patience = 10 * time.Second
	backlog  = 64
	// maxText has room for the whole of an agent's message.
	maxText = 1300
)

// Notifier delivers messages in order, beside the run.
type Notifier struct {
	settings config.Notify
	plan     *project.Plan
	asked    map[string]bool // the manual tasks whose turn was announced

	queue    chan message
	cancel   context.CancelFunc
	failures chan []error
}

// Start returns a Notifier for a plan, which must be closed.
func Start(settings config.Notify, p *project.Plan) *Notifier {
	ctx, cancel := context.WithCancel(context.Background())
	n := &Notifier{settings: settings, plan: p, asked: map[string]bool{}, queue: make(chan message, backlog), cancel: cancel, failures: make(chan []error)}
	go func() {
		var failures []error
		for m := range n.queue {
			failures = append(failures, n.deliver(ctx, m)...)
		}
		n.failures <- failures
	}()
	return n
}

// Close waits a while for what is not delivered yet, and returns the first failure, if there was one.
func (n *Notifier) Close() error {
	close(n.queue)
	defer n.cancel()
	defer time.AfterFunc(patience, n.cancel).Stop()
	if failures := <-n.failures; len(failures) > 0 {
		return fmt.Errorf("%s not delivered: %w; see [notify] in the settings", text.Count(len(failures), "notification"), failures[0])
	}
	return nil
}

// Observe is told of each event, on the goroutine that owns the plan's state.
func (n *Notifier) Observe(line *journal.Event) {
	if n.settings.Command+n.settings.Webhook == "" {
		return
	}
	switch e := event.Decode(line).(type) {
	case event.TaskFailed:
		n.post("failed", e.Task, "task %s failed: %s", e.Task, e.Setback.Reason)
	case event.TaskBlocked:
		if e.By != journal.Owner {
			n.askPerson(e.Task, e.Block.Reason)
		}
	case event.AttemptEnded:
		if e.Block != nil {
			n.askPerson(e.Task, e.Block.Reason)
		}
	case event.Messaged:
		// Half of the backlog stays free for what pawl itself has to say.
		if e.To == "" && len(n.queue) < backlog/2 {
			n.post("message", e.Task, "the agent of task %s says: %s", e.Task, e.Message)
		}
	case event.RunStarted, event.Landed, event.TaskDropped:
		n.askForReadyManualTasks()
	case event.RunEnded:
		counts := map[state.Phase]int{}
		doubtful := 0
		for _, task := range n.plan.Tasks {
			now := n.plan.Store.Task(task.ID)
			counts[now.Phase]++
			if proof := now.Graded(); proof != nil && proof.Grade == plan.Doubtful {
				doubtful++
			}
		}
		doubts := ""
		if doubtful > 0 {
			doubts = fmt.Sprintf(" (%d doubtful)", doubtful)
		}
		done := counts[state.Done] + counts[state.Imported]
		n.post("finished", "", "the run ended with exit %d: %d of %d done%s, %d failed, %d blocked. %s",
			e.Run.Exit, done, len(n.plan.Tasks), doubts, counts[state.Failed], counts[state.Blocked], e.Run.Stopped)
	}
}

func (n *Notifier) askForReadyManualTasks() {
	for _, task := range n.plan.Tasks {
		if !task.NeedsPerson() || n.asked[task.ID] {
			continue
		}
		if n.plan.Store.Task(task.ID).Phase == state.Idle && len(n.plan.Unmet(task)) == 0 {
			n.asked[task.ID] = true
			n.askPerson(task.ID, task.Manual)
		}
	}
}

func (n *Notifier) askPerson(task, reason string) {
	n.post("needs-person", task, "task %s needs you: %s", task, reason)
}

// post drops a message rather than wait, but always leaves room for the last.
func (n *Notifier) post(kind, task, format string, args ...any) {
	if kind == "finished" || len(n.queue) < backlog-1 {
		n.queue <- message{kind, n.plan.ID, task, text.Clip(text.Line("pawl "+n.plan.ID+": "+fmt.Sprintf(format, args...)), maxText)}
	}
}

func (n *Notifier) deliver(ctx context.Context, m message) (failures []error) {
	for _, send := range []func(context.Context, message) error{n.runCommand, n.callWebhook} {
		limited, cancel := context.WithTimeout(ctx, patience)
		if err := send(limited, m); err != nil {
			failures = append(failures, err)
		}
		cancel()
	}
	return failures
}

func (n *Notifier) runCommand(ctx context.Context, m message) error {
	if n.settings.Command == "" {
		return nil
	}
	input, err := json.Marshal(m)
	if err != nil {
		return err
	}
	exit, err := proc.Supervise(ctx, proc.Job{Command: proc.Command{
		Argv: []string{"bash", "-c", n.settings.Command}, Dir: n.plan.Project.Repo.Root, Stdin: bytes.NewReader(append(input, '\n')),
		Env: append(os.Environ(), "PAWL_EVENT="+m.Event, "PAWL_PLAN="+m.Plan, "PAWL_TASK="+m.Task, "PAWL_MESSAGE="+m.Text),
	}})
	if err == nil && (exit.Code != 0 || exit.Stopped) {
		err = fmt.Errorf("the command ended with exit %d", exit.Code)
	}
	return err
}

// slackText keeps an agent's words from becoming a link or a mention such as <!channel>.
var slackText = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// post sends a request to the webhook, and keeps its URL, which the error quotes too, out of the debug log.
func post(request *http.Request) (*http.Response, error) {
	logEnd := debuglog.Begin(request.Context(), "http", 0, "method", request.Method, "url", "[the webhook]")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		logEnd("error", errors.Unwrap(err))
		return nil, err
	}
	logEnd("status", response.StatusCode)
	return response, nil
}

func (n *Notifier) callWebhook(ctx context.Context, m message) error {
	if n.settings.Webhook == "" {
		return nil
	}
	body, err := json.Marshal(struct {
		Text string `json:"text"`
	}{slackText.Replace(m.Text)})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, n.settings.Webhook, bytes.NewReader(body))
	var response *http.Response
	if err == nil {
		request.Header.Set("Content-Type", "application/json")
		response, err = post(request)
	}
	if withURL := (*url.Error)(nil); errors.As(err, &withURL) {
		return fmt.Errorf("the webhook: %w", withURL.Err) // Its URL is a secret.
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("the webhook answered %s", response.Status)
	}
	return nil
}
