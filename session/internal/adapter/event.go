package adapter

import (
	"cmp"
	"encoding/json"
	"errors"
	"time"

	"github.com/pawl-run/pawl/store/journal"
)

// Decoder turns lines of output, given in order, into events. It must not keep line.
// A line may be understood and still come to no event.
type Decoder func(line []byte) (events []Event, understood bool)

// Event is one of the types below.
type Event interface{ event() }

// Started gives the program's own id for the session.
type Started struct{ ID string }

// Text is a message from the agent.
type Text struct {
	Text string
	// Piece marks a part of a message, which continues any piece just before it.
	Piece bool
	// Subagent marks the words of an agent that the session's own has started.
	Subagent bool
}

// ToolCall is a tool that the agent uses. Subject is what on, such as a command or a path.
type ToolCall struct{ Tool, Subject string }

// Working says that the agent is at work, whatever it said before.
type Working struct{}

// Notice is something for a reader of the transcript, on which nothing depends.
type Notice struct{ Text string }

// Usage is all that the session has consumed so far.
//
// A killed session leaves less: Claude Code has told only its input tokens by then, Codex nothing, and Gemini CLI
// nothing unless it still prints a result. pi and opencode have told all that they used so far.
type Usage struct{ journal.Usage }

// Limit says that the provider refuses requests until ResetAt.
type Limit struct{ ResetAt time.Time }

// Retry says that a request failed, and that the program may wait for any length of time before
// the next. The session ends with this Ending unless the agent is soon back at work.
type Retry struct {
	Ending journal.Ending
	Detail string
	// Enough ends the session at once.
	Enough bool
}

// End is the agent's result. Neither its Ending nor its Detail, from which the end of a limit
// is read, ever depends on what a model or a tool wrote.
type End struct {
	Ending journal.Ending
	Detail string
	// Message is the final answer, where the result repeats it.
	Message string
	// Provisional marks a result after which the program may rightly go on, as it does to compact its context.
	Provisional bool
}

func (Started) event()  {}
func (Text) event()     {}
func (ToolCall) event() {}
func (Working) event()  {}
func (Notice) event()   {}
func (Usage) event()    {}
func (Limit) event()    {}
func (Retry) event()    {}
func (End) event()      {}

// Unmarshal reports whether line is JSON. A field of an unexpected type does not cost the rest of its line.
func Unmarshal(line []byte, record any) bool {
	var mismatch *json.UnmarshalTypeError
	err := json.Unmarshal(line, record)
	return err == nil || errors.As(err, &mismatch)
}

// Arguments are those of a tool call that say what it acts on, under the names that the programs use.
type Arguments struct {
	Command     string `json:"command"`
	FilePath    string `json:"file_path"`
	CamelPath   string `json:"filePath"`
	Pattern     string `json:"pattern"`
	Path        string `json:"path"`
	URL         string `json:"url"`
	Query       string `json:"query"`
	Description string `json:"description"`
}

// Call returns the call of a tool with these arguments.
func (a Arguments) Call(tool string) ToolCall {
	return ToolCall{Tool: tool, Subject: cmp.Or(a.Command, a.FilePath, a.CamelPath, a.Pattern, a.Path, a.URL, a.Query, a.Description)}
}

// Add counts one more request, and returns the new total.
func (u *Usage) Add(more journal.Usage) Usage {
	u.Input += more.Input
	u.Output += more.Output
	u.CacheRead += more.CacheRead
	u.CacheWrite += more.CacheWrite
	if more.CostUSD != nil {
		u.CostUSD = new(*cmp.Or(u.CostUSD, new(0.0)) + *more.CostUSD)
	}
	return *u
}

// Less returns what a total holds beyond an earlier one.
func Less(total, earlier journal.Usage) journal.Usage {
	rest := journal.Usage{
		Input: max(0, total.Input-earlier.Input), Output: max(0, total.Output-earlier.Output),
		CacheRead: max(0, total.CacheRead-earlier.CacheRead), CacheWrite: max(0, total.CacheWrite-earlier.CacheWrite),
		CostUSD: total.CostUSD,
	}
	if total.CostUSD != nil && earlier.CostUSD != nil {
		rest.CostUSD = new(max(0, *total.CostUSD-*earlier.CostUSD))
	}
	return rest
}
