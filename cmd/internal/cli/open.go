package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pawl-run/pawl/orchestrator/oneoff"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/shared/sandbox"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/plan"
)

func openProject(cmd *cobra.Command) (*project.Project, error) {
	cwd, err := os.Getwd()
	if err != nil {
		return nil, fmt.Errorf("cannot tell the current directory: %w", err)
	}
	return project.Open(cmd.Context(), cwd)
}

// locate finds the plan that arg names. A session's own is not looked for in its worktree,
// which lacks a plan that is not committed, and would give a plan.toml in its root another id.
func locate(ctx context.Context, proj *project.Project, arg string) (plan.Source, error) {
	if own := os.Getenv("PAWL_PLAN"); inSession() && (arg == "" || arg == own) {
		if source, found := proj.LastRunSource(own); found {
			return source, nil
		}
	}
	if arg == "" {
		if source, found := oneoff.Current(ctx, proj); found {
			return source, nil
		}
	}
	return proj.Locate(arg)
}

// locateFor is locate with the command's --tag. One that has no such flag takes a file to mean the part that was run last.
func locateFor(cmd *cobra.Command, proj *project.Project, arg string) (plan.Source, error) {
	// Without its journal, every plan would look as if it had never run.
	if inSession() && os.Getenv(sandbox.StrictVariable) != "" && cmd.Name() != "validate" {
		return plan.Source{}, project.Refuse("`%s` needs the plan's journal, which the strict sandbox hides; "+
			"your prompt says what there is to know, and `git log` what has landed", cmd.CommandPath())
	}
	source, err := locate(cmd.Context(), proj, arg)
	switch tag := cmd.Flags().Lookup("tag"); {
	case err != nil:
	case tag != nil && tag.Changed:
		source = proj.Tagged(source, tag.Value.String())
	case (tag == nil || cmd.Name() == "validate") && arg != "" && arg != source.ID:
		source = proj.LastTagged(source)
	}
	return source, err
}

// usePlan loads the plan that arg names, and closes it after use.
func usePlan(cmd *cobra.Command, arg string, options plan.Options, use func(*project.Plan) error) error {
	proj, err := openProject(cmd)
	if err != nil {
		return err
	}
	source, err := locateFor(cmd, proj, arg)
	if err != nil {
		return err
	}
	return useSource(proj, source, options, use)
}

// useSource loads a plan that is located, and closes it after use.
func useSource(proj *project.Project, source plan.Source, options plan.Options, use func(*project.Plan) error) error {
	// Most of what loading allocates is kept, so collecting as often as usual would find little.
	usual := debug.SetGCPercent(600)
	p, err := proj.Load(source, options)
	debug.SetGCPercent(usual)
	if err != nil {
		return err
	}
	err = use(p)
	return errors.Join(err, p.Close())
}

type runner = func(*cobra.Command, []string) error

// onPlan serves a command whose arguments are [PLAN].
func onPlan(use func(*cobra.Command, *project.Plan) error) runner {
	return func(cmd *cobra.Command, args []string) error {
		return usePlan(cmd, first(args), plan.Options{Lenient: true}, func(p *project.Plan) error { return use(cmd, p) })
	}
}

// onItem serves a command whose arguments are [PLAN] and the id of something in it.
func onItem(use func(cmd *cobra.Command, p *project.Plan, id string) error) runner {
	return func(cmd *cobra.Command, args []string) error {
		last := len(args) - 1
		return onPlan(func(cmd *cobra.Command, p *project.Plan) error { return use(cmd, p, args[last]) })(cmd, args[:last])
	}
}

func first(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}

// required refuses flags that are absent or blank.
func required(cmd *cobra.Command, names ...string) error {
	for _, name := range names {
		if flag := cmd.Flag(name); strings.TrimSpace(flag.Value.String()) == "" {
			return usageError(cmd, fmt.Errorf("--%s is needed: %s", name, flag.Usage))
		}
	}
	return nil
}

// reporting gives a command the --json flag.
func reporting(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().Bool("json", false, "print JSON")
	return cmd
}

func wantsJSON(cmd *cobra.Command) bool {
	asked, _ := cmd.Flags().GetBool("json")
	return asked
}

// report prints a result. One that an interruption has cut into would be wrong, and is not printed.
func report[T any](cmd *cobra.Command, result T, show func(T) string) error {
	if err := context.Cause(cmd.Context()); err != nil {
		return err
	}
	return render(cmd, result, show)
}

// render prints as JSON if that was asked for, and otherwise as show does.
func render[T any](cmd *cobra.Command, result T, show func(T) string) error {
	if !wantsJSON(cmd) {
		_, err := fmt.Fprint(cmd.OutOrStdout(), text.Clean(show(result)))
		return err
	}
	encoder := json.NewEncoder(cmd.OutOrStdout())
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(result)
}

// tell prints one line of result.
func tell(cmd *cobra.Command, format string, args ...any) {
	fmt.Fprintln(cmd.OutOrStdout(), text.Clean(fmt.Sprintf(format, args...)))
}

// tellUnless prints one line of result, or returns the error that took its place.
func tellUnless(err error, cmd *cobra.Command, format string, args ...any) error {
	if err == nil {
		tell(cmd, format, args...)
	}
	return err
}

// onProject serves a command that needs the repository, and no one plan.
func onProject(use func(*cobra.Command, *project.Project, []string) error) runner {
	return func(cmd *cobra.Command, args []string) error {
		proj, err := openProject(cmd)
		if err != nil {
			return err
		}
		return use(cmd, proj, args)
	}
}

// onTask serves a command whose arguments are [PLAN] T.
func onTask(use func(*cobra.Command, *project.Plan, *plan.Task) error) runner {
	return onItem(func(cmd *cobra.Command, p *project.Plan, id string) error {
		task, err := p.Find(id)
		if err != nil {
			return err
		}
		return use(cmd, p, task)
	})
}

// orTheOnlyTask lets a command whose arguments are [PLAN] T go without any, for a plan that has one task.
func orTheOnlyTask(run runner) runner {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			return run(cmd, args)
		}
		var ids []string
		err := usePlan(cmd, "", plan.Options{Lenient: true}, func(p *project.Plan) error {
			for _, task := range p.Tasks {
				ids = append(ids, task.ID)
			}
			return nil
		})
		if err != nil || len(ids) != 1 {
			return errors.Join(fmt.Errorf("usage: %s; T is a task's id, such as %s", cmd.UseLine(), cmp.Or(first(ids), "T1")), err)
		}
		return run(cmd, ids)
	}
}

// onPlanOrItem serves a command whose arguments are [PLAN] [ID]. A lone argument is the plan, if there is one of that name.
func onPlanOrItem(use func(cmd *cobra.Command, p *project.Plan, id string) error) runner {
	return onProject(func(cmd *cobra.Command, proj *project.Project, args []string) error {
		if len(args) == 2 {
			return onItem(use)(cmd, args)
		}
		if _, err := locate(cmd.Context(), proj, first(args)); err != nil && len(args) == 1 {
			if _, err := locate(cmd.Context(), proj, ""); err == nil {
				return onItem(use)(cmd, args)
			}
		}
		return onItem(use)(cmd, append(args, ""))
	})
}
