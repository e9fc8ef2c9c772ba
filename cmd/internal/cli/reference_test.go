package cli

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "write docs/commands.md anew")

const referenceOpening = "# Commands\n\n" +
	"`make docs` generates this page from the code. `pawl help COMMAND` explains each flag, and " +
	"`pawl completion bash` (or `zsh`, `fish`) prints a script that completes commands, plans and tasks. " +
	"Every command takes [`--debug`](troubleshooting.md), and most take `--json`.\n"

func flagNames(cmd *cobra.Command) (names []string) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden && flag.Name != "json" {
			names = append(names, "--"+flag.Name)
		}
	})
	return names
}

// ownFlags names those that the command's usage line does not, and a set that it shares only as a whole.
func ownFlags(cmd *cobra.Command) string {
	names := flagNames(cmd)
	var sets []string
	for _, shared := range []struct {
		title string
		names []string
	}{
		{"[those of a run](#the-flags-of-a-run)", flagNames(new(runFlags).register(new(cobra.Command)))},
		{"those for the agent", flagNames(new(runFlags).registerSession(new(cobra.Command)))},
	} {
		if !slices.ContainsFunc(shared.names, func(name string) bool { return !slices.Contains(names, name) }) {
			names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(shared.names, name) })
			sets = append(sets, shared.title)
		}
	}
	var words []string
	for _, name := range names {
		if !strings.Contains(cmd.Use, name) {
			words = append(words, "`"+name+"`")
		}
	}
	if words = append(words, sets...); len(words) == 0 {
		return ""
	}
	return " Flags: " + strings.Join(words, ", ") + "."
}

func describe(out *strings.Builder, cmd *cobra.Command) {
	if cmd.Hidden {
		return
	}
	if !cmd.HasAvailableSubCommands() {
		fmt.Fprintf(out, "- `%s`: %s.%s\n", strings.TrimSuffix(cmd.UseLine(), " [flags]"), cmd.Short, ownFlags(cmd))
	}
	for _, member := range cmd.Commands() {
		describe(out, member)
	}
}

func TestCommandReferenceIsCurrent(t *testing.T) {
	const path = "../../../docs/commands.md"
	var want, aliases strings.Builder
	want.WriteString(referenceOpening)
	root := newRoot()
	for _, group := range root.Groups() {
		fmt.Fprintf(&want, "\n## %s\n\n", group.ID)
		for _, cmd := range root.Commands() {
			if cmd.GroupID == group.ID {
				describe(&want, cmd)
			}
		}
	}
	for _, top := range root.Commands() {
		for _, cmd := range append(top.Commands(), top) {
			if isQuietAlias(cmd) {
				fmt.Fprintf(&aliases, "- `%s`: %s.\n", cmd.CommandPath(), cmd.Short)
			}
		}
	}
	fmt.Fprintf(&want, "\n## Other names, which keep working\n\n%s", &aliases)
	fmt.Fprintf(&want, "\n## The flags of a run\n\n```%s```\n", flagSections(runCommand()))
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(want.String()), 0o666))
	}
	have, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, want.String(), string(have), "run `make docs`")
}
