package pi

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pawl-run/pawl/session/internal/adapter"
	"github.com/pawl-run/pawl/store/journal"
)

type record struct {
	Type    string            `json:"type"`
	ID      string            `json:"id"`
	Message message           `json:"message"`
	Tool    string            `json:"toolName"`
	Args    adapter.Arguments `json:"args"`
	Attempt int               `json:"attempt"`
	Error   string            `json:"errorMessage"`
	Aborted bool              `json:"aborted"`
}

type message struct {
	Role    string `json:"role"`
	Content []struct {
		Type string `json:"type"`
		Text string `json:"text"`
	} `json:"content"`
	Usage *struct {
		Input      int64 `json:"input"`
		Output     int64 `json:"output"`
		CacheRead  int64 `json:"cacheRead"`
		CacheWrite int64 `json:"cacheWrite"`
		Cost       struct {
			Total *float64 `json:"total"`
		} `json:"cost"`
	} `json:"usage"`
	StopReason string `json:"stopReason"`
	Error      string `json:"errorMessage"`
}

// decoder judges by the model's last message, as pi exits 0 after a failed request.
type decoder struct {
	stopReason, failure string
	soFar               adapter.Usage
}

func (d *decoder) decode(line []byte) ([]adapter.Event, bool) {
	var r record
	if !adapter.Unmarshal(line, &r) {
		return nil, false
	}
	switch r.Type {
	case "session":
		return []adapter.Event{adapter.Started{ID: r.ID}}, true
	case "message_end":
		// Other records repeat a message's usage.
		return d.message(r.Message), true
	case "tool_execution_start":
		return []adapter.Event{r.Args.Call(r.Tool)}, true
	case "auto_retry_start":
		return []adapter.Event{adapter.Notice{Text: fmt.Sprintf("request failed (%s), retry %d", r.Error, r.Attempt)}}, true
	case "compaction_end":
		return []adapter.Event{adapter.Notice{Text: "context compacted"}}, true
	case "agent_settled":
		return []adapter.Event{d.end(r.Aborted)}, true
	case "agent_start", "agent_end", "turn_start", "turn_end", "message_start", "message_update", "tool_execution_update",
		"tool_execution_end", "auto_retry_end", "entry_appended", "compaction_start":
		return nil, true
	}
	return nil, false
}

func (d *decoder) message(m message) (events []adapter.Event) {
	if m.Role != "assistant" {
		return nil
	}
	d.stopReason, d.failure = m.StopReason, m.Error
	var said []string
	for _, block := range m.Content {
		if block.Type == "text" {
			said = append(said, block.Text)
		}
	}
	if len(said) > 0 {
		events = append(events, adapter.Text{Text: strings.Join(said, "\n")})
	}
	if u := m.Usage; u != nil {
		events = append(events, d.soFar.Add(journal.Usage{
			Input: u.Input, Output: u.Output, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite, CostUSD: u.Cost.Total,
		}))
	}
	return events
}

func (d *decoder) end(aborted bool) adapter.End {
	switch {
	case aborted:
		return adapter.End{Ending: journal.Crashed, Detail: "aborted"}
	case d.stopReason == "stop":
		return adapter.End{Ending: journal.Finished}
	case d.stopReason == "length":
		return adapter.CutOff()
	case d.stopReason == "error":
		return adapter.Failed(0, d.failure)
	}
	return adapter.End{Ending: journal.Crashed, Detail: "it stopped without an answer: " + cmp.Or(d.failure, d.stopReason, "no reply")}
}
