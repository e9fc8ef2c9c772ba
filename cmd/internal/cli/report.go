package cli

import (
	"bytes"
	"cmp"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/pawl-run/pawl/cmd/internal/page"
	"github.com/pawl-run/pawl/orchestrator/project"
	morning "github.com/pawl-run/pawl/orchestrator/report"
	"github.com/pawl-run/pawl/orchestrator/status"
)

func reportCommand() *cobra.Command {
	var file string
	cmd := &cobra.Command{
		Use: "report [PLAN]", Short: "Write up a plan's runs, as Markdown or as one HTML page", Args: arguments(0, 1),
		SuggestFor: []string{"diff"},
		Example: `  pawl report
  pawl report export --html report.html`,
		RunE: onPlan(func(cmd *cobra.Command, p *project.Plan) error {
			gathered, err := morning.Of(cmd.Context(), p)
			if err := cmp.Or(err, cmd.Context().Err()); err != nil {
				return err
			}
			if file == "" {
				return report(cmd, gathered, page.Markdown)
			}
			var html bytes.Buffer
			if err := page.HTML(&html, gathered); err != nil {
				return err
			}
			return tellUnless(os.WriteFile(file, html.Bytes(), 0o666), cmd, "wrote %s", file)
		}),
	}
	cmd.Flags().StringVar(&file, "html", "", "write one self-contained page to `FILE`")
	return reporting(cmd)
}

func graphCommand() *cobra.Command {
	var format string
	cmd := &cobra.Command{
		Use: "graph [PLAN]", Short: "Print the dependency graph, for Mermaid or Graphviz", Args: arguments(0, 1), Annotations: openToSessions,
		RunE: onPlan(func(cmd *cobra.Command, p *project.Plan) error {
			draw := map[string]func(status.Plan) string{"mermaid": page.Mermaid, "dot": page.DOT}[format]
			if draw == nil {
				return usageError(cmd, errors.New("--format must be mermaid or dot"))
			}
			now, err := status.Of(cmd.Context(), p)
			if err != nil {
				return err
			}
			return report(cmd, now, draw)
		}),
	}
	cmd.Flags().StringVar(&format, "format", "mermaid", "mermaid or dot")
	return reporting(cmd)
}
