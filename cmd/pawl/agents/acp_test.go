//go:build integration && linux

package agents

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/cmd/pawl/agents/modelserver"
	"github.com/pawl-run/pawl/store/journal"
)

// acpCommands start the programs that speak the Agent Client Protocol themselves, as docs/agents.md gives them.
//
// Gemini CLI 0.72.0 then reports no cost, and repeats a rate-limited request for almost four minutes before pawl hears
// of it. opencode 1.19.5 reports its whole cost, but only the tokens of a prompt's last request.
var acpCommands = map[string]string{
	"gemini":   `["gemini", "--acp", "--skip-trust"]`,
	"opencode": `["opencode", "acp"]`,
}

func forEachACPProgram(t *testing.T, test func(*testing.T, program)) {
	t.Parallel()
	for name := range acpCommands {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, programNamed(name))
		})
	}
}

// newACPSite has the program as the agent "any", set to ask before it edits or runs a command. More continues its profile.
func newACPSite(t *testing.T, p program, more string, turns ...modelserver.Turn) *site {
	s := newSite(t, p, turns...)
	// opencode would spend a turn of the script on a title.
	adjust := strings.NewReplacer("SERVER", s.server.URL, `"allow"`, `"ask"`, `"agent":{`, `"agent":{"title":{"disable":true},`)
	for name, content := range p.home {
		s.put("home/"+name, adjust.Replace(content))
	}
	s.name = "any"
	s.configure(more + "[agents.any]\nprotocol = 'acp'\ncommand = " + acpCommands[p.name] + "\n")
	return s
}

func TestIntegrationATaskLandsByACPInTheSandbox(t *testing.T) {
	forEachACPProgram(t, func(t *testing.T, p program) {
		self, err := os.Executable()
		require.NoError(t, err)
		settings := fmt.Sprintf("[mcp.notes]\ncommand = [%q]\nenv = { %s = 'mcp', NOTE = 'from-the-notes' }\n[mcp.far]\nurl = %q\n", self, stageVariable, startMCP(t))
		if p.effortSent != "" {
			settings = "effort = 'low'\n" + settings
		}
		s := newACPSite(t, p, settings, p.write(".pawl/note"), p.write("hello.txt"), p.shell(strayWrites), modelserver.Turn{Tool: p.lookUp}, done)

		s.exits(0, "pawl", "run", "--sandbox")
		landed, _ := s.exits(0, "git", "show", "pawl/greet:hello.txt")
		assert.Equal(t, "hello\n", landed)
		for _, want := range []string{"Say hello", p.modelSent, p.effortSent, "refused-3", "from-the-notes", "look_afar"} {
			s.assertSent(want)
		}
		got := s.onlyAttempt().Session
		assert.Equal(t, journal.Finished, got.Ending, got.Detail)
		assert.Equal(t, done.Text, got.LastWords)
		log, _ := s.exits(0, "pawl", "logs", "T")
		assert.Contains(t, log, ".pawl/note is protected")
		assert.Regexp(t, `(?m)^> .*hello\.txt`, log)
		assert.NotContains(t, log, "jsonrpc")
		require.NotNil(t, got.Usage)
		assert.Equal(t, p.name == "opencode", got.Usage.CostUSD != nil)
		// opencode gives the tokens of only the last request of each prompt, and it had a second prompt after the refusal.
		n := map[string]int64{"gemini": 5, "opencode": 2}[p.name]
		assert.Equal(t, journal.Usage{
			Input: n * modelserver.InputTokens, Output: n * modelserver.OutputTokens, CacheRead: n * modelserver.CachedTokens, CostUSD: got.Usage.CostUSD,
		}, *got.Usage)
	})
}

func TestIntegrationAReadOnlyRoleOnlyReadsByACP(t *testing.T) {
	forEachACPProgram(t, func(t *testing.T, p program) {
		s := newACPSite(t, p, "", p.write("hello.txt"), p.shell("touch ~/ran"), p.read("README"), modelserver.Turn{Text: "Looked."})
		answer, _ := s.exits(0, "pawl", "ask", "explorer", "What is here?")
		assert.Contains(t, answer, "Looked.")
		s.assertSent("A greeting is missing.")
		assert.NoFileExists(t, s.home+"/ran")
		written, _ := s.exits(0, "find", s.root, "-name", "hello.txt")
		assert.Empty(t, written)
	})
}

func TestIntegrationALostLoginStopsTheRunByACP(t *testing.T) {
	forEachACPProgram(t, func(t *testing.T, p program) {
		s := newACPSite(t, p, "", modelserver.Turn{Status: http.StatusUnauthorized, Text: "invalid api key"})
		s.exits(2, "pawl", "run", "--max-wait", "0s")
		assert.Equal(t, "todo", s.status())
		got := s.onlyAttempt().Session
		assert.Equal(t, journal.Login, got.Ending, got.Detail)
	})
}
