package cli

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"mvdan.cc/sh/v3/shell"

	"github.com/pawl-run/pawl/cmd/internal/released"
)

func helpOf(t *testing.T, args ...string) string {
	var out strings.Builder
	root := newRoot()
	root.SetOut(&out)
	require.Zero(t, Execute(root, args))
	return out.String()
}

// parse returns the command that a line of an example names, and fails if that would refuse its arguments.
func parse(t *testing.T, line string) *cobra.Command {
	t.Helper()
	words, err := shell.Fields(line, nil)
	require.NoError(t, err, line)
	require.Equal(t, "pawl", words[0], line)
	root := newRoot()
	addDebug(root, nil)
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	cmd, rest, err := root.Find(words[1:])
	require.NoError(t, err, line)
	cmd.InitDefaultHelpFlag()
	require.NoError(t, cmd.ParseFlags(rest), line)
	assert.NoError(t, cmd.ValidateArgs(cmd.Flags().Args()), line)
	assert.NoError(t, cmd.ValidateFlagGroups(), line)
	return cmd
}

func TestTheHelpFitsOneScreen(t *testing.T) {
	help := helpOf(t, "--help")
	lines := strings.Split(strings.TrimSuffix(help, "\n"), "\n")
	assert.LessOrEqual(t, len(lines), 23, "the prompt takes the last of 24")
	for _, line := range lines {
		assert.LessOrEqual(t, len(line), 80, line)
	}
	assert.Len(t, matchesOf(`(?m)^  (\w+)  `, help), 12)
	assert.Equal(t, help, helpOf(t, "help"))
}

func TestTheFullHelpListsEveryCommandThatPeopleType(t *testing.T) {
	listed := matchesOf(`(?m)^  (\S+(?: \S+)?)  `, helpOf(t, "help", "all"))
	for _, cmd := range released.Tree(newRoot()) {
		if name := nameOf(cmd); cmd.HasParent() && name != "demo agent" {
			assert.Contains(t, listed, name)
		}
	}
}

func TestEachTaughtCommandHasAnExampleThatItAccepts(t *testing.T) {
	for _, top := range newRoot().Commands() {
		if top.GroupID != taught {
			continue
		}
		for _, cmd := range append(top.Commands(), top) {
			if cmd.Hidden {
				continue
			}
			assert.Contains(t, helpOf(t, append(strings.Fields(nameOf(cmd)), "--help")...), "Examples:\n  "+cmd.CommandPath())
			for line := range strings.Lines(cmd.Example) {
				assert.Contains(t, parse(t, line).CommandPath(), cmd.CommandPath(), line)
			}
		}
	}
}

func TestTheSectionsOfRunNameItsFlags(t *testing.T) {
	run := runCommand()
	for _, section := range sections {
		for name := range strings.FieldsSeq(section.flags) {
			assert.NotNil(t, run.Flag(name), name)
		}
	}
}
