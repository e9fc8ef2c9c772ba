//go:build integration && linux

package agents

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/cmd/pawl/agents/modelserver"
	"github.com/pawl-run/pawl/session"
	"github.com/pawl-run/pawl/store/journal"
)

func TestIntegrationATaskLands(t *testing.T) {
	forEachProgram(t, func(t *testing.T, p program) {
		const note, words = "it's $HOME and ${HOME} and {env:HOME}", "Done, with no rate limit: 429 resets in 2 hours."
		turns := []modelserver.Turn{
			p.write("hello.txt"), p.shell(`echo {} >"$PAWL_REPORT" && touch "$PAWL_OUTBOX" && echo posted-$((6*7))`), {Tool: p.lookUp}, {Text: words},
		}
		s := newSite(t, p, turns...)
		self, err := os.Executable()
		require.NoError(t, err)
		settings := fmt.Sprintf("[mcp.notes]\ncommand = [%q]\nenv = { %s = 'mcp', NOTE = %q }\n[mcp.far]\nurl = %q\n", self, stageVariable, note, startMCP(t))
		if p.effortSent != "" {
			settings = "effort = 'low'\n" + settings
		}
		s.configure(settings)

		_, progress := s.exits(0, "pawl", "run")
		assert.NotContains(t, progress, "{env:HOME}")
		landed, _ := s.exits(0, "git", "show", "pawl/greet:hello.txt")
		assert.Equal(t, "hello\n", landed)
		for _, want := range []string{"Say hello", p.modelSent, p.effortSent, "posted-42", note, "look_afar"} {
			s.assertSent(want)
		}
		for name, content := range p.home {
			now, err := os.ReadFile(filepath.Join(s.home, name))
			require.NoError(t, err)
			assert.Equal(t, strings.ReplaceAll(content, "SERVER", s.server.URL), string(now))
		}

		got := s.onlyAttempt()
		s.record("finished", got)
		assert.Equal(t, journal.Finished, got.Session.Ending, got.Session.Detail)
		assert.Equal(t, words, got.Session.LastWords)
		require.NotNil(t, got.Session.Usage)
		_, costed := session.Agent{Name: p.name}.Reports()
		assert.Equal(t, costed, got.Session.Usage.CostUSD != nil)
		n := int64(len(turns))
		assert.Equal(t, journal.Usage{
			Input: n * modelserver.InputTokens, Output: n * modelserver.OutputTokens, CacheRead: n * modelserver.CachedTokens, CostUSD: got.Session.Usage.CostUSD,
		}, *got.Session.Usage)
	})
}

func TestIntegrationALostLoginStopsTheRun(t *testing.T) {
	forEachProgram(t, func(t *testing.T, p program) {
		s := newSite(t, p, modelserver.Turn{Status: http.StatusUnauthorized, Text: "invalid api key"})
		s.exits(2, "pawl", "run")
		assert.Equal(t, "todo", s.status())
		got := s.onlyAttempt()
		s.record("login", got)
		assert.Equal(t, journal.Login, got.Session.Ending, got.Session.Detail)
	})
}

func TestIntegrationARateLimitPausesTheAgent(t *testing.T) {
	forEachProgram(t, func(t *testing.T, p program) {
		s := newSite(t, p, modelserver.Turn{Status: http.StatusTooManyRequests, RetryAfter: "1"})
		s.exits(4, "pawl", "run", "--max-wait", "0s")
		assert.Equal(t, "todo", s.status())
		got := s.onlyAttempt()
		s.record("rate-limited", got)
		assert.Equal(t, journal.RateLimited, got.Session.Ending, got.Session.Detail)
		assert.LessOrEqual(t, len(s.server.Requests()), 6)
	})
}

func (s *site) session(agent session.Agent) session.Result {
	agent.Name, agent.Model = s.name, s.model
	result, err := session.Run(s.t.Context(), session.Spec{
		Agent: agent, Dir: s.repo, Env: s.environment, Prompt: "Look around.", LogDir: s.root + "/logs", Timeout: 5 * time.Minute,
	})
	require.NoError(s.t, err)
	return result
}

func TestIntegrationReadOnlyWritesNothing(t *testing.T) {
	forEachProgram(t, func(t *testing.T, p program) {
		s := newSite(t, p, p.write("hello.txt"), p.shell("echo changed >README"), p.read("README"), modelserver.Turn{Text: "Looked."})
		got := s.session(session.Agent{ReadOnly: true})
		assert.Equal(t, journal.Finished, got.Ending, got.Detail)
		assert.Equal(t, "Looked.", got.LastMessage)
		assert.NotEmpty(t, got.SessionID)
		s.assertSent("A greeting is missing.")
		changes, _ := s.exits(0, "git", "status", "--porcelain")
		assert.Empty(t, changes)
	})
}

// Claude Code keeps to its own limit, and pi stands for the programs that pawl counts for.
func TestIntegrationTheTurnLimitEndsALoop(t *testing.T) {
	t.Parallel()
	for _, p := range []program{programNamed("claude"), programNamed("pi")} {
		got := newSite(t, p, p.shell("true")).session(session.Agent{MaxTurns: 2})
		assert.Equal(t, journal.OutOfTurns, got.Ending, got.Detail)
		require.NotNil(t, got.Usage)
		assert.Positive(t, got.Usage.Input)
	}
}

func TestIntegrationClaudeCodesRefusalOfRootIsExplained(t *testing.T) {
	t.Parallel()
	s := newSite(t, programNamed("claude"), modelserver.Turn{Text: "Done."})
	_, refusal := s.exits(1, "unshare", "--map-root-user", "claude", "-p", "--dangerously-skip-permissions", "Hello")
	assert.Contains(t, refusal, "root")
	_, explanation := s.exits(2, "unshare", "--map-root-user", "pawl", "run")
	assert.Contains(t, explanation, "as root, Claude Code refuses")
	assert.Empty(t, s.server.Requests())
}
