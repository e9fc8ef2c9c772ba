// Package adapter is the contract between sessions and the agent programs that pawl understands.
package adapter

import (
	"time"

	"github.com/pawl-run/pawl/store/journal"
)

// Adapter knows one agent program. It starts nothing itself.
type Adapter interface {
	Program() Program
	// Launch returns how to run the program unattended, with the prompt on stdin.
	// Options.Env is the caller's own copy, which it may change.
	Launch(Options) (args, env []string)
	// Refusal explains why the program would refuse to run in env, or is nil.
	Refusal(env []string) error
	// NewDecoder returns a decoder for the stdout of one process.
	NewDecoder() Decoder
}

// Program names an executable, and the command that installs it.
type Program struct{ Name, Install string }

// Options are what a session asks of its agent. Empty ones leave the program's defaults.
type Options struct {
	Model, Effort string
	// Args are the user's extra arguments.
	Args []string
	Env  []string
}

// Decoder turns lines of output, given in order, into events. It must not keep line.
// A line may be understood and still come to no event.
type Decoder func(line []byte) (events []Event, understood bool)

// Event is one of the types below.
type Event interface{ event() }

// Text is a message from the agent.
type Text struct {
	Text string
	// Subagent marks the words of an agent that the session's own has started.
	Subagent bool
}

// ToolCall is a tool that the agent uses. Subject is what on, such as a command or a path.
type ToolCall struct{ Tool, Subject string }

// Notice is something for a reader of the transcript, on which nothing depends.
type Notice struct{ Text string }

// Usage is all that the session has consumed so far.
type Usage struct{ journal.Usage }

// Limit says that the provider refuses requests until ResetAt.
type Limit struct{ ResetAt time.Time }

// End is the agent's final result. Its Ending never depends on what a model wrote.
type End struct {
	Ending journal.Ending
	Detail string
	// Message is the final answer, where the result repeats it.
	Message string
}

func (Text) event()     {}
func (ToolCall) event() {}
func (Notice) event()   {}
func (Usage) event()    {}
func (Limit) event()    {}
func (End) event()      {}
