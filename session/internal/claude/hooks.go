package claude

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/pawl-run/pawl/session/internal/adapter"
)

// TakesHooks implements adapter.Hooked.
func (Adapter) TakesHooks(words []string) bool { return !slices.Contains(words, "--bare") }

// addHooks adds to the hooks of the user and of the repository. Only the last --settings counts, so where the
// user gives one, or has a wrapper that might, the same file goes in as a plug-in.
func addHooks(l *adapter.Launch, o adapter.Options) {
	if len(o.Hooks) == 0 {
		return
	}
	events := make([]string, len(o.Hooks))
	for i, hook := range o.Hooks {
		events[i] = adapter.JSON(hook.Event) + ":[" + hook.Entry() + "]"
	}
	plugin := filepath.Join(o.Scratch, "pawl")
	file := l.Write(plugin, "hooks/hooks.json", `{"hooks":{`+strings.Join(events, ",")+`}}`)
	if o.Wrapped || slices.ContainsFunc(o.Args, func(arg string) bool { return strings.HasPrefix(arg, "--settings") }) {
		l.Write(plugin, ".claude-plugin/plugin.json", `{"name":"pawl"}`)
		l.Flag("--plugin-dir", plugin)
	} else {
		l.Flag("--settings", file)
	}
}
