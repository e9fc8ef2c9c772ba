package hooks

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pawl-run/pawl/shared/paths"
)

// maxPayload leaves room for the content of any file that a model could write.
const maxPayload = 64 << 20

// call is an agent's payload.
type call struct {
	Event   string `json:"hook_event_name"`
	Session string `json:"session_id"`
	// Agent is empty for the main agent. Subagents share its session id.
	Agent string `json:"agent_id"`
	Cwd   string `json:"cwd"`
	// Source says why a session starts.
	Source string `json:"source"`
	Tool   string `json:"tool_name"`
	Input  struct {
		File     string `json:"file_path"`
		Notebook string `json:"notebook_path"`
		Command  string `json:"command"`
		Prompt   string `json:"prompt"`
		Message  string `json:"message"`
		Script   string `json:"script"`
	} `json:"tool_input"`
	// SentBack says that a stop hook has already made the model go on in this turn.
	SentBack    bool   `json:"stop_hook_active"`
	LastMessage string `json:"last_assistant_message"`
}

func readCall(stdin io.Reader) (*call, error) {
	var c call
	err := json.NewDecoder(io.LimitReader(stdin, maxPayload)).Decode(&c)
	// Any tool may have an argument of one of these names and of another type.
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); err != nil && (!ok || !strings.HasPrefix(mismatch.Field, "tool_input")) {
		return nil, fmt.Errorf("stdin is not a hook's payload: %w", err)
	}
	c.Cwd, err = filepath.Abs(c.Cwd)
	return &c, err
}

const patchTool = "apply_patch"

// aliases let a rule that is written with Claude Code's tool names hold for their like.
var aliases = map[string][]string{patchTool: {"Edit", "Write"}, "MultiEdit": {"Edit"}, "Task": {"Agent"}, "spawn_agent": {"Agent"}}

func (c *call) toolNames() []string { return append([]string{c.Tool}, aliases[c.Tool]...) }

func (c *call) edits() bool {
	return slices.Contains([]string{"Edit", "Write", "MultiEdit", "NotebookEdit", patchTool}, c.Tool)
}

func (c *call) command() string {
	if c.Tool == patchTool {
		return ""
	}
	return c.Input.Command
}

func (c *call) prompt() string { return cmp.Or(c.Input.Prompt, c.Input.Message, c.Input.Script) }

// patched lists the files that a patch of Codex names under any of the headings.
func (c *call) patched(headings ...string) (files []string) {
	if c.Tool != patchTool {
		return nil
	}
	for line := range strings.Lines(c.Input.Command) {
		heading, file, _ := strings.Cut(line, ": ")
		if heading, marked := strings.CutPrefix(heading, "*** "); marked && slices.Contains(headings, heading) {
			files = append(files, strings.TrimSpace(file))
		}
	}
	return files
}

// paths are the files that the tool works on, absolute and with their links resolved.
func (c *call) paths() []string {
	named := c.patched("Add File", "Update File", "Delete File", "Move to")
	if file := cmp.Or(c.Input.File, c.Input.Notebook); file != "" {
		named = append(named, file)
	}
	for i, path := range named {
		if rest, inHome := strings.CutPrefix(path, "~/"); inHome && c.Tool != patchTool {
			path = filepath.Join(os.Getenv("HOME"), rest)
		} else if !filepath.IsAbs(path) {
			path = filepath.Join(c.Cwd, path)
		}
		named[i] = paths.Real(path)
	}
	return named
}

// filesIn are those of the tool's paths that lie in root, relative to it.
func (c *call) filesIn(root string) (files []string) {
	for _, path := range c.paths() {
		if file, inside := within(root, path); inside {
			files = append(files, file)
		}
	}
	return files
}

func within(folder, path string) (name string, inside bool) {
	name, err := filepath.Rel(folder, path)
	return name, err == nil && filepath.IsLocal(name)
}
