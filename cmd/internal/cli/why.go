package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/pawl-run/pawl/cmd/internal/view"
	"github.com/pawl-run/pawl/orchestrator/audit"
	"github.com/pawl-run/pawl/orchestrator/driver"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/plan"
)

func whyCommand() *cobra.Command {
	return reporting(&cobra.Command{
		Use: "why [PLAN] T", Short: "Say why a task waits, or what shows that it is done", Args: arguments(0, 2), Annotations: openToSessions,
		Example: `  pawl why T2
  pawl why export T2`,
		RunE: orTheOnlyTask(onTask(func(cmd *cobra.Command, p *project.Plan, task *plan.Task) error {
			settings, err := p.Settings()
			if err != nil {
				return err
			}
			explanations, err := driver.Why(cmd.Context(), p, settings, task)
			if err != nil {
				return err
			}
			if wantsJSON(cmd) {
				return report(cmd, explanations, nil)
			}
			evidence, err := evidenceOf(cmd, p, task)
			if err != nil {
				return err
			}
			return report(cmd, explanations, func([]driver.Explanation) string {
				var lines []string
				for _, e := range explanations {
					lines = append(lines, e.Task+": "+text.Line(e.Why))
				}
				return strings.Join(lines, "\n  ") + "\n" + evidence
			})
		})),
	})
}

// evidenceOf sets what was claimed of a done task beside what pawl verified. It is empty for any other task.
func evidenceOf(cmd *cobra.Command, p *project.Plan, task *plan.Task) (string, error) {
	reviews, err := audit.Reviews(cmd.Context(), p, []*plan.Task{task})
	if err != nil || len(reviews) == 0 {
		return "", err
	}
	return "\n" + strings.TrimSpace(view.Reviews(reviews)) + "\n", nil
}
