package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/pawl-run/pawl/cmd/internal/view"
	"github.com/pawl-run/pawl/orchestrator/delivery"
	"github.com/pawl-run/pawl/orchestrator/driver"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/orchestrator/stages"
	"github.com/pawl-run/pawl/store/plan"
)

func resumeCommand() *cobra.Command {
	var f stageFlags
	return f.register(&cobra.Command{
		Use: "resume [PLAN]", Short: "Run a plan's next stage, or say what it waits for", Args: arguments(0, 1),
		RunE: onPlan(func(cmd *cobra.Command, p *project.Plan) error {
			next, err := stages.NextOf(cmd.Context(), p)
			if err != nil {
				return err
			}
			if next.Stage != "" {
				return f.runStage(cmd, p.Project, p.Source.Path, next.Stage)
			}
			if err := report(cmd, next, view.Next); err != nil || next.Over() {
				return err
			}
			return exitWith(driver.ExitPerson)
		}),
	})
}

// runStage runs a stage that stages.NextOf named, for the plan that arg names.
func (f *stageFlags) runStage(cmd *cobra.Command, proj *project.Project, arg, stage string) error {
	crew, err := f.crew(cmd, proj)
	if err != nil {
		return err
	}
	crew.Options.Say(fmt.Sprintf("stage %s: %s", stage, crew.Contracts.Stage(stage).Summary))
	return usePlan(cmd, arg, plan.Options{ExtraChecks: f.Checks, Lenient: true}, func(p *project.Plan) error {
		options := f.runFlags
		options.Budget = f.budgetOver(p.Budget)
		switch stage {
		case "learn":
			return distill(cmd, f, p, false)
		case "submit":
			result, err := delivery.Submit(cmd.Context(), p, f.dryRun)
			return reportDelivery(cmd, result, err)
		case "address":
			return address(cmd, p, options.Options, f.dryRun)
		}
		if last := p.Store.LastRun; last != nil && last.Request != nil && last.Request.Review {
			options.Review = true
		}
		// Only a run must find every task proved.
		return usePlan(cmd, arg, plan.Options{ExtraChecks: p.ExtraChecks}, func(p *project.Plan) error { return options.drive(cmd, p, "run") })
	})
}
