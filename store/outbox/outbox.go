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
		if event.Type == journal.TaskBlocked && event.Block != nil {
			mail.Block = event.Block
		}
	}
	return mail
}
