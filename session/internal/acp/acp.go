// Package acp adapts any program that speaks the Agent Client Protocol on its standard input and output.
//
// A Client holds the conversation. It copies the agent's messages to the session's log and adds notes of its own, so that
// the decoder tells from the log alone how a session went, as those of the other adapters do.
//
// An agent that words its provider's error as an ordinary message seems to have finished, and so uses up an attempt.
// Tokens come only at the end of a turn, so a killed session may have none.
package acp

import (
	"errors"

	"github.com/pawl-run/pawl/session/internal/adapter"
)

// Adapter is the adapter.Adapter for an agent whose command is the user's own.
type Adapter struct {
	// Known describes the program where pawl has another adapter for it, and is otherwise zero.
	Known adapter.Program
}

// Program implements adapter.Adapter. Whether an agent reports its cost shows only in its first session.
func (a Adapter) Program() adapter.Program {
	program := a.Known
	program.ReportsCost, program.LimitsItself = true, false
	program.Forks, program.Resume, program.Inherited = false, nil, nil
	return program
}

// Launch implements adapter.Adapter. The other options are a Client's to pass on.
func (Adapter) Launch(o adapter.Options) (l adapter.Launch, err error) {
	if len(o.Extensions) > 0 {
		err = errors.New("the Agent Client Protocol has no extensions; name them in its args, as the program takes them")
	}
	return adapter.Launch{Args: o.Args, Env: o.Env}, err
}

// NewDecoder implements adapter.Adapter.
func (Adapter) NewDecoder() adapter.Decoder { return new(decoder).decode }
