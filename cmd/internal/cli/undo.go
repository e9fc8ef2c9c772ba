package cli

import (
	"github.com/spf13/cobra"

	"github.com/pawl-run/pawl/orchestrator/hand"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/plan"
)

func taskUndoCommand() *cobra.Command {
	var undoing hand.Undoing
	cmd := &cobra.Command{
		Use: "undo [PLAN] T --reason TEXT", Short: "Take a landed task out again, by a new commit that passes the gates",
		Example: `  pawl task undo T2 --reason "The discount applies twice"`,
		Args:    arguments(1, 2),
		RunE: onTask(func(cmd *cobra.Command, p *project.Plan, task *plan.Task) error {
			if err := required(cmd, "reason"); err != nil {
				return err
			}
			undone, err := hand.Undo(cmd.Context(), p, task, undoing)
			return tellUnless(err, cmd, "took %s out of %s with commit %s; blocked now: %[1]s\n"+
				"`pawl task retry %[4]s %[5]s --note \"…\"` has it done anew, and `pawl task drop %[4]s %[5]s --reason \"…\"` gives it up",
				text.List(undone.Tasks, 20), p.Branch(), git.Short(undone.Commit), p.ID, task.ID)
		}),
	}
	cmd.Flags().StringVar(&undoing.Reason, "reason", "", "why the work is taken out; the task's next session is told")
	cmd.Flags().BoolVar(&undoing.WithDependants, "with-dependants", false, "also take out the done tasks that come after it")
	return cmd
}
