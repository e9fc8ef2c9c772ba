package cli

import (
	"github.com/spf13/cobra"

	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/plan"
)

// checksFor returns the checks of a command line. For another tool's plan that has none, they are those of its last
// run, or else the project's test command.
func checksFor(cmd *cobra.Command, proj *project.Project, source plan.Source, given []string) []string {
	if len(given) > 0 {
		return given
	}
	last, needed := proj.ImportedChecks(source)
	if !needed {
		return last
	}
	return inferredChecks(cmd, proj)
}

// inferredChecks says which test command it found, or why it returns none.
func inferredChecks(cmd *cobra.Command, proj *project.Project) []string {
	base, _ := cmd.Flags().GetString("base")
	check, err := proj.InferCheck(cmd.Context(), base)
	if err != nil {
		cmd.PrintErrln("pawl:", text.Clean(err.Error()))
		return nil
	}
	if quiet, _ := cmd.Flags().GetBool("quiet"); !quiet {
		cmd.PrintErrln(text.Clean(check.String()))
	}
	return []string{check.Command}
}
