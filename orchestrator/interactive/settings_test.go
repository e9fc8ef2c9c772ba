package interactive

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/session/hooks"
)

const usersSettings = `{
	"z": {"big": 12345678901234567890, "text": "<a> \u00e9"},
	"hooks": {
		"Stop": [
			{"hooks": [{"type": "command", "command": "pawl hook stop && say done"}]}
		],
		"Notification": []
	},
	"a": [1, 2]
}
`

func TestHooksGoInAndOutWithoutATrace(t *testing.T) {
	for _, original := range []string{
		usersSettings, strings.ReplaceAll(usersSettings, "\n", "\r\n"), "\ufeff" + usersSettings, `{"z":1,"a":[{}]}`, "{\n    \"model\": \"opus\"\n}",
	} {
		root := t.TempDir()
		path := filepath.Join(root, "settings.json")
		require.NoError(t, os.WriteFile(path, []byte(original), 0o640))
		write := func(want []hooks.Hook) (content string, changed bool) {
			s, err := readSettings(root, "settings.json")
			require.NoError(t, err)
			changed, err = s.write(want)
			require.NoError(t, err)
			data, err := os.ReadFile(path)
			require.NoError(t, err)
			return string(data), changed
		}
		installed, _ := write(hooks.Options{}.Commands(program))
		assert.True(t, json.Valid([]byte(strings.TrimPrefix(installed, "\ufeff"))), installed)
		assert.Contains(t, installed, "pawl hook stop || true")
		_, changed := write(hooks.Options{}.Commands(program))
		assert.False(t, changed)
		removed, _ := write(nil)
		assert.Equal(t, original, removed)
		info, err := os.Stat(path)
		require.NoError(t, err)
		assert.EqualValues(t, 0o640, info.Mode())
	}
}

func TestAHookInTheUsersGroupLeavesTheRestOfIt(t *testing.T) {
	got, removed, err := replaceHooks(`{"hooks":{"Stop":[{"matcher":"","hooks":[{"command":"/bin/pawl hook Stop"},{"command":"mine"}]},7]}}`, nil)
	require.NoError(t, err)
	assert.Equal(t, `{"hooks":{"Stop":[{"matcher":"","hooks":[{"command":"mine"}]},7]}}`, got)
	assert.Equal(t, []hooks.Hook{{Event: "Stop", Command: "/bin/pawl hook Stop"}}, removed)
}

func TestSettingsOfAnotherShapeAreRefused(t *testing.T) {
	for content, want := range map[string]string{
		"\n{\n// mine\n}": "s.json:3 is not valid JSON", `{} {}`: "not valid JSON", `{"a":`: "not valid JSON", `[]`: "it is not an object",
		`{"hooks":[]}`: `"hooks" is not an object`, `{"hooks":{"Stop":{}}}`: `"Stop" in "hooks" is not a list`, `{"hooks":{},"hooks":{}}`: "twice",
	} {
		root := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(root, "s.json"), []byte(content), 0o600))
		_, err := readSettings(root, "s.json")
		assert.ErrorContains(t, err, want, content)
	}
}
