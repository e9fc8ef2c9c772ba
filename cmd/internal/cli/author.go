package cli

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/pawl-run/pawl/cmd/internal/view"
	"github.com/pawl-run/pawl/gates/conditions"
	"github.com/pawl-run/pawl/orchestrator/lifecycle"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/store/plan"
)

// splitCommas splits the values of a flag at commas, but not at those in a glob's braces.
func splitCommas(values []string) (items []string) {
	for _, value := range values {
		depth := 0
		for _, item := range strings.FieldsFunc(value, func(r rune) bool {
			depth += map[rune]int{'{': 1, '}': -1}[r]
			return r == ',' && depth == 0
		}) {
			if item = strings.TrimSpace(item); item != "" {
				items = append(items, item)
			}
		}
	}
	return items
}

func newCommand() *cobra.Command {
	var title string
	var paths []string
	cmd := &cobra.Command{
		Use: "new ID --title TEXT", Short: "Start a plan with a PLAN.md and conditions of done", Args: arguments(1, 1),
		RunE: onProject(func(cmd *cobra.Command, proj *project.Project, args []string) error {
			if err := required(cmd, "title"); err != nil {
				return err
			}
			source, err := lifecycle.New(proj, args[0], strings.Join(strings.Fields(title), " "), splitCommas(paths))
			if err != nil {
				return err
			}
			tell(cmd, "wrote %s, and PLAN.md beside it\nNext: fill in PLAN.md; then `pawl gate add %s …` and `pawl task add %[2]s …`", source.Name, source.ID)
			return nil
		}),
	}
	cmd.Flags().StringVar(&title, "title", "", "what the plan is for, in a line")
	cmd.Flags().StringArrayVar(&paths, "paths", nil, "`GLOBS`, with commas between, where the work lies")
	return cmd
}

func taskAddCommand() *cobra.Command {
	var task plan.Task
	cmd := &cobra.Command{
		Use: "add [PLAN] --title TEXT", Short: "Add a task to the plan file", Args: arguments(0, 1),
		Example: `  pawl task add --title "Add --csv to the orders command" --check "go test ./cmd/orders" --after T1`,
		RunE: onPlan(func(cmd *cobra.Command, p *project.Plan) error {
			if err := required(cmd, "title"); err != nil {
				return err
			}
			task.Hints, task.Files, task.After = splitCommas(task.Hints), splitCommas(task.Files), splitCommas(task.After)
			if err := lifecycle.AddTask(p, &task); err != nil {
				return err
			}
			tell(cmd, "added task %s: %s", task.ID, task.Title)
			if run := p.Store.LastRun; p.Dir.Running() && run.TakesAll() {
				tell(cmd, "the live run takes that up")
			}
			return nil
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&task.Title, "title", "", "what is to be done, in a line")
	flags.StringVar(&task.ID, "id", "", "its id (default: the next of T1, T2…)")
	flags.StringVar(&task.Prompt, "prompt", "", "the instructions")
	flags.StringVar(&task.Gate, "gate", "", "the `ID` of the gate that proves it")
	flags.StringVar(&task.Check, "check", "", "a `COMMAND` that proves it")
	flags.StringVar(&task.Manual, "manual", "", "who checks it, and how, where no command can")
	flags.StringArrayVar(&task.Hints, "hints", nil, "`GLOBS`, with commas between, that it will probably change")
	flags.StringArrayVar(&task.Files, "files", nil, "a fence: the only `GLOBS`, with commas between, that it may change")
	flags.StringArrayVar(&task.After, "after", nil, "`TASKS`, with commas between, that come first")
	flags.StringVar(&task.Effort, "effort", "", "the reasoning effort to ask of the agent")
	flags.StringVar(&task.Stream, "stream", "", "a label to group and select by")
	flags.StringArrayVar(&task.DoneWhen, "done-when", nil, "a condition of done of its own (repeatable)")
	flags.BoolVar(&task.FailsFirst, "fails-first", false, "its gate must be red before the work")
	flags.BoolVar(&task.AllowEmpty, "allow-empty", false, "it may change nothing")
	return cmd
}

func gateAddCommand() *cobra.Command {
	var gate plan.Gate
	var knownFail plan.KnownFail
	cmd := &cobra.Command{
		Use: "add [PLAN] --command COMMAND", Short: "Add a gate to the plan file", Args: arguments(0, 1),
		RunE: onPlan(func(cmd *cobra.Command, p *project.Plan) error {
			if err := required(cmd, "command"); err != nil {
				return err
			}
			if knownFail.Break != "" && !cmd.Flags().Changed("known-fail-exit") {
				knownFail.Exit = 0
			}
			if knownFail.Run+knownFail.Break+knownFail.Why != "" {
				gate.KnownFail = &knownFail
			}
			if err := lifecycle.AddGate(p, &gate); err != nil {
				return err
			}
			tell(cmd, "added gate %s; `pawl gate verify %s %[1]s` shows whether it can fail", gate.ID, p.ID)
			return nil
		}),
	}
	flags := cmd.Flags()
	flags.StringVar(&gate.Run, "command", "", "the command, whose exit code is the answer")
	flags.StringVar(&gate.ID, "id", "", "its id (default: the next of G1, G2…)")
	flags.StringVar(&gate.Question, "question", "", "what the command literally answers")
	flags.StringVar(&gate.NotTheSameAs, "not", "", "the nearby question that it does not answer")
	flags.StringVar(&gate.CouldPassWhileWrongIf, "wrong", "", "how it could pass while the work is wrong")
	flags.StringVar((*string)(&gate.Kind), "kind", "", "static, runtime, reality or report")
	flags.StringVar(&knownFail.Break, "break", "", "a `COMMAND` that spoils a scratch checkout, after which the gate must fail")
	flags.StringVar(&knownFail.Run, "known-fail", "", "a separate `COMMAND` that must fail")
	flags.StringVar(&knownFail.Why, "known-fail-why", "", "why that case fails")
	flags.IntVar(&knownFail.Exit, "known-fail-exit", 1, "the exit code with which it must fail; any, by default, with --break")
	flags.StringVar(&gate.StdoutMatches, "stdout-matches", "", "a `REGEXP` that the output must match")
	flags.DurationVar(&gate.Timeout, "timeout", time.Duration(0), "the limit for one run")
	return cmd
}

func conditionCommand() *cobra.Command {
	var statement string
	add := &cobra.Command{
		Use: "add [PLAN] --statement TEXT", Short: "Add a condition for the tasks that are not done yet", Args: arguments(0, 1),
		RunE: onPlan(func(cmd *cobra.Command, p *project.Plan) error {
			if err := required(cmd, "statement"); err != nil {
				return err
			}
			id, err := lifecycle.AddCondition(p, statement)
			return tellUnless(err, cmd, "added condition %s; tasks that are done are not held to it", id)
		}),
	}
	add.Flags().StringVar(&statement, "statement", "", "what must hold")
	list := reporting(&cobra.Command{
		Use: "list [PLAN]", Short: "List the plan's conditions of done", Args: arguments(0, 1), Annotations: openToSessions,
		RunE: onPlan(func(cmd *cobra.Command, p *project.Plan) error {
			var all []view.Condition
			for _, condition := range conditions.BuiltIn {
				all = append(all, view.Condition{ID: condition.ID, Statement: condition.Statement, CheckedByPawl: true})
			}
			for _, condition := range p.Conditions {
				all = append(all, view.Condition{ID: condition.ID, Statement: condition.Statement})
			}
			return report(cmd, all, view.Conditions)
		}),
	})
	drop := &cobra.Command{
		Use: "drop [PLAN] C", Short: "Comment a condition out", Args: arguments(1, 2),
		RunE: onItem(func(cmd *cobra.Command, p *project.Plan, id string) error {
			return tellUnless(lifecycle.DropCondition(p, id), cmd, "dropped condition %s; it stays in %s as a comment", id, p.Source.Name)
		}),
	}
	return family("condition", "List, add or drop conditions of done", list, add, drop)
}

func schemaCommand() *cobra.Command {
	var write bool
	cmd := &cobra.Command{
		Use: "schema", Short: "Print the JSON Schema of plan files, for editors", Args: arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			schema, err := plan.Schema()
			if err != nil || !write {
				_, _ = cmd.OutOrStdout().Write(schema)
				return err
			}
			proj, err := openProject(cmd)
			if err != nil {
				return err
			}
			dir := filepath.Join(proj.Repo.Root, ".pawl")
			if err := os.MkdirAll(dir, 0o777); err != nil {
				return err
			}
			return tellUnless(os.WriteFile(filepath.Join(dir, "plan.schema.json"), schema, 0o666), cmd,
				"wrote .pawl/plan.schema.json; start a plan with the line `#:schema ../../plan.schema.json` to use it")
		},
	}
	cmd.Flags().BoolVar(&write, "write", false, "write it to .pawl/plan.schema.json")
	return reporting(cmd)
}
