package importer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pawl-run/pawl/shared/shell"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/importer/internal/draft"
	"github.com/pawl-run/pawl/store/plan"
)

// missingProof asks for --check if an open task has nothing to prove it. The guesses come along, as they say what was passed over.
func missingProof(src plan.Source, d *draft.Plan, parsed *plan.Plan) (problems plan.Problems) {
	var unproved []string
	for _, task := range d.Tasks {
		if isOpen(task) && task.Gate+task.Check+task.Manual == "" {
			unproved = append(unproved, task.ID)
		}
	}
	if len(unproved) == 0 || len(parsed.Checks) > 0 {
		return nil
	}
	for _, guess := range d.Guesses {
		problems = append(problems, plan.Problem{File: src.Name, Message: guess, Warning: true})
	}
	message := fmt.Sprintf("read as %s, but it has no usable check to prove %s; give one with --check 'COMMAND'", d.Format, text.List(unproved, 4))
	if slices.Sort(d.Suggested); len(d.Suggested) > 0 {
		var flags []string
		for _, command := range slices.Compact(d.Suggested) {
			flags = append(flags, shell.Quote("--check", command))
		}
		message += "\n  the plan mentions: " + strings.Join(flags[:min(len(flags), 5)], " ")
	}
	return append(problems, plan.Problem{File: src.Name, Message: message})
}
