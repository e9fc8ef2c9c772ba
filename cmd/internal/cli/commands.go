package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pawl-run/pawl/cmd/internal/view"
	"github.com/pawl-run/pawl/orchestrator/status"
	"github.com/pawl-run/pawl/shared/shell"
	"github.com/pawl-run/pawl/shared/text"
)

type builders = []func() *cobra.Command

// taught is the title of the commands that `pawl --help` lists. There are at most twelve, and each has an example.
const taught = "A day's work"

// groups are those of `pawl help all`, in order.
var groups = []struct {
	title    string
	commands builders
}{
	{taught, builders{
		demoCommand, doctorCommand, planCommand, approveCommand, runCommand, watchCommand,
		statusCommand, whyCommand, logsCommand, taskCommand, reportCommand, landCommand,
	}},
	{"Plans", builders{
		listCommand, validateCommand, newCommand, importCommand, graphCommand, gateCommand, conditionCommand,
		activateCommand, pauseCommand, closeCommand, abandonCommand,
	}},
	{"Pull requests and issues", builders{submitCommand, addressCommand, readyCommand, saveCommand}},
	{"Roles and objectives", builders{resumeCommand, askCommand, objectiveCommand}},
	{"Memory", builders{
		logCommand, learnCommand, decideCommand, learningsCommand, tellCommand, briefCommand, agentBriefCommand,
	}},
	{"Hooks", builders{initCommand, hooksCommand, updateCommand, uninstallCommand, hookCommand}},
	{"Upkeep", builders{
		auditCommand, syncCommand, limitsCommand, cleanCommand, schemaCommand, selftestCommand, versionCommand,
	}},
}

func newRoot() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{Use: "pawl", Annotations: openToSessions, RunE: showOverview}
	for _, group := range groups {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title + ":"})
		for _, build := range group.commands {
			command := build()
			command.GroupID = group.title
			root.AddCommand(command)
		}
	}
	root.AddCommand(quietAlias(reviewCommand(), "pawl why"))
	addHelp(root)
	addCompletion(root)
	return root
}

// quietAlias keeps a command working as it is, and out of the lists, because another one is taught for its job.
func quietAlias(cmd *cobra.Command, taughtName string) *cobra.Command {
	cmd.Hidden = true
	cmd.Long = cmd.Short + ".\n`" + taughtName + "` does the same job, and is the command that the manual teaches."
	cmd.Short = "Use `" + taughtName + "`"
	return cmd
}

// showOverview serves bare `pawl`. Where there is no plan to tell of, the help says how to start.
func showOverview(cmd *cobra.Command, _ []string) error {
	proj, err := openProject(cmd)
	if err != nil || inSession() {
		return cmd.Help()
	}
	plans := status.Overview(cmd.Context(), proj)
	if err := cmd.Context().Err(); err != nil {
		return err
	}
	objectives := status.OpenObjectives(proj, plans)
	if len(plans)+len(objectives) == 0 {
		return cmd.Help()
	}
	_, err = fmt.Fprint(cmd.OutOrStdout(), text.Clean(view.Overview(plans, objectives)))
	return err
}

// misnamed refuses a command line that lacks its first word, such as `pawl retry T` or `pawl --do …`, and names the
// whole one. Cobra suggests only commands that are spelled alike.
func misnamed(root *cobra.Command, args []string) error {
	if _, _, err := root.Find(args); len(args) == 0 || err == nil && args[0] != "--do" {
		return nil
	}
	meant := func(words ...string) error {
		return fmt.Errorf("unknown command %q; did you mean `%s`?", args[0], shell.Quote(words...))
	}
	if args[0] == "do" || args[0] == "--do" {
		return meant(append([]string{"pawl", "run", "--do"}, args[1:]...)...)
	}
	if strings.Contains(args[0], " ") {
		return meant(append([]string{"pawl", "run", "--do"}, args...)...)
	}
	if taskMember(root, args[0]) != nil {
		return meant(append([]string{"pawl", "task"}, args...)...)
	}
	return nil
}

// taskMember returns the command `pawl task NAME`, or nil.
func taskMember(root *cobra.Command, name string) *cobra.Command {
	if member, _, _ := root.Find([]string{"task", name}); member.Name() == name {
		return member
	}
	return nil
}
