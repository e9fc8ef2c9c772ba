package cli

import (
	"github.com/spf13/cobra"

	"github.com/pawl-run/pawl/cmd/internal/view"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/orchestrator/status"
)

func statusCommand() *cobra.Command {
	return reporting(&cobra.Command{
		Use: "status [PLAN]", Short: "Show where each task stands, and what its pass proves", Args: arguments(0, 1), Annotations: openToSessions,
		Example: `  pawl status
  pawl status export --json`,
		RunE: onPlan(func(cmd *cobra.Command, p *project.Plan) error {
			now, err := status.Of(cmd.Context(), p)
			if err != nil {
				return err
			}
			return report(cmd, now, view.Status)
		}),
	})
}
