package claude

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/pawl-run/pawl/session/internal/adapter"
	"github.com/pawl-run/pawl/store/journal"
)

// record is what we read of any line of the stream.
type record struct {
	Type    string `json:"type"`
	Subtype string `json:"subtype"`
	Parent  string `json:"parent_tool_use_id"`
	Message struct {
		ID      string  `json:"id"`
		Content []block `json:"content"`
		Usage   *tokens `json:"usage"`
	} `json:"message"`
	// Error is set on a retry, and on the message that Claude Code makes up for a failed request.
	Error   string `json:"error"`
	Attempt int    `json:"attempt"`
	Limit   struct {
		Status   string `json:"status"`
		ResetsAt int64  `json:"resetsAt"`
	} `json:"rate_limit_info"`
	result
}

type block struct {
	Type  string `json:"type"`
	Text  string `json:"text"`
	Name  string `json:"name"`
	Input struct {
		Command     string `json:"command"`
		FilePath    string `json:"file_path"`
		Pattern     string `json:"pattern"`
		URL         string `json:"url"`
		Query       string `json:"query"`
		Description string `json:"description"`
	} `json:"input"`
}

type tokens struct {
	Input      int64 `json:"input_tokens"`
	Output     int64 `json:"output_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
}

func (t tokens) addTo(u journal.Usage) journal.Usage {
	return journal.Usage{
		Input: u.Input + t.Input, Output: u.Output + t.Output,
		CacheRead: u.CacheRead + t.CacheRead, CacheWrite: u.CacheWrite + t.CacheWrite,
	}
}

type decoder struct {
	// failure is the error of the main agent's last message.
	failure string
	// counted is the last message whose usage is in soFar; each block of a message repeats it.
	counted string
	// soFar is a lower bound, for a session that never reaches its result.
	soFar journal.Usage
}

func (d *decoder) decode(line []byte) ([]adapter.Event, bool) {
	var r record
	// A field of an unexpected type must not cost us the rest of its line.
	var mismatch *json.UnmarshalTypeError
	if err := json.Unmarshal(line, &r); err != nil && !errors.As(err, &mismatch) {
		return nil, false
	}
	switch r.Type {
	case "assistant":
		return d.message(&r), true
	case "result":
		return r.events(r.Subtype, d.failure), true
	case "rate_limit_event":
		if r.Limit.Status == "rejected" && r.Limit.ResetsAt > 0 {
			return []adapter.Event{adapter.Limit{ResetAt: time.Unix(r.Limit.ResetsAt, 0).UTC()}}, true
		}
	case "system":
		switch r.Subtype {
		case "api_retry":
			return []adapter.Event{adapter.Notice{Text: fmt.Sprintf("request failed (%s), retry %d", r.Error, r.Attempt)}}, true
		case "compact_boundary":
			return []adapter.Event{adapter.Notice{Text: "context compacted"}}, true
		}
	case "user":
	default:
		return nil, false
	}
	return nil, true
}

func (d *decoder) message(r *record) (events []adapter.Event) {
	if r.Parent == "" {
		d.failure = r.Error
	}
	if r.Error != "" {
		return nil
	}
	for _, b := range r.Message.Content {
		switch in := b.Input; b.Type {
		case "text":
			events = append(events, adapter.Text{Text: b.Text, Subagent: r.Parent != ""})
		case "tool_use":
			subject := cmp.Or(in.Command, in.FilePath, in.Pattern, in.URL, in.Query, in.Description)
			events = append(events, adapter.ToolCall{Tool: b.Name, Subject: subject})
		}
	}
	if r.Message.Usage != nil && r.Message.ID != d.counted {
		d.counted, d.soFar = r.Message.ID, r.Message.Usage.addTo(d.soFar)
		events = append(events, adapter.Usage{Usage: d.soFar})
	}
	return events
}
