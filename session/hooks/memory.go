package hooks

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/pawl-run/pawl/shared/logfile"
	"github.com/pawl-run/pawl/shared/text"
)

// memory is what the calls of one session leave for each other.
type memory struct {
	// Met counts the calls that met each rule, by agent, since that agent's last compaction.
	Met map[string]map[string]int
	// The newest of each, last.
	Edited, Commands, Images []string
	// Unlogged are the edits under each plan's paths.
	Unlogged map[string]unlogged
	// Told counts the messages that were delivered.
	Told     int
	Reminded bool
}

type unlogged struct {
	Files []string
	// Offset is how long the plan's journal was at the newest edit.
	Offset int64
}

const (
	maxRemembered = 100
	maxMemory     = 4 << 20
)

// remember lets use change the memory in a file, which calls made side by side take in turn.
// A memory that is damaged counts as empty. The file is opened through folder because a
// sandboxed agent may write there, and must not lead a hook out of it with a link.
func remember(folder, name string, use func(*memory)) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return err
	}
	defer root.Close()
	file, err := root.OpenFile(name, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	before, err := io.ReadAll(io.LimitReader(file, maxMemory))
	if err != nil {
		return err
	}
	var m memory
	if json.Unmarshal(before, &m) != nil {
		m = memory{}
	}
	use(&m)
	after, err := json.Marshal(m)
	if err != nil || bytes.Equal(before, after) {
		return err
	}
	_, err = file.WriteAt(after, 0)
	return errors.Join(err, file.Truncate(int64(len(after))))
}

func (c *call) speaker() string { return c.Session + " " + c.Agent }

// count returns how often the agent met a rule before.
func (m *memory) count(c *call, rule string) int {
	if m.Met == nil {
		m.Met = map[string]map[string]int{}
	}
	if m.Met[c.speaker()] == nil {
		m.Met[c.speaker()] = map[string]int{}
	}
	m.Met[c.speaker()][rule]++
	return m.Met[c.speaker()][rule] - 1
}

// forgetRules is for an agent whose context has lost them.
func (m *memory) forgetRules(c *call) { delete(m.Met, c.speaker()) }

func (m *memory) noteStep(c *call, files []string) {
	switch {
	case c.edits():
		m.Edited = newest(m.Edited, files...)
	case c.Tool == "Bash" && c.command() != "":
		m.Commands = newest(m.Commands, text.Clip(text.Line(logfile.Mask(os.Environ(), text.Clip(c.command(), 2000))), 160))
	case c.Tool == "Read" && slices.Contains([]string{".png", ".jpg", ".jpeg", ".gif", ".webp"}, strings.ToLower(filepath.Ext(c.Input.File))):
		m.Images = newest(m.Images, c.Input.File)
	}
}

func (m *memory) noteUnlogged(planID string, files []string, offset int64) {
	if m.Unlogged == nil {
		m.Unlogged = map[string]unlogged{}
	}
	m.Unlogged[planID] = unlogged{Files: newest(m.Unlogged[planID].Files, files...), Offset: offset}
}

// newest moves items to the end of a list, and bounds it.
func newest(list []string, items ...string) []string {
	for _, item := range items {
		list = append(slices.DeleteFunc(list, func(old string) bool { return old == item }), item)
	}
	return list[max(0, len(list)-maxRemembered):]
}

// journal tells a session what a compaction drops: the steps that it has already taken.
func (m *memory) journal() string {
	var lines []string
	add := func(heading string, items []string, most, size int) {
		if items = slices.Clone(items); len(items) > 0 {
			slices.Reverse(items)
			lines = append(lines, heading+": "+text.Clip(text.Line(text.List(items, most)), size))
		}
	}
	commands := make([]string, len(m.Commands))
	for i, command := range m.Commands {
		commands[i] = "`" + command + "`"
	}
	add("Files edited", m.Edited, 30, 900)
	add("Commands run", commands, 15, 1200)
	add("Images read", m.Images, 8, 300)
	if len(lines) == 0 {
		return ""
	}
	return "What this session did before its context was compacted, the newest first:\n" + strings.Join(lines, "\n")
}
