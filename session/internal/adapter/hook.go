package adapter

import (
	"strings"
	"unicode"
)

// Hooked is an Adapter whose program can be given Options.Hooks.
type Hooked interface {
	// TakesHooks is false where the user's own words on the command line would keep them from running.
	TakesHooks(words []string) bool
}

// Hook is a shell command that a program runs at an event.
type Hook struct{ Event, Command string }

// HookSeconds is how long a program waits for a hook before it goes on without it.
const HookSeconds = 20

// Label is the event's name in snake case.
func (h Hook) Label() string {
	var label strings.Builder
	for i, r := range h.Event {
		if i > 0 && unicode.IsUpper(r) {
			label.WriteByte('_')
		}
		label.WriteRune(unicode.ToLower(r))
	}
	return label.String()
}

// Entry is the hook as an item of its event's list, in the JSON that Claude Code and Codex share.
func (h Hook) Entry() string {
	return `{"hooks":[{"type":"command","command":` + JSON(h.Command) + `,"timeout":` + JSON(HookSeconds) + `}]}`
}
