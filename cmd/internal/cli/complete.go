package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/store/plan"
)

// addCompletion completes the plans, tasks and gates that each command's usage line names.
func addCompletion(cmd *cobra.Command) {
	words := strings.FieldsFunc(cmd.Use, func(r rune) bool { return strings.ContainsRune(" []", r) })
	if len(words) > 1 && words[1] == "PLAN" {
		item := ""
		if len(words) > 2 && (words[2] == "T" || words[2] == "G") {
			item = words[2]
		}
		cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			if len(args) > 0 {
				return itemsOf(cmd, args, item, typed), cobra.ShellCompDirectiveNoFileComp
			}
			// With nothing to offer, the shell completes a plan's path.
			return append(plansOf(cmd, typed), itemsOf(cmd, args, item, typed)...), cobra.ShellCompDirectiveDefault
		}
	}
	for _, flag := range []string{"task", "after"} {
		if cmd.Flags().Lookup(flag) != nil {
			_ = cmd.RegisterFlagCompletionFunc(flag, func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
				return itemsOf(cmd, args, "T", typed), cobra.ShellCompDirectiveNoFileComp
			})
		}
	}
	for _, member := range cmd.Commands() {
		addCompletion(member)
	}
}

func plansOf(cmd *cobra.Command, typed string) (offers []string) {
	if proj, err := openProject(cmd); err == nil {
		for _, source := range proj.Sources() {
			offers = append(offers, source.ID)
		}
	}
	return matching(offers, typed)
}

// itemsOf offers nothing where the plan cannot be read: completion has no place for an error.
func itemsOf(cmd *cobra.Command, args []string, item, typed string) (offers []string) {
	if len(args) > 1 || item == "" {
		return nil
	}
	_ = usePlan(cmd, first(args), plan.Options{Lenient: true}, func(p *project.Plan) error {
		for _, task := range p.Tasks {
			if item == "T" {
				offers = append(offers, cobra.CompletionWithDesc(task.ID, task.Title))
			}
		}
		for _, gate := range p.Gates {
			if item == "G" {
				offers = append(offers, gate.ID)
			}
		}
		return nil
	})
	return matching(offers, typed)
}

func matching(offers []string, typed string) []string {
	return slices.DeleteFunc(offers, func(offer string) bool { return !strings.HasPrefix(offer, typed) })
}
