package session

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/pawl-run/pawl/session/internal/adapter"
	"github.com/pawl-run/pawl/shared/text"
)

const (
	maxSubject = 200
	// shownOfLongLine is how much of a line beyond maxLine is worth reading.
	shownOfLongLine = 2000
)

// Transcript writes a session's stdout.log for people to read, free of escapes, each line as
// soon as r gives it. Lines that the agent's adapter does not understand are kept as they are.
func Transcript(w io.Writer, agentName string, r io.Reader) error {
	decode := func([]byte) ([]adapter.Event, bool) { return nil, false }
	if builtIn := adapters[agentName]; builtIn != nil {
		decode = builtIn.NewDecoder()
	}
	lines := lineWriter{each: func(line []byte, omitted int64) error {
		if omitted > 0 {
			_, err := fmt.Fprintf(w, "%s [and %d more bytes]\n",
				text.Clean(string(line[:shownOfLongLine])), omitted+int64(len(line)-shownOfLongLine))
			return err
		}
		events, understood := decode(line)
		if !understood {
			_, err := fmt.Fprintln(w, text.Clean(string(line)))
			return err
		}
		for _, event := range events {
			if said := describe(event); said != "" {
				if _, err := fmt.Fprintln(w, text.Clean(said)); err != nil {
					return err
				}
			}
		}
		return nil
	}}
	if _, err := io.Copy(&lines, r); err != nil {
		return err
	}
	return lines.flush()
}

func describe(event adapter.Event) string {
	switch e := event.(type) {
	case adapter.Text:
		if e.Subagent {
			return "[subagent] " + strings.TrimSpace(e.Text)
		}
		return strings.TrimSpace(e.Text)
	case adapter.ToolCall:
		return "> " + text.Clip(text.Line(e.Tool+" "+e.Subject), maxSubject)
	case adapter.Notice:
		return "[" + e.Text + "]"
	case adapter.Limit:
		return "[usage limit until " + e.ResetAt.Format(time.RFC3339) + "]"
	case adapter.End:
		if e.Detail == "" {
			return fmt.Sprintf("[%s]", e.Ending)
		}
		return fmt.Sprintf("[%s: %s]", e.Ending, text.Line(e.Detail))
	}
	return ""
}
