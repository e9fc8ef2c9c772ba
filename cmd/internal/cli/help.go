package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// introduction, the taught commands and moreHelp must fit a terminal of 80 by 24.
const (
	introduction = `pawl runs coding tasks unattended, and lands only work that passes your tests.

To start, type this in a git repository:
  pawl run --do "Reject empty e-mail addresses"
`
	moreHelp = "Type `pawl` alone to see where your plans stand, and what to type next.\n" +
		"`pawl help COMMAND` has examples, and `pawl help all` the other commands.\n" +
		"Add --debug to any command to log what it does.\n"
)

// addHelp gives the top of the tree a short help and a full one, and sorts long lists of flags into sections.
func addHelp(root *cobra.Command) {
	standard := root.HelpFunc()
	root.SetHelpFunc(func(cmd *cobra.Command, args []string) {
		if cmd == root {
			writeShortHelp(cmd.OutOrStdout(), root)
		} else {
			standard(cmd, args)
		}
	})
	cobra.AddTemplateFunc("flagSections", flagSections)
	root.SetUsageTemplate(usageTemplate)
	root.SetHelpCommand(helpCommand(root))
}

const usageTemplate = `Usage:
  {{if .HasAvailableSubCommands}}{{.CommandPath}} COMMAND{{else}}{{.UseLine}}{{end}}
{{with .Example}}
Examples:
{{.}}
{{end}}{{if .HasAvailableSubCommands}}
Commands:
{{range .Commands}}{{if .IsAvailableCommand}}  {{rpad .Name .NamePadding}} {{.Short}}
{{end}}{{end}}{{end}}{{flagSections .}}`

func helpCommand(root *cobra.Command) *cobra.Command {
	return &cobra.Command{
		Use: "help [COMMAND | all]", Short: "Show a command's help, or list all commands",
		ValidArgsFunction: func(_ *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			parent, _, _ := root.Find(args)
			var offers []string
			if len(args) == 0 {
				offers = append(offers, "all")
			}
			for _, cmd := range parent.Commands() {
				if cmd.IsAvailableCommand() {
					offers = append(offers, cmd.Name())
				}
			}
			return matching(offers, typed), cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if slices.Equal(args, []string{"all"}) {
				writeFullHelp(cmd.OutOrStdout(), root)
				return nil
			}
			asked, _, err := root.Find(args)
			if err != nil {
				asked = taskMember(root, args[0])
			}
			if asked == nil { // This has always ended with 0, on which a script may rely.
				cmd.PrintErrf("pawl: there is no command %q; `pawl help all` lists them\n", args[0])
				return nil
			}
			asked.InitDefaultHelpFlag()
			return asked.Help()
		},
	}
}

func writeShortHelp(out io.Writer, root *cobra.Command) {
	fmt.Fprintf(out, "%s\nCommands, in the order of a day's work:\n", introduction)
	for _, cmd := range root.Commands() {
		if cmd.GroupID == taught {
			fmt.Fprintf(out, "  %-9s%s\n", cmd.Name(), cmd.Short)
		}
	}
	fmt.Fprint(out, "\n"+moreHelp)
}

func writeFullHelp(out io.Writer, root *cobra.Command) {
	columns := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	defer columns.Flush()
	fmt.Fprintln(columns, "All of pawl's commands. `pawl help COMMAND` has the flags of each.")
	section := func(title string, belongs func(top, cmd *cobra.Command) bool) {
		fmt.Fprintf(columns, "\n%s\n", title)
		for _, top := range root.Commands() {
			for _, cmd := range append([]*cobra.Command{top}, top.Commands()...) {
				if belongs(top, cmd) {
					fmt.Fprintf(columns, "  %s\t%s\n", nameOf(cmd), cmd.Short)
				}
			}
		}
	}
	for _, group := range root.Groups() {
		section(group.Title, func(top, cmd *cobra.Command) bool { return top.GroupID == group.ID && !cmd.Hidden })
	}
	section("Help:", func(top, cmd *cobra.Command) bool { return top == cmd && top.GroupID == "" && !cmd.Hidden })
	section("Other names, which keep working:", func(_, cmd *cobra.Command) bool { return isQuietAlias(cmd) })
}

// nameOf is what follows "pawl" on a command line.
func nameOf(cmd *cobra.Command) string { return strings.TrimPrefix(cmd.CommandPath(), "pawl ") }

// isQuietAlias is false of other hidden commands, such as the agent of the demo.
func isQuietAlias(cmd *cobra.Command) bool {
	return cmd.Hidden && strings.HasPrefix(cmd.Short, "Use `")
}

// sections sort the flags of the commands that run a plan. Those that are not named here come first.
var sections = []struct{ title, flags string }{
	{"Agent", "agent agent-cmd model profile sandbox"},
	{"Proof", "require review mutate tests-first allow-red-base"},
	{"Going on unattended", "retries mend wait fail-fast"},
	{"Branch", "base update adopt"},
	{"Limits", "jobs gate-jobs batch timeout stall max-wait max-tasks max-cost max-tokens max-time " +
		"max-task-cost max-task-tokens max-task-time"},
	{"Workers", "remote git agent-queue gate-queue"},
}

// flagSections is a command's flags as its help shows them.
func flagSections(cmd *cobra.Command) string {
	const first = "Flags"
	titles, titleOf := []string{first}, map[string]string{}
	if runsPlan := cmd.Flags().Lookup("jobs") != nil; runsPlan {
		for _, section := range sections {
			titles = append(titles, section.title)
			for name := range strings.FieldsSeq(section.flags) {
				titleOf[name] = section.title
			}
		}
	}
	var out strings.Builder
	for _, title := range titles {
		set := pflag.NewFlagSet(title, pflag.ContinueOnError)
		set.SortFlags = false
		add := func(flag *pflag.Flag) {
			if flag.Name != "help" && cmp.Or(titleOf[flag.Name], first) == title {
				set.AddFlag(flag)
			}
		}
		cmd.NonInheritedFlags().VisitAll(add)
		cmd.InheritedFlags().VisitAll(add)
		if set.HasAvailableFlags() {
			fmt.Fprintf(&out, "\n%s:\n%s", title, set.FlagUsages())
		}
	}
	return out.String()
}
