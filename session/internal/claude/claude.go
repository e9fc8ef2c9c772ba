// Package claude adapts Claude Code, run as `claude -p` with a stream of JSON lines.
package claude

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/pawl-run/pawl/session/internal/adapter"
)

// defaults apply unless the user's environment sets them.
var defaults = []string{
	// Its own ten retries hide a lost login or an outage for three minutes.
	"CLAUDE_CODE_MAX_RETRIES=3",
	// A background command keeps it running for up to ten minutes after its result.
	"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS=1",
	"DISABLE_AUTOUPDATER=1",
}

// Adapter is the adapter.Adapter for Claude Code.
type Adapter struct{}

// Program implements adapter.Adapter.
func (Adapter) Program() adapter.Program {
	return adapter.Program{Name: "claude", Install: "npm install -g @anthropic-ai/claude-code"}
}

// Launch implements adapter.Adapter.
func (Adapter) Launch(o adapter.Options) (args, env []string) {
	args = []string{"-p", "--output-format", "stream-json", "--verbose", "--dangerously-skip-permissions", "--strict-mcp-config"}
	if o.Model != "" {
		args = append(args, "--model", o.Model)
	}
	// Some releases refuse to start inside another Claude Code session, which they know by this variable.
	env = slices.DeleteFunc(o.Env, func(variable string) bool { return strings.HasPrefix(variable, "CLAUDECODE=") })
	if o.Effort != "" {
		env = append(env, "CLAUDE_CODE_EFFORT_LEVEL="+o.Effort)
	}
	return append(args, o.Args...), slices.Concat(defaults, env)
}

// Refusal implements adapter.Adapter.
func (Adapter) Refusal(env []string) error {
	if os.Geteuid() == 0 && !slices.Contains(env, "IS_SANDBOX=1") {
		return errors.New("as root, Claude Code refuses to run without permission prompts; " +
			"run pawl as another user, or set IS_SANDBOX=1 yourself if this is a throwaway container")
	}
	return nil
}

// NewDecoder implements adapter.Adapter.
func (Adapter) NewDecoder() adapter.Decoder { return new(decoder).decode }
