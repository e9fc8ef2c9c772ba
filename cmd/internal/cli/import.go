package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/pawl-run/pawl/cmd/internal/view"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/orchestrator/status"
	"github.com/pawl-run/pawl/shared/text"
)

func importCommand() *cobra.Command {
	var id, label string
	var checks []string
	cmd := &cobra.Command{
		Use:   "import FILE | --label LABEL",
		Short: "Write another tool's plan as a plan.toml to refine",
		Long: `Write .pawl/plans/<id>/plan.toml from a checklist or a plan in steps, or from a plan of ralphex, spec-kit, Kiro,
OpenSpec, superpowers, GSD, Cursor, BMAD, Backlog.md, Ralph, Task Master, beads, ralphy or planrails.
The file is left as it is.
With --label, the tasks are the open issues that have that label, on GitHub or in Linear, each with its comments.

To run such a file there is no need to import it: ` + "`pawl run FILE`" + ` reads it the same way.`,
		Args: arguments(0, 1),
		RunE: onProject(func(cmd *cobra.Command, proj *project.Project, args []string) error {
			if (label == "") == (len(args) == 0) {
				return usageError(cmd, errors.New("name either a file or a --label"))
			}
			if label != "" {
				return importIssues(cmd, proj, label, id, checks)
			}
			source, err := locateFor(cmd, proj, args[0])
			if err != nil {
				return err
			}
			p, err := proj.Import(source, id, checksFor(cmd, proj, source, checks))
			if err != nil {
				return err
			}
			warn(cmd, p)
			return errors.Join(report(cmd, status.ReadingOf(p, source.Name), view.Reading), p.Close())
		}),
	}
	cmd.Flags().StringVar(&id, "id", "", "the new plan's `ID` (default: from the file's name)")
	cmd.Flags().StringVar(&label, "label", "", "take the open issues, on GitHub or in Linear, that have this `LABEL`")
	cmd.Flags().StringArrayVar(&checks, "check", nil, "a `COMMAND` that must pass for every landing (repeatable)")
	return reporting(tagFlag(cmd))
}

func tagFlag(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().String("tag", "", "the Task Master `TAG` (default master), the beads epic or label, or the Markdown heading, to read")
	return cmd
}

func warn(cmd *cobra.Command, p *project.Plan) {
	for _, warning := range p.Warnings {
		cmd.PrintErrln(text.Clean(warning.String()))
	}
}

// announce says how a plan was read, before it is run.
func announce(cmd *cobra.Command, p *project.Plan) {
	if p.Format != "" {
		cmd.PrintErr(text.Clean(view.Reading(status.ReadingOf(p, p.Source.Name))))
	}
	warn(cmd, p)
}
