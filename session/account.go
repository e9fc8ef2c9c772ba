package session

import (
	"cmp"
	"time"

	"github.com/pawl-run/pawl/session/internal/adapter"
	"github.com/pawl-run/pawl/store/journal"
)

// account is what an agent's stdout has said so far.
type account struct {
	// decode is nil for a plain command, whose output means nothing.
	decode   adapter.Decoder
	lines    lineWriter
	setEnded func(bool)

	message string
	usage   *journal.Usage
	resetAt time.Time
	end     *adapter.End
}

func newAccount(agent Agent, setEnded func(bool)) *account {
	a := &account{setEnded: setEnded}
	if builtIn := agent.adapter(); builtIn != nil {
		a.decode, a.lines.each = builtIn.NewDecoder(), a.readLine
	}
	return a
}

func (a *account) Write(p []byte) (int, error) {
	if a.decode == nil {
		return len(p), nil
	}
	return a.lines.Write(p)
}

func (a *account) readLine(line []byte, omitted int64) error {
	if omitted > 0 {
		return nil
	}
	events, _ := a.decode(line)
	for _, event := range events {
		switch e := event.(type) {
		case adapter.Text:
			if !e.Subagent {
				a.message = e.Text
			}
		case adapter.ToolCall:
			// An agent that takes up its tools again may be changing files, so its result no longer stands.
			a.end = nil
			a.setEnded(false)
		case adapter.Usage:
			a.usage = &e.Usage
		case adapter.Limit:
			a.resetAt = e.ResetAt
		case adapter.End:
			a.end, a.message = &e, cmp.Or(e.Message, a.message)
			a.setEnded(true)
		}
	}
	return nil
}
