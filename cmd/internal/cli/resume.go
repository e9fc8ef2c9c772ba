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
		Use: "resume [PLAN | ISSUE]", Short: "Take a plan's next stage (run, submit, address or learn), or say what it waits for", Args: arguments(0, 1),
		RunE: onPlanOrIssue(func(cmd *cobra.Command, p *project.Plan) error {
			next, err := stages.NextOf(cmd.Context(), p)
			if err != nil {
				return err
			}
			if next.Stage != "implement" { // A run sees to its issue itself.
				defer follow(cmd, p)
			}
			if next.Stage == "" {
				return reportNext(cmd, next)
			}
			return f.runStage(cmd, p.Project, p.Source, stages.Request{Stage: next.Stage, Flags: f.given()})
		}),
	})
}

// reportNext ends a command that has no stage to run.
func reportNext(cmd *cobra.Command, next stages.Next) error {
	if err := report(cmd, next, view.Next); err != nil || next.Over() {
		return err
	}
	return exitWith(driver.ExitPerson)
}

// runStage runs a stage that stages.NextOf named.
func (f *stageFlags) runStage(
	cmd *cobra.Command, proj *project.Project, source plan.Source, request stages.Request,
) error {
	return useSource(proj, source, plan.Options{ExtraChecks: f.Checks, Lenient: true}, func(p *project.Plan) error {
		flags, waits := stages.FlagsFor(p, request)
		if waits != "" {
			return reportNext(cmd, stages.Next{Plan: p.ID, Waits: waits})
		}
		resumed := stageFlags{allowance: f.allowance}
		if err := resumed.register(new(cobra.Command)).ParseFlags(flags); err != nil {
			return fmt.Errorf("take over the flags of the last run of plan %s: %w", p.ID, err)
		}
		return resumed.dispatch(cmd, p, request.Stage)
	})
}

func (f *stageFlags) dispatch(cmd *cobra.Command, p *project.Plan, stage string) error {
	crew, err := f.crew(cmd, p.Project, p.Settings)
	if err != nil {
		return err
	}
	crew.Options.Say(fmt.Sprintf("stage %s: %s", stage, crew.Contracts.Stage(stage).Summary))
	run := f.runFlags
	run.Budget = stages.Within(f.allowance, f.Budget, p.Budget, f.Config.Budget)
	switch stage {
	case "learn":
		return distill(cmd, crew, p, false)
	case "submit":
		result, err := delivery.Submit(cmd.Context(), p, f.dryRun)
		return reportDelivery(cmd, result, err)
	case "address":
		return address(cmd, p, run.Options, f.dryRun)
	}
	// Only a run must find every task proved.
	checks := checksFor(cmd, p.Project, p.Source, p.ExtraChecks)
	return useSource(p.Project, p.Source, plan.Options{ExtraChecks: checks}, func(p *project.Plan) error {
		return run.drive(cmd, p)
	})
}
