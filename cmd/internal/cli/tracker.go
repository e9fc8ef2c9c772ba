package cli

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/pawl-run/pawl/orchestrator/delivery"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/orchestrator/stages"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/event"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
)

func saveCommand() *cobra.Command {
	var asObjective bool
	cmd := deliveryStep("save", "File a plan as an issue, or an objective as an issue for each node, on GitHub or in Linear", delivery.Save)
	cmd.Use = "save [PLAN | OBJECTIVE]"
	savePlan := cmd.RunE
	cmd.RunE = onProject(func(cmd *cobra.Command, proj *project.Project, args []string) error {
		id, objectives := first(args), plan.Objectives(proj.Repo.Root)
		_, missing := locate(cmd.Context(), proj, id)
		if !asObjective && (!errors.Is(missing, plan.ErrNotFound) || len(objectives) == 0 || id != "" && !slices.Contains(objectives, id)) {
			return savePlan(cmd, args)
		}
		objective, err := loadObjective(proj, id)
		if err != nil {
			return err
		}
		result, err := delivery.SaveObjective(cmd.Context(), proj, objective, isDryRun(cmd))
		return reportDelivery(cmd, result, err)
	})
	cmd.Flags().BoolVar(&asObjective, "objective", false, "save the objective, even if a plan has the same id")
	return cmd
}

func isDryRun(cmd *cobra.Command) bool {
	asked, _ := cmd.Flags().GetBool("dry-run")
	return asked
}

// remark says on stderr what was done beside a command's own work.
func remark(cmd *cobra.Command, result delivery.Result) {
	verb := "done:"
	if result.DryRun {
		verb = "would"
	}
	for _, did := range result.Did {
		cmd.PrintErrln("pawl:", verb, text.Clean(did))
	}
	for _, note := range result.Notes {
		cmd.PrintErrln("pawl:", text.Clean(note))
	}
}

// follow brings a plan's issue up to date, if it has one. A tracker that fails is only a warning.
func follow(cmd *cobra.Command, p *project.Plan) {
	if isDryRun(cmd) || cmd.Context().Err() != nil || !delivery.Followed(p) {
		return
	}
	result, err := followAfresh(cmd.Context(), p.Project, p.Source)
	if remark(cmd, result); err != nil {
		cmd.PrintErrf("warning: the issue of plan %s is not up to date, and `pawl resume %[1]s` or `pawl save %[1]s` will see to it: %s\n", p.ID, text.Clean(err.Error()))
	}
}

// followAfresh reads the plan again, as the command's own reading may be out of date, or in use by a run.
func followAfresh(ctx context.Context, proj *project.Project, source plan.Source) (delivery.Result, error) {
	p, err := proj.Load(source, plan.Options{Lenient: true})
	if err != nil {
		return delivery.Result{}, err
	}
	result, err := delivery.Follow(ctx, p)
	return result, errors.Join(err, p.Close())
}

// onFollowedPlan is onPlan for a command after which the plan's issue may be due for another state.
func onFollowedPlan(use func(*cobra.Command, *project.Plan) error) runner {
	return onPlan(func(cmd *cobra.Command, p *project.Plan) error {
		err := use(cmd, p)
		if err == nil {
			follow(cmd, p)
		}
		return err
	})
}

// followRun has the plan's issue follow the start of a run, which does not wait for that, and its end.
func followRun(cmd *cobra.Command, p *project.Plan) (observe func(*journal.Event), end func()) {
	if !delivery.Followed(p) {
		return func(*journal.Event) {}, func() {}
	}
	var start sync.WaitGroup
	var started delivery.Result
	proj, source := p.Project, p.Source
	ctx, giveUp := context.WithCancel(cmd.Context())
	observe = func(line *journal.Event) {
		if _, starts := event.Decode(line).(event.RunStarted); starts {
			start.Wait()
			// What fails here is tried again, and said, at the end.
			start.Go(func() { started, _ = followAfresh(ctx, proj, source) })
		}
	}
	return observe, func() {
		giveUp()
		start.Wait()
		remark(cmd, delivery.Result{Did: started.Did})
		follow(cmd, p)
	}
}

// followObjective files an approved objective, if it has a tracker. What is wrong with the objective itself is for its command to say.
func followObjective(cmd *cobra.Command, proj *project.Project, id string) {
	objective, err := loadObjective(proj, id)
	if err != nil || isDryRun(cmd) || cmd.Context().Err() != nil || stages.IsDraft(proj, objective) {
		return
	}
	result, err := delivery.FollowObjective(cmd.Context(), proj, objective)
	if remark(cmd, result); err != nil {
		cmd.PrintErrf("warning: the issues of objective %s are not up to date, and `pawl save --objective %[1]s` will see to them: %s\n",
			objective.ID, text.Clean(err.Error()))
	}
}

// namesIssue reports whether a goal is only the name of an issue. A bare number is not taken for one.
func namesIssue(goal string) bool {
	return delivery.IssueKey(goal) != "" && strings.Trim(goal, "0123456789") != ""
}

// draftFrom is draft for a goal that came from origin. Where that is an issue, the issue follows the plan.
func draftFrom(cmd *cobra.Command, crew stages.Crew, goal stages.Goal, origin string) error {
	if err := draft(cmd, crew, goal); err != nil || goal.Trusted || crew.DryRun {
		return err
	}
	source, err := plan.Place(crew.Project.Repo.Root, goal.ID)
	if err != nil {
		return err
	}
	return useSource(crew.Project, source, plan.Options{Lenient: true}, func(p *project.Plan) error { return delivery.Attach(p, origin) })
}

// onPlanOrIssue serves a command whose argument is a plan or its issue. A plan that has such a name comes first.
func onPlanOrIssue(use func(*cobra.Command, *project.Plan) error) runner {
	return onProject(func(cmd *cobra.Command, proj *project.Project, args []string) error {
		source, err := locateFor(cmd, proj, first(args))
		if errors.Is(err, plan.ErrNotFound) && delivery.IssueKey(first(args)) != "" {
			var result delivery.Result
			source, result, err = delivery.Restore(cmd.Context(), proj, args[0], isDryRun(cmd))
			if remark(cmd, result); err == nil && source.ID == "" {
				return reportNext(cmd, stages.Next{Plan: result.Plan, Waits: "the same command without --dry-run, which brings it here"})
			}
		}
		if err != nil {
			return err
		}
		return useSource(proj, source, plan.Options{Lenient: true}, func(p *project.Plan) error { return use(cmd, p) })
	})
}
