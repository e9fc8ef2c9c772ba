package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/pawl-run/pawl/cmd/internal/view"
	"github.com/pawl-run/pawl/orchestrator/interactive"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/orchestrator/upkeep"
)

// hookCommand is only the help of what package hookcall does.
func hookCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "hook EVENT", Short: "Answer an agent's hook, whose payload is on stdin",
		Long: `Answer an agent's hook, whose payload is on stdin. It always exits 0.
EVENT is session-start, pre-tool-use, subagent-start, pre-compact or stop; by default, the payload's own.`,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.Flags().Bool("never-delete", false, "refuse commands that delete files")
	cmd.Flags().String("run", "", "the `FOLDER` in which a run left what its session's hooks need")
	return cmd
}

func changing(use, short string, change func(*cobra.Command, *project.Project) (interactive.Changes, error)) *cobra.Command {
	return reporting(&cobra.Command{
		Use: use, Short: short, Args: arguments(0, 0),
		RunE: onProject(func(cmd *cobra.Command, proj *project.Project, _ []string) error {
			changes, err := change(cmd, proj)
			if err != nil {
				return err
			}
			return report(cmd, changes, view.Changes)
		}),
	})
}

func installing(use, short string, install func(*project.Project, *bool) (interactive.Changes, error)) *cobra.Command {
	var neverDelete bool
	cmd := changing(use, short, func(cmd *cobra.Command, proj *project.Project) (interactive.Changes, error) {
		if !cmd.Flags().Changed("with-never-delete") {
			return install(proj, nil)
		}
		return install(proj, &neverDelete)
	})
	cmd.Flags().BoolVar(&neverDelete, "with-never-delete", false, "also refuse commands that delete files; =false takes that out again")
	return cmd
}

func initCommand() *cobra.Command {
	return installing("init", "Add hooks and skills for agents that you start yourself; a run needs none of it", interactive.Init)
}

func updateCommand() *cobra.Command {
	return changing("update", "Bring the installed hooks, skills and plans block up to date",
		func(_ *cobra.Command, proj *project.Project) (interactive.Changes, error) {
			return interactive.Update(proj)
		})
}

func uninstallCommand() *cobra.Command {
	return changing("uninstall", "Take pawl's hooks and skills out, and leave the plans alone",
		func(_ *cobra.Command, proj *project.Project) (interactive.Changes, error) {
			return interactive.Uninstall(proj)
		})
}

func hooksCommand() *cobra.Command {
	status := &cobra.Command{
		Use: "status", Short: "Say where the hooks are installed, and whether they would work", Args: arguments(0, 0), Annotations: openToSessions,
		RunE: onProject(func(cmd *cobra.Command, proj *project.Project, _ []string) error {
			all := interactive.Status(proj)
			return answer(cmd, !slices.ContainsFunc(all, func(in interactive.Installation) bool { return in.Problem != "" }), all, view.Installations)
		}),
	}
	selftest := &cobra.Command{
		Use: "selftest", Short: "Call every hook as an agent would, in a scratch repository", Args: arguments(0, 0), Annotations: openToSessions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			result, err := upkeep.SelftestHooks(cmd.Context())
			if err != nil {
				return err
			}
			return answer(cmd, result.Healthy, result, view.Diagnosis)
		},
	}
	install := installing("install", "Add the hooks, but not the skills, to the agents' settings here", interactive.Install)
	return family("hooks", "Check and try the hooks",
		quietAlias(install, "pawl init"), reporting(status), reporting(selftest))
}
