package cli

import (
	"github.com/spf13/cobra"

	"github.com/pawl-run/pawl/cmd/internal/view"
	"github.com/pawl-run/pawl/orchestrator/lifecycle"
	"github.com/pawl-run/pawl/orchestrator/memory"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/orchestrator/status"
	"github.com/pawl-run/pawl/orchestrator/upkeep"
)

func listCommand() *cobra.Command {
	return reporting(&cobra.Command{
		Use: "list", Short: "List the repository's plans", Args: arguments(0, 0), Annotations: openToSessions,
		RunE: onProject(func(cmd *cobra.Command, proj *project.Project, _ []string) error {
			return report(cmd, status.List(proj), view.List)
		}),
	})
}

func activateCommand() *cobra.Command {
	return &cobra.Command{
		Use: "activate [PLAN]", Short: "List a plan in CLAUDE.md or AGENTS.md, and end its pause", Args: arguments(0, 1),
		RunE: onPlan(func(cmd *cobra.Command, p *project.Plan) error {
			warnings, changed, err := lifecycle.Activate(p)
			if err != nil {
				return err
			}
			for _, warning := range warnings {
				cmd.PrintErrln("warning:", warning)
			}
			brief, err := memory.Brief(cmd.Context(), p)
			if changed != "" {
				changed = ", and " + changed + " now lists it"
			}
			return tellUnless(err, cmd, "%s\nplan %s is active%s", brief, p.ID, changed)
		}),
	}
}

func pauseCommand() *cobra.Command {
	return &cobra.Command{
		Use: "pause [PLAN]", Short: "Hold a plan: running sessions finish, and none starts", Args: arguments(0, 1),
		SuggestFor: []string{"stop"},
		RunE: onPlan(func(cmd *cobra.Command, p *project.Plan) error {
			return tellUnless(lifecycle.Pause(p), cmd, "plan %s is paused; `pawl activate %[1]s` lets it go on", p.ID)
		}),
	}
}

func confirmedFlag(cmd *cobra.Command, confirmed *bool) *cobra.Command {
	cmd.Flags().BoolVar(confirmed, "confirmed-by-owner", false, "the plan's owner was asked, and said yes")
	return cmd
}

func closeCommand() *cobra.Command {
	var confirmed bool
	return reporting(confirmedFlag(&cobra.Command{
		Use: "close [PLAN]", Short: "Run every gate afresh, and close the plan if the owner confirms", Args: arguments(0, 1),
		RunE: onFollowedPlan(func(cmd *cobra.Command, p *project.Plan) error {
			closing, err := lifecycle.Close(cmd.Context(), p, confirmed)
			if err != nil {
				return err
			}
			return answer(cmd, closing.Green, closing, view.Closing)
		}),
	}, &confirmed))
}

func abandonCommand() *cobra.Command {
	var confirmed bool
	var reason string
	cmd := &cobra.Command{
		Use: "abandon [PLAN] --reason TEXT", Short: "End a plan that will not be finished", Args: arguments(0, 1),
		RunE: onFollowedPlan(func(cmd *cobra.Command, p *project.Plan) error {
			if err := required(cmd, "reason"); err != nil {
				return err
			}
			return tellUnless(lifecycle.Abandon(p, reason, confirmed), cmd, "plan %s is abandoned; its file, journal and branch stay", p.ID)
		}),
	}
	cmd.Flags().StringVar(&reason, "reason", "", "why the plan is given up")
	return confirmedFlag(cmd, &confirmed)
}

func selftestCommand() *cobra.Command {
	return reporting(&cobra.Command{
		Use: "selftest", Short: "Show that this binary refuses bad plans, false evidence and failing gates", Args: arguments(0, 0), Annotations: openToSessions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			result := upkeep.Selftest(cmd.Context())
			return answer(cmd, result.Healthy, result, view.Diagnosis)
		},
	})
}
