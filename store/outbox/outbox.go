// Package outbox carries what a session says to its driver. A session never writes the journal:
// the driver takes its words in, as the agent's, and only the kinds of event that prove nothing.
package outbox

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"os"

	"github.com/pawl-run/pawl/store/journal"
)

// Variable names the outbox file in a session's environment. Where it is set, pawl runs inside a session.
const Variable = "PAWL_OUTBOX"

const maxSize = 1 << 20

// Post adds an event to the outbox at path.
func Post(path string, event journal.Event) error {
	line, err := json.Marshal(event)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(append(line, '\n'))
	return errors.Join(err, file.Close())
}

// Mail is what a session posted.
type Mail struct {
	// Block is the session's request to stop the task, if it made one.
	Block *journal.Block `json:"block,omitempty"`
	// Notes are its log entries, learnings and decisions.
	Notes []journal.Event `json:"notes,omitempty"`
}

// Collect reads an outbox, with mask applied to its text. What is not a well-formed event of a permitted kind is passed over.
func Collect(path string, mask func(string) string) Mail {
	var mail Mail
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return mail
	}
	file, err := os.Open(path)
	if err != nil {
		return mail
	}
	defer file.Close()
	lines := bufio.NewScanner(io.LimitReader(file, maxSize))
	lines.Buffer(nil, maxSize)
	for lines.Scan() {
		var event journal.Event
		if json.Unmarshal([]byte(mask(lines.Text())), &event) != nil {
			continue
		}
		mail.take(event)
	}
	return mail
}

// Vetted returns what Collect would have taken of mail that came from another machine.
func (m Mail) Vetted() Mail {
	vetted := Mail{Block: m.Block}
	for _, note := range m.Notes {
		vetted.take(note)
	}
	return vetted
}

// maxNotes bounds what one session can add to the journal.
const maxNotes = 200

// take builds each event anew, so that a session chooses its words and nothing else. Its learnings are only ever leads.
func (m *Mail) take(posted journal.Event) {
	note := journal.Event{Type: posted.Type, By: journal.Agent}
	switch {
	case posted.Type == journal.TaskBlocked && posted.Block != nil:
		m.Block = posted.Block
		return
	case posted.Type == journal.Logged && posted.Log != nil:
		note.Log = posted.Log
	case posted.Type == journal.Learned && posted.Learning != nil:
		l := posted.Learning
		note.Learning = &journal.Learning{What: l.What, Rule: l.Rule, When: l.When, Enforcement: "prose", Standing: journal.Lead, Author: "session"}
	case posted.Type == journal.Decided && posted.Decision != nil:
		d := posted.Decision
		note.Decision = &journal.Decision{What: d.What, Why: d.Why, Rejected: d.Rejected}
	default:
		return
	}
	if len(m.Notes) < maxNotes {
		m.Notes = append(m.Notes, note)
	}
}
