package cli

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/pawl-run/pawl/cmd/internal/view"
	"github.com/pawl-run/pawl/orchestrator/audit"
	"github.com/pawl-run/pawl/orchestrator/hand"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
)

func taskStartCommand() *cobra.Command {
	var inWorktree bool
	cmd := &cobra.Command{
		Use: "start [PLAN] T", Short: "Say that you work on a task by hand, so that no run takes it", Args: arguments(1, 2),
		Example: `  pawl task start T2 --worktree`,
		RunE: onTask(func(cmd *cobra.Command, p *project.Plan, task *plan.Task) (err error) {
			start := hand.Start{Task: task.ID, Notes: []string{}}
			if inWorktree {
				start, err = hand.StartInWorktree(cmd.Context(), p, task)
			} else {
				err = p.Start(task.ID)
			}
			if err != nil {
				return err
			}
			if unmet := p.Unmet(task); len(unmet) > 0 {
				cmd.PrintErrf("warning: %s comes after %s, and cannot be closed before\n", task.ID, text.List(unmet, 10))
			}
			return report(cmd, start, func(s hand.Start) string { return view.TaskStarted(s, p.ID) })
		}),
	}
	cmd.Flags().BoolVar(&inWorktree, "worktree", false,
		"also give you a worktree with its saved work, and the command that resumes its agent's conversation there")
	return reporting(cmd)
}

func taskCheckCommand() *cobra.Command {
	return reporting(&cobra.Command{
		Use: "check [PLAN] T", Short: "Show a task's conditions of done, as they stand", Args: arguments(1, 2),
		Example: `  pawl task check T2`,
		RunE: onTask(func(cmd *cobra.Command, p *project.Plan, task *plan.Task) error {
			list, err := hand.Check(cmd.Context(), p, task)
			if err != nil {
				return err
			}
			return report(cmd, list, view.Checklist)
		}),
	})
}

func taskDoneCommand() *cobra.Command {
	var claim hand.Claim
	var by string
	var accept bool
	cmd := &cobra.Command{
		Use: "done [PLAN] T", Short: "Land your own work on a task, if it passes the gates", Args: arguments(1, 2),
		Example: `  pawl task done T2
  pawl task done T3 --manual "Opened orders.csv in a spreadsheet; the accents are right" --by owner`,
		RunE: onTask(func(cmd *cobra.Command, p *project.Plan, task *plan.Task) error {
			if by != "" && by != string(journal.Owner) && by != string(journal.Agent) {
				return usageError(cmd, errors.New("--by must be owner or agent"))
			}
			if accept {
				return tellUnless(p.Accept(task), cmd, "%s is done, by the work that landed under its id", task.ID)
			}
			// The owner's word is never assumed.
			if claim.By = journal.Actor(by); claim.Manual == "" {
				claim.By = cmp.Or(claim.By, whoTypes())
			}
			if p.Dir.Running() {
				cmd.PrintErrln("a run is live, and this waits for its queue; " +
					"a task that was changed since it started lands when the run has no more to do")
			}
			closing, err := hand.Done(cmd.Context(), p, task, claim)
			if err != nil {
				return err
			}
			return report(cmd, closing, func(c hand.Closing) string { return view.TaskClosed(c, p.Branch()) })
		}),
	}
	cmd.Flags().StringArrayVar(&claim.Answers, "answer", nil, `an answer to a condition, as "C4: what was checked" (repeatable)`)
	cmd.Flags().StringVar(&claim.Manual, "manual", "", "what was checked, and how, in place of a gate")
	cmd.Flags().StringVar(&by, "by", "", "who closes it: owner or agent")
	cmd.Flags().BoolVar(&accept, "accept", false, "take the work that landed under this id for the task that now has it")
	reporting(confirmedFlag(cmd, &claim.ConfirmedByOwner))
	for _, other := range []string{"answer", "manual", "json"} {
		cmd.MarkFlagsMutuallyExclusive("accept", other)
	}
	return cmd
}

func taskUnblockCommand() *cobra.Command {
	var note string
	cmd := &cobra.Command{
		Use: "unblock [PLAN] T", Short: "Let a blocked task go on", Args: arguments(1, 2),
		RunE: onItem(func(cmd *cobra.Command, p *project.Plan, id string) error {
			return tellUnless(p.Unblock(id, note), cmd, "%s is unblocked; %s", id, whatNext(p, p.Continuation()))
		}),
	}
	cmd.Flags().StringVar(&note, "note", "", "the answer to its question, for its next prompt")
	return cmd
}

func reviewCommand() *cobra.Command {
	return reporting(&cobra.Command{
		Use: "review [PLAN] [T]", Short: "Set what was claimed of each done task beside what pawl verified", Args: arguments(0, 2), Annotations: openToSessions,
		RunE: onPlanOrItem(func(cmd *cobra.Command, p *project.Plan, id string) error {
			tasks := p.Tasks
			if id != "" {
				task, err := p.Find(id)
				if err != nil {
					return err
				}
				tasks = []*plan.Task{task}
			}
			reviews, err := audit.Reviews(cmd.Context(), p, tasks)
			if err != nil {
				return err
			}
			return report(cmd, reviews, view.Reviews)
		}),
	})
}
