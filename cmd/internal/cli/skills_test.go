package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/pawl-run/pawl/store/plan"
)

func forEachSkill(t *testing.T, test func(t *testing.T, name, content string)) {
	files, err := filepath.Glob("../../../orchestrator/interactive/skills/*/SKILL.md")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		content, err := os.ReadFile(file)
		require.NoError(t, err)
		name := filepath.Base(filepath.Dir(file))
		t.Run(name, func(t *testing.T) { test(t, name, string(content)) })
	}
}

func matchesOf(pattern, content string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(content, -1) {
		found = append(found, match[1])
	}
	return found
}

func TestSkillsNameOnlyCommandsAndFlagsThatExist(t *testing.T) {
	forEachSkill(t, func(t *testing.T, _, content string) {
		lines := matchesOf("`(pawl [^`]+)`", content)
		for _, block := range matchesOf("(?s)```sh\n(.*?)\n```", content) {
			lines = append(lines, strings.Split(strings.ReplaceAll(block, "\\\n", ""), "\n")...)
		}
		require.NotEmpty(t, lines)
		var named []*cobra.Command
		for _, line := range lines {
			cmd := parse(t, line)
			require.False(t, cmd.HasSubCommands(), line)
			named = append(named, cmd)
		}
		for _, flag := range matchesOf("`--([a-z-]+)", content) {
			assert.True(t, slices.ContainsFunc(named, func(cmd *cobra.Command) bool { return cmd.Flag(flag) != nil }),
				"no command of the skill has --%s", flag)
		}
	})
}

func TestSkillsKeepToTheAgentSkillsFormat(t *testing.T) {
	forEachSkill(t, func(t *testing.T, name, content string) {
		var front map[string]string
		require.NoError(t, yaml.Unmarshal([]byte(strings.Join(matchesOf(`(?s)\A---\n(.*?)\n---\n`, content), "")), &front))
		assert.Len(t, front, 2)
		assert.Equal(t, name, front["name"])
		assert.Regexp(t, `^pawl(-[a-z]+)+$`, name)
		assert.NotEmpty(t, front["description"])
		assert.LessOrEqual(t, len(front["description"]), 1024)
		assert.NotRegexp(t, "\\$(\\d|ARGUMENTS)|!`", content, "Claude Code would fill that in, or run it")
	})
}

func TestThePlanKeysInSkillsAreValid(t *testing.T) {
	const rest = "\n[[gate]]\nid = 'G3'\nrun = 'make'\n[[task]]\nid = 'T1'\ntitle = 'Build'\n"
	forEachSkill(t, func(t *testing.T, _, content string) {
		file := strings.Join(matchesOf("(?s)```toml\n(.*?)```", content), "") + rest + "gate = 'G3'\n"
		_, problems := plan.Parse(plan.Source{ID: "digest", Name: "plan.toml"}, []byte(file), plan.Options{})
		assert.Empty(t, problems.Errors())
	})
}
