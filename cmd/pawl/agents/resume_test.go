//go:build integration && linux

package agents

import (
	"encoding/json"
	"flag"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/cmd/pawl/agents/modelserver"
)

var slow = flag.Bool("slow", false, "also run the tests that take too long for CI")

// headless puts words before and after the last arguments of a printed command, which make it one turn without a terminal.
var headless = map[string]struct{ at, before, after string }{
	"claude":   {"--resume", "-p --dangerously-skip-permissions", "Finish."},
	"codex":    {"--cd", "exec --sandbox workspace-write", "Finish."},
	"pi":       {"--fork", "-p", "Finish."},
	"gemini":   {"--session-file", "--skip-trust --approval-mode yolo", "-p Finish."},
	"opencode": {"--session", "run --auto", "Finish."},
}

// The commands of Claude Code, Codex and pi were also tried once on a terminal. Those of Gemini CLI and opencode were not.
func TestIntegrationAPersonResumesTheConversationInTheirWorktree(t *testing.T) {
	forEachProgram(t, func(t *testing.T, p program) {
		if p.name == "opencode" && !*slow {
			t.Skip("it starts opencode four times; pass -slow")
		}
		s := newSite(t, p, modelserver.Turn{Text: "The parrot is green."}, p.shell("echo hello >hello.txt"), done)
		s.exits(1, "pawl", "run")
		var start struct{ Worktree, Resume string }
		out, _ := s.exits(0, "pawl", "task", "start", "T", "--worktree", "--json")
		require.NoError(t, json.Unmarshal([]byte(out), &start))

		words := headless[p.name]
		command := strings.Replace(start.Resume, " "+words.at+" ", " "+words.before+" --model "+p.model+" "+words.at+" ", 1)
		s.exits(0, "sh", "-c", command+" "+words.after)
		s.assertSent("The parrot is green.")
		s.exits(0, "sh", "-c", `cd "$0" && pawl log --task T --what greeted && pawl task done T`, start.Worktree)
		assert.Equal(t, "done", s.status())
	})
}
