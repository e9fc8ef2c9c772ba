package cli

import "github.com/spf13/cobra"

// The groups of `pawl --help`, in order.
var groups = []struct {
	title    string
	commands []func() *cobra.Command
}{
	{"Everyday", []func() *cobra.Command{runCommand, statusCommand, watchCommand, logsCommand, whyCommand, reportCommand, reviewCommand, validateCommand, taskCommand, demoCommand}},
	{"Stages", []func() *cobra.Command{planCommand, approveCommand, resumeCommand, askCommand, objectiveCommand}},
	{"Planning", []func() *cobra.Command{
		newCommand, importCommand, listCommand, graphCommand, gateCommand, conditionCommand, activateCommand, pauseCommand, closeCommand, abandonCommand,
	}},
	{"Delivery", []func() *cobra.Command{landCommand, saveCommand, submitCommand, readyCommand, addressCommand}},
	{"Memory", []func() *cobra.Command{logCommand, learnCommand, decideCommand, learningsCommand, tellCommand, briefCommand, agentBriefCommand}},
	{"Hooks", []func() *cobra.Command{initCommand, hooksCommand, updateCommand, uninstallCommand, hookCommand}},
	{"Upkeep", []func() *cobra.Command{auditCommand, syncCommand, limitsCommand, doctorCommand, cleanCommand, schemaCommand, selftestCommand, versionCommand}},
}

func newRoot() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use: "pawl",
		Long: `pawl runs a plan of coding tasks unattended. Each task gets a fresh agent in its own git
worktree, and the branch pawl/<plan> moves only to commits on which pawl ran the gates itself.

Write plan.toml, and type ` + "`pawl run`" + `:

  [[task]]
  id = "T1"
  title = "Reject empty e-mail addresses at sign-up"
  hints = ["signup/**"]
  check = "go test ./signup"`,
	}
	for _, group := range groups {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title + ":"})
		for _, build := range group.commands {
			command := build()
			command.GroupID = group.title
			root.AddCommand(command)
		}
	}
	addCompletion(root)
	return root
}
