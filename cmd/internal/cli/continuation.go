package cli

import (
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/shared/shell"
)

// oneTimeFlags say what one run should do, rather than how the plan is run.
var oneTimeFlags = []string{"task", "stream", "max-tasks", "adopt", "json"}

// continuation is the command that goes on with a plan in the way it was run.
func continuation(cmd *cobra.Command, p *project.Plan) string {
	words := []string{"pawl", "run", p.ID}
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		list, isList := flag.Value.(pflag.SliceValue)
		switch {
		case cmd.Name() != "run" || slices.Contains(oneTimeFlags, flag.Name):
		case isList:
			for _, value := range list.GetSlice() {
				words = append(words, "--"+flag.Name, value)
			}
		case flag.Name == "git":
			words = append(words, "--git", git.Shown(flag.Value.String()))
		case flag.Value.Type() != "bool":
			words = append(words, "--"+flag.Name, flag.Value.String())
		case flag.Value.String() == "true":
			words = append(words, "--"+flag.Name)
		}
	})
	return shell.Quote(words...)
}
