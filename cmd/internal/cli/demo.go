package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/pawl-run/pawl/cmd/internal/demo"
	"github.com/pawl-run/pawl/orchestrator/driver"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/shared/shell"
	"github.com/pawl-run/pawl/store/config"
	"github.com/pawl-run/pawl/store/plan"
)

func demoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "demo", Short: "Watch a small plan run with a scripted agent; no model is called", Args: arguments(0, 0),
		Example: `  pawl demo`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			self, err := os.Executable()
			if err != nil {
				return err
			}
			dir, err := demo.Create(cmd.Context(), self)
			if err != nil {
				return err
			}
			tell(cmd, demo.Opening, dir)
			if err := os.Chdir(dir); err != nil {
				return err
			}
			err = usePlan(cmd, "", plan.Options{}, func(p *project.Plan) error {
				settings, err := config.Load(dir)
				if err != nil {
					return err
				}
				return run(cmd, p, driver.Options{Config: settings})
			})
			if err != nil {
				return fmt.Errorf("the demo did not go as planned: %w", err)
			}
			tell(cmd, demo.Closing, shell.Quote(dir), shell.Quote(self))
			return nil
		},
	}
	cmd.AddCommand(&cobra.Command{
		Use: "agent", Hidden: true, Annotations: openToSessions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return demo.Agent(os.Getenv("PAWL_TASK"), cmd.InOrStdin(), cmd.OutOrStdout())
		},
	})
	return cmd
}
