package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/orchestrator/travel"
	"github.com/pawl-run/pawl/shared/text"
)

func syncCommand() *cobra.Command {
	var remote string
	cmd := &cobra.Command{
		Use: "sync [PLAN]", Short: "Push or fetch the branch and journal of a plan, or of all", Args: arguments(0, 1),
		RunE: onProject(func(cmd *cobra.Command, proj *project.Project, args []string) error {
			ids, err := travel.Plans(cmd.Context(), proj, remote)
			if err != nil {
				return err
			}
			if len(args) == 1 && slices.Contains(ids, args[0]) {
				ids = args
			} else if len(args) == 1 {
				source, err := proj.Locate(args[0])
				if err != nil {
					return err
				}
				ids = []string{source.ID}
			}
			results := []travel.Result{}
			var failures []error
			for _, id := range ids {
				if result, err := travel.Sync(cmd.Context(), proj, id, remote); err != nil {
					failures = append(failures, err)
				} else {
					results = append(results, result)
				}
			}
			if len(ids) == 0 {
				cmd.PrintErrln("no plan has a journal yet, here or there")
			}
			return errors.Join(append(failures, report(cmd, results, showSync))...)
		}),
	}
	cmd.Flags().StringVar(&remote, "remote", "origin", "the git remote's `NAME` or URL")
	return reporting(cmd)
}

func showSync(results []travel.Result) string {
	var out strings.Builder
	for _, r := range results {
		fmt.Fprintf(&out, "plan %s: sent %s, received %s\n", r.Plan, text.Count(r.Sent, "event"), text.Count(r.Received, "event"))
		for _, note := range r.Notes {
			fmt.Fprintf(&out, "  %s\n", note)
		}
	}
	return out.String()
}
