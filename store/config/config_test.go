package config

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func load(t *testing.T, user, repository string) (Config, error) {
	t.Helper()
	dir := t.TempDir()
	t.Setenv("HOME", dir)
	t.Setenv("XDG_CONFIG_HOME", "")
	for name, content := range map[string]string{".config/pawl/config.toml": user, "repo/.pawl/config.toml": repository} {
		if path := filepath.Join(dir, name); content != "" {
			require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
			require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		}
	}
	return Load(filepath.Join(dir, "repo"))
}

func TestDefaults(t *testing.T) {
	got, err := load(t, "", "")
	require.NoError(t, err)
	assert.Equal(t, Config{Agent: "claude", Retries: 1, Timeout: time.Hour, Stall: 15 * time.Minute, GateTimeout: 30 * time.Minute}, got)
}

func TestRepositoryOverridesUserKeyByKey(t *testing.T) {
	got, err := load(t, `
agent = "mine"
jobs = 4
gate_jobs = 2
agents.mine = { command = ["a"], args = ["-x"] }
worktree = { setup = "npm ci", copy = ["./.env"], keep = ["a", "b"] }
`, `
jobs = "auto"
retries = 0
stall = "1m"
agents.mine.args = ["-y"]
worktree = { setup = "", keep = ['web\node_modules/'] }
`)
	require.NoError(t, err)
	assert.Equal(t, Config{
		Agent: "mine", GateJobs: 2, Timeout: time.Hour, Stall: time.Minute, GateTimeout: 30 * time.Minute,
		Agents:   map[string]Agent{"mine": {Command: []string{"a"}, Args: []string{"-y"}}},
		Worktree: Worktree{Setup: new(""), Copy: []string{".env"}, Keep: []string{"web/node_modules"}},
	}, got)
}

func TestProblemsOfBothFilesHaveLines(t *testing.T) {
	_, err := load(t, "\nagnet = 'x'", `jobs = "many"
agents.mine.command = []
[worktree]
setup = "echo 'a"
copy = ["../.env"]`)
	for _, want := range []string{
		`/.config/pawl/config.toml:2: unknown key "agnet" (did you mean agent?)`,
		`.pawl/config.toml:1: jobs must be "auto"`,
		`.pawl/config.toml:2: the command of agent "mine" names no program`,
		`.pawl/config.toml:4: setup is not valid bash`,
		`.pawl/config.toml:5: copy: "../.env" is outside the repository`,
	} {
		assert.ErrorContains(t, err, want)
	}
}
