package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/pawl-run/pawl/cmd/internal/view"
	"github.com/pawl-run/pawl/orchestrator/delivery"
	"github.com/pawl-run/pawl/orchestrator/driver"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/orchestrator/stages"
	"github.com/pawl-run/pawl/store/plan"
)

// deliveryStep builds a stage that starts no session. It takes the agent's flags, so that one command line serves every stage.
func deliveryStep(name, short string, step func(context.Context, *project.Plan, bool) (delivery.Result, error)) *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use: name + " [PLAN]", Short: short, Args: arguments(0, 1),
		RunE: onPlan(func(cmd *cobra.Command, p *project.Plan) error {
			result, err := step(cmd.Context(), p, dryRun)
			if err == nil && name != "save" { // Saving includes it.
				defer follow(cmd, p)
			}
			return reportDelivery(cmd, result, err)
		}),
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "say what would be done, and change nothing")
	cmd.Flags().String("agent", "", "an agent's `NAME`; accepted as by every stage, and not used")
	cmd.Flags().String("agent-cmd", "", "a shell `COMMAND`; accepted as by every stage, and not used")
	cmd.Flag("agent").Hidden, cmd.Flag("agent-cmd").Hidden = true, true
	return reporting(cmd)
}

// reportDelivery also says what was done before a step failed.
func reportDelivery(cmd *cobra.Command, result delivery.Result, err error) error {
	if err != nil && len(result.Did) == 0 {
		return err
	}
	return errors.Join(err, render(cmd, result, view.Delivery))
}

func submitCommand() *cobra.Command {
	return deliveryStep("submit", "Push the plan's branch, and open a draft pull request with the evidence", delivery.Submit)
}

func readyCommand() *cobra.Command {
	return deliveryStep("ready", "Mark the plan's pull request as ready for review", delivery.Ready)
}

func landCommand() *cobra.Command {
	var options delivery.LandOptions
	cmd := deliveryStep("land", "Merge a plan into its base, if the gates pass on the result",
		func(ctx context.Context, p *project.Plan, dryRun bool) (delivery.Result, error) {
			options.DryRun = dryRun
			result, err := delivery.Land(ctx, p, options)
			if err != nil || dryRun {
				return result, err
			}
			marked, err := stages.MarkDocumented(ctx, p)
			result.Notes = append(result.Notes, marked...)
			return result, err
		})
	cmd.SuggestFor = []string{"merge"}
	cmd.Example = "  pawl land\n  pawl land export --partial"
	cmd.Flags().StringVar(&options.Base, "base", "", "the `BRANCH` to land on, if the plan's own base is gone")
	cmd.Flags().BoolVar(&options.Local, "local", false, "merge here, whatever pull request there is")
	cmd.Flags().BoolVar(&options.Partial, "partial", false, "merge what is done, although other tasks are open or failed")
	return cmd
}

func addressCommand() *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use: "address [PLAN]", Short: "Turn review threads and failed checks into tasks, run them, push and reply", Args: arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return usePlan(cmd, first(args), plan.Options{Lenient: true, ExtraChecks: f.Checks}, func(p *project.Plan) (err error) {
				if err := f.settle(cmd, p.Settings); err != nil {
					return err
				}
				return address(cmd, p, f.Options, f.dryRun)
			})
		},
	}
	return f.register(cmd)
}

// address acts on a pull request's feedback. With --json the run's events go to stderr, so that stdout holds one document.
func address(cmd *cobra.Command, p *project.Plan, options driver.Options, dryRun bool) error {
	if len(options.Tasks)+len(options.Streams) == 0 {
		options.Streams = []string{delivery.Stream}
	}
	result, err := delivery.Address(cmd.Context(), p, delivery.AddressOptions{DryRun: dryRun, Run: func(reloaded *project.Plan) error {
		if wantsJSON(cmd) {
			defer cmd.SetOut(cmd.OutOrStdout())
			cmd.SetOut(cmd.ErrOrStderr())
		}
		options.Checks, options.Command = reloaded.ExtraChecks, "address"
		return run(cmd, reloaded, options)
	}})
	return reportDelivery(cmd, result, err)
}

type written struct {
	Plan string `json:"plan"`
	File string `json:"file"`
}

// importIssues serves `import --label`.
func importIssues(cmd *cobra.Command, proj *project.Project, label, id string, checks []string) error {
	if len(checks) == 0 {
		checks = inferredChecks(cmd, proj)
	}
	source, err := delivery.Import(cmd.Context(), proj, label, id, checks)
	if err != nil {
		return err
	}
	if len(checks) == 0 {
		cmd.PrintErrln(`an issue names no proof: give each task a check, or the plan checks = ["command"]`)
	}
	return report(cmd, written{source.ID, source.Name}, func(w written) string {
		return fmt.Sprintf("wrote %s; read it, and then `pawl run %s`\n", w.File, w.Plan)
	})
}
