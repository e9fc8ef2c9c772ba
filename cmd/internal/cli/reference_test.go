package cli

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/require"
)

var update = flag.Bool("update", false, "write docs/commands.md anew")

func describe(out *strings.Builder, cmd *cobra.Command) {
	if cmd.Hidden {
		return
	}
	if !cmd.HasAvailableSubCommands() {
		fmt.Fprintf(out, "\n### `%s`\n\n%s.\n", strings.TrimSuffix(cmd.UseLine(), " [flags]"), cmd.Short)
		if flags := cmd.Flags().FlagUsages(); flags != "" {
			fmt.Fprintf(out, "\n```\n%s```\n", flags)
		}
	}
	for _, member := range cmd.Commands() {
		describe(out, member)
	}
}

func TestCommandReferenceIsCurrent(t *testing.T) {
	const path = "../../../docs/commands.md"
	var want strings.Builder
	want.WriteString("# Commands\n\nGenerated from the code by `make docs`. `pawl completion bash` (or `zsh`, `fish`) prints a script that completes commands, plans and tasks.\n")
	root := newRoot()
	for _, group := range root.Groups() {
		fmt.Fprintf(&want, "\n## %s\n", group.ID)
		for _, cmd := range root.Commands() {
			if cmd.GroupID == group.ID {
				describe(&want, cmd)
			}
		}
	}
	if *update {
		require.NoError(t, os.WriteFile(path, []byte(want.String()), 0o666))
	}
	have, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, want.String(), string(have), "run `make docs`")
}
