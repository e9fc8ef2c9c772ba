package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/pawl-run/pawl/cmd/internal/view"
	"github.com/pawl-run/pawl/orchestrator/project"
)

func logsCommand() *cobra.Command {
	var logs view.Logs
	cmd := &cobra.Command{
		Use: "logs [PLAN] T", Short: "Show what a task's agent and gates printed", Args: arguments(0, 2), Annotations: openToSessions,
		Example: `  pawl logs T2
  pawl logs export T2 --attempt 1 --prompt`,
		RunE: orTheOnlyTask(onItem(func(cmd *cobra.Command, p *project.Plan, id string) error {
			if _, err := p.Find(id); err != nil {
				return err
			}
			attempts := len(p.Store.Task(id).Attempts)
			switch {
			case attempts == 0 && (!logs.Follow || !p.Dir.Running()):
				return project.Refuse("task %s has had no session yet; `%s` starts one", id, p.Continuation())
			case logs.Attempt < 0 || logs.Attempt > attempts:
				return usageError(cmd, fmt.Errorf("task %s has attempts 1 to %d", id, attempts))
			case wantsJSON(cmd):
				return report(cmd, view.Attempts(p, id), nil)
			}
			return logs.Write(cmd.Context(), cmd.OutOrStdout(), p, id)
		})),
	}
	cmd.Flags().BoolVarP(&logs.Follow, "follow", "f", false, "go on printing until the task lands or stops")
	cmd.Flags().IntVar(&logs.Attempt, "attempt", 0, "show only attempt `N`")
	cmd.Flags().BoolVar(&logs.Prompt, "prompt", false, "show the prompts too")
	cmd.Flags().BoolVar(&logs.Raw, "raw", false, "print only the agent's own stream, of the last attempt unless one is named")
	return reporting(cmd)
}
