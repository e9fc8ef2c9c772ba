package oneoff

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/plan"
)

const longestTitle = 72

// testAdvice stands for the acceptance test that the author of a plan would have named. Without one, work is at best green.
const testAdvice = "If this changes behaviour that no test covers yet, add a test that fails without your change."

// tasksOf gives the tasks no hints, so they run one at a time, in the order in which they were typed.
func tasksOf(wishes []string) (tasks []*plan.Task, err error) {
	for i, wish := range wishes {
		if !utf8.ValidString(wish) {
			return nil, errors.New("the text of --do is not UTF-8; check the encoding of your terminal, or of the file that it came from")
		}
		wish = strings.TrimSpace(strings.ReplaceAll(wish, "\r\n", "\n"))
		firstLine, _, _ := strings.Cut(wish, "\n")
		task := &plan.Task{ID: fmt.Sprint("T", i+1), Title: text.Clip(text.Line(firstLine), longestTitle)}
		if task.Title == "" {
			return nil, errors.New(`--do is empty; say what is to be done, as in --do "Reject empty e-mail addresses"`)
		}
		task.Prompt = wish + "\n\n" + testAdvice
		tasks = append(tasks, task)
	}
	return tasks, nil
}

// plan returns the earlier plan, if any, with the tasks that it lacks and the check that was asked for.
// The command is each task's own check, and not one of the plan's checks, which would have to pass before any work:
// a common wish is to mend a test that fails.
func (r Request) plan(ctx context.Context, proj *project.Project, wanted []*plan.Task, earlier *plan.Plan) (*plan.Plan, error) {
	made := &plan.Plan{Title: wanted[0].Title}
	if earlier != nil {
		made = new(*earlier)
		made.Tasks = nil
		for _, task := range earlier.Tasks {
			made.Tasks = append(made.Tasks, new(*task))
		}
	}
	check := allOf(r.Checks)
	if check == "" && earlier != nil {
		check = earlier.Tasks[0].Check
	}
	if check == "" && len(r.Checks) == 0 {
		inferred, err := proj.InferCheck(ctx, r.Base)
		if err != nil {
			return nil, err
		}
		check = inferred.Command
		r.Say(inferred.String())
	} else {
		r.Say("test command: " + check)
	}
	for i, task := range wanted {
		if i == len(made.Tasks) {
			task.Check, made.Tasks = check, append(made.Tasks, task)
		} else if len(r.Checks) > 0 {
			made.Tasks[i].Check = check
		}
	}
	return made, nil
}

// allOf makes one command that fails if any of them does. Each has a shell of its own, as it would in a gate of its own.
func allOf(commands []string) string {
	if len(commands) < 2 {
		return strings.Join(commands, "")
	}
	var subshells []string
	for _, command := range commands {
		if strings.ContainsAny(command, "#\n") { // A comment or a here-document would swallow the bracket.
			command += "\n"
		}
		subshells = append(subshells, "( "+command+" )")
	}
	return strings.Join(subshells, "; ") // With && between them, a subshell would go on after a failure.
}
