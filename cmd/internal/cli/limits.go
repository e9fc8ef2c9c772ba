package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/pawl-run/pawl/cmd/internal/view"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/orchestrator/status"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
)

func limitsCommand() *cobra.Command {
	return reporting(&cobra.Command{
		Use: "limits [PLAN]", Short: "Show what is measured on this machine, and which bound holds", Args: arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			proj, err := openProject(cmd)
			if err != nil {
				return err
			}
			settings, err := proj.Settings()
			if err != nil {
				return err
			}
			show := func(cmd *cobra.Command, p *project.Plan) error {
				measured, err := status.LimitsOf(proj, p, settings)
				if err != nil {
					return err
				}
				return report(cmd, measured, view.Limits)
			}
			// The machine can be measured without a plan, so none is asked for: a live one is taken, or the only one.
			sources := proj.Sources()
			live := slices.IndexFunc(sources, func(s plan.Source) bool { return journal.DirOf(proj.Repo.CommonDir, s.ID).Running() })
			if len(args) == 0 && live >= 0 {
				args = []string{sources[live].ID}
			}
			if len(args) == 0 && len(sources) != 1 {
				return show(cmd, nil)
			}
			return onPlan(show)(cmd, args)
		},
	})
}
