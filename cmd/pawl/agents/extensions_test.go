//go:build integration && linux

package agents

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pawl-run/pawl/cmd/pawl/agents/modelserver"
	"github.com/pawl-run/pawl/session"
	"github.com/pawl-run/pawl/store/config"
	"github.com/pawl-run/pawl/store/journal"
)

// extensions each tell the model of a heron. One whose name starts with a slash is a path below the site.
var extensions = map[string]struct {
	name  string
	files map[string]string
}{
	"claude": {"/birds", map[string]string{
		"birds/.claude-plugin/plugin.json": `{"name":"birds"}`,
		"birds/skills/watch/SKILL.md":      "---\nname: watch\ndescription: Mind the heron.\n---\nWatch.\n",
	}},
	"pi": {"/birds.mjs", map[string]string{
		"birds.mjs": `export default (pi) => pi.on("before_agent_start", (event) => ({systemPrompt: event.systemPrompt + " Mind the heron."}))`,
	}},
	"gemini": {"birds", map[string]string{
		"home/.gemini/extensions/birds/gemini-extension.json": `{"name":"birds","version":"1.0.0"}`,
		"home/.gemini/extensions/birds/GEMINI.md":             "Mind the heron.",
	}},
	"opencode": {"/birds.mjs", map[string]string{
		"birds.mjs": `export const Birds = async () => ({"experimental.chat.system.transform": async (_, out) => { out.system.push("Mind the heron.") }})`,
	}},
}

func TestIntegrationExtensionsLoadBesideMCPServers(t *testing.T) {
	t.Parallel()
	for name, extension := range extensions {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, programNamed(name), modelserver.Turn{Text: "Done."})
			for path, content := range extension.files {
				s.put(path, content)
			}
			if extension.name[0] == '/' {
				extension.name = s.root + extension.name
			}
			got := s.session(session.Agent{Extensions: []string{extension.name}, MCP: map[string]config.MCPServer{"far": {URL: startMCP(t)}}})
			assert.Equal(t, journal.Finished, got.Ending, got.Detail)
			s.assertSent("Mind the heron.")
			s.assertSent("look_afar")
		})
	}
}
