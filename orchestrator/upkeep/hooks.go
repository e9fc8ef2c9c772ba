package upkeep

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pawl-run/pawl/orchestrator/interactive"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/session/hooks"
	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/shared/proc"
	"github.com/pawl-run/pawl/store/outbox"
)

// hooks checks those that are installed. A run needs none.
func (d *Diagnosis) hooks(p *project.Project) {
	for _, in := range interactive.Status(p) {
		var err error
		if in.Problem != "" {
			err = errors.New(in.Problem)
		}
		if in.Installed {
			d.add("hooks in "+in.File, "up to date", err)
		}
	}
}

const hookedPlan = `title = "Try the hooks"
paths = ["src"]
rule = [{ id = "R1", when = { tool = "Edit", path = "src/**" }, text = "Mind the gap." }]
task = [{ id = "T1", title = "Edit", check = "test -d src" }]
`

// hookTrials are the calls of one session, in order. An empty want is silence.
var hookTrials = []struct{ name, event, payload, want string }{
	{"the brief at the start", "SessionStart", `"source":"startup"`, "Try the hooks"},
	{"a rule at its step", "PreToolUse", `"tool_name":"Edit","tool_input":{"file_path":"src/a"}`, "Mind the gap."},
	{"a rule only once", "PreToolUse", `"tool_name":"Edit","tool_input":{"file_path":"src/a"}`, ""},
	{"the subagent note", "SubagentStart", `"agent_id":"a1"`, "never close a task"},
	{"the never-delete guard", "PreToolUse", `"tool_name":"Bash","tool_input":{"command":"cd src && rm a"}`, `"deny"`},
	{"the compaction journal", "SessionStart", `"source":"compact"`, "Files edited: src/a"},
	{"a rule after compaction, at a patch", "PreToolUse", `"tool_name":"apply_patch","tool_input":{"command":"*** Update File: src/b"}`, "Mind the gap."},
	{"the reminder at stop", "Stop", `"stop_hook_active":false`, "pawl log"},
	{"the reminder only once", "Stop", `"stop_hook_active":false`, ""},
	{"bad input blocks nothing", "PreToolUse", `not JSON`, ""},
}

// SelftestHooks calls this binary as an agent would, in a scratch repository.
func SelftestHooks(ctx context.Context) (Diagnosis, error) {
	d := Diagnosis{Healthy: true}
	self, selfErr := os.Executable()
	dir, err := os.MkdirTemp("", "pawl-hooks-")
	if err := errors.Join(selfErr, err); err != nil {
		return d, err
	}
	defer os.RemoveAll(dir)
	env := append(git.WithoutLocation(os.Environ()), outbox.Variable+"=", "CLAUDE_PROJECT_DIR=")
	run := func(stdin string, argv ...string) (string, error) {
		out, err := proc.Capture(ctx, proc.Command{Argv: argv, Dir: dir, Env: env, Stdin: strings.NewReader(stdin)})
		return string(out), err
	}
	_, err = git.Init(ctx, dir)
	if err := errors.Join(err, os.WriteFile(filepath.Join(dir, "plan.toml"), []byte(hookedPlan), 0o600)); err != nil {
		return d, err
	}
	if _, err := run("", self, "activate"); err != nil {
		return d, fmt.Errorf("activate a scratch plan: %w", err)
	}
	commands := hooks.Options{NeverDelete: true}.Commands(self)
	for _, trial := range hookTrials {
		hook := commands[slices.IndexFunc(commands, func(hook hooks.Hook) bool { return hook.Event == trial.event })]
		got, err := run(`{"session_id":"selftest",`+trial.payload+`}`, "sh", "-c", hook.Command)
		if err == nil && (!strings.Contains(got, trial.want) || json.Valid([]byte(got)) != (trial.want != "")) {
			err = fmt.Errorf("expected %q, and got %q", trial.want, got)
		}
		d.add(trial.name, "as expected", err)
	}
	return d, nil
}
