package codex

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/pawl-run/pawl/session/internal/adapter"
)

// TakesHooks implements adapter.Hooked. The user's own `-c hooks.…` would replace pawl's, or pawl's theirs.
func (Adapter) TakesHooks(words []string) bool {
	return !slices.ContainsFunc(words, func(word string) bool {
		for _, option := range []string{"--config=", "--disable=", "-c", "features."} {
			word = strings.TrimPrefix(word, option)
		}
		return strings.HasPrefix(word, "hooks")
	})
}

// addHooks marks these hooks, and no others, as trusted for one run. Codex skips a hook unless it has been told the
// hash of its definition, and --dangerously-bypass-hook-trust would also run those that the user has not reviewed.
func addHooks(l *adapter.Launch, hooks []adapter.Hook) {
	var trusted []string
	for _, hook := range hooks {
		command := literal(hook.Command)
		l.Flag("-c", fmt.Sprintf(`hooks.%s=[{hooks=[{type="command",command=%s,timeout=%d}]}]`, hook.Event, command, adapter.HookSeconds))
		// This is the form that Codex hashes: defaults filled in, keys sorted, no spaces.
		sum := sha256.Sum256(fmt.Appendf(nil, `{"event_name":%q,"hooks":[{"async":false,"command":%s,"timeout":%d,"type":"command"}]}`,
			hook.Label(), command, adapter.HookSeconds))
		trusted = append(trusted, fmt.Sprintf(`"/<session-flags>/config.toml:%s:0:0"={trusted_hash="sha256:%x"}`, hook.Label(), sum))
	}
	if len(trusted) > 0 {
		l.Flag("-c", "hooks.state={"+strings.Join(trusted, ",")+"}")
	}
}

// literal is a JSON string in which, as in Codex's own, & < and > are not escaped.
func literal(s string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(s)
	return strings.TrimSpace(out.String())
}
