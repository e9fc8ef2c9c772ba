package cli

import (
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/pawl-run/pawl/cmd/internal/view"
	"github.com/pawl-run/pawl/orchestrator/audit"
	"github.com/pawl-run/pawl/orchestrator/driver"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/orchestrator/upkeep"
)

// answer prints a result, and exits 1 unless it is a yes.
func answer[T any](cmd *cobra.Command, yes bool, result T, show func(T) string) error {
	if err := report(cmd, result, show); err != nil || yes {
		return err
	}
	return exitWith(driver.ExitNo)
}

func auditCommand() *cobra.Command {
	var rerun bool
	cmd := &cobra.Command{
		Use: "audit [PLAN]", Short: "Check every done task against git and the journal", Args: arguments(0, 1),
		RunE: onPlan(func(cmd *cobra.Command, p *project.Plan) error {
			result, err := audit.Run(cmd.Context(), p, rerun)
			if err != nil {
				return err
			}
			return answer(cmd, result.OK, result, view.Audit)
		}),
	}
	cmd.Flags().BoolVar(&rerun, "rerun", false, "run each task's gates again, on its own commit")
	return reporting(cmd)
}

func doctorCommand() *cobra.Command {
	return reporting(&cobra.Command{
		Use: "doctor", Short: "Check git, the agent and the plans, and say how to mend each", Args: arguments(0, 0),
		Example: `  pawl doctor`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cwd, err := os.Getwd()
			if err != nil {
				return err
			}
			result := upkeep.Doctor(cmd.Context(), cwd)
			return answer(cmd, result.Healthy, result, view.Diagnosis)
		},
	})
}

func cleanCommand() *cobra.Command {
	var age time.Duration
	var dryRun bool
	cmd := &cobra.Command{
		Use: "clean", Short: "Free idle worktrees and old logs, and never unlanded work", Args: arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			proj, err := openProject(cmd)
			if err != nil {
				return err
			}
			result, err := upkeep.Clean(cmd.Context(), proj, age, dryRun)
			if err != nil {
				return err
			}
			return report(cmd, result, view.Cleaning)
		},
	}
	cmd.Flags().DurationVar(&age, "older-than", 7*24*time.Hour, "remove only logs that are older than this")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "say what would be removed")
	return reporting(cmd)
}
