package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/pawl-run/pawl/cmd/internal/view"
	"github.com/pawl-run/pawl/orchestrator/driver"
	"github.com/pawl-run/pawl/orchestrator/notify"
	"github.com/pawl-run/pawl/orchestrator/oneoff"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/orchestrator/status"
	"github.com/pawl-run/pawl/shared/shell"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
)

func runCommand() *cobra.Command {
	var f runFlags
	var wishes []string
	cmd := &cobra.Command{
		Use:   "run [PLAN]",
		Short: "Run a plan or continue it; with --do, no plan is needed",
		Long: `Run a plan. Each task gets a fresh agent in a worktree of its own, and lands on the branch
pawl/<plan> if it passes its gates. The same command continues after any end.

With --do there is no need for a plan: pawl makes one, and proves each task with the project's
test command. PLAN may also be a Markdown checklist or another tool's plan file.

The exit code is 0 if all is done, 1 if something failed, 2 for wrong usage or a fault of the
environment, 3 if the rest waits for a person, 4 if a budget ran out, and 130 after Ctrl-C.`,
		Example: `  pawl run --do "Reject empty e-mail addresses"
  pawl run --do "Fix the rounding" --check "make test" --agent codex
  pawl run plan.toml --dry-run
  pawl run --max-cost 20`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(wishes) > 0 && len(args) > 0 {
				return usageError(cmd, fmt.Errorf("--do makes a plan of its own, so it takes no %q; "+
					"put the task's words in quotes, or add the task to a plan with `pawl task add`", args[0]))
			}
			return arguments(0, 1)(cmd, args)
		},
		RunE: onProject(func(cmd *cobra.Command, proj *project.Project, args []string) error {
			if len(wishes) > 0 {
				return f.runWishes(cmd, proj, wishes)
			}
			source, err := locateFor(cmd, proj, first(args))
			if err != nil {
				return f.explainNotFound(err, first(args))
			}
			return f.runSource(cmd, proj, source, checksFor(cmd, proj, source, f.Checks))
		}),
	}
	cmd.Flags().StringArrayVar(&wishes, "do", nil, "make a plan with this `TASK`, in your own words, and run it (repeatable)")
	return f.register(cmd)
}

func (f *runFlags) runWishes(cmd *cobra.Command, proj *project.Project, wishes []string) error {
	request := oneoff.Request{
		Tasks: wishes, Checks: f.Checks, Base: f.Base, DryRun: f.dryRun,
		Say: func(line string) { cmd.PrintErrln(text.Clean(line)) },
	}
	return oneoff.Use(cmd.Context(), proj, request, func(source plan.Source) error {
		return f.runSource(cmd, proj, source, nil)
	})
}

func (f *runFlags) runSource(cmd *cobra.Command, proj *project.Project, source plan.Source, checks []string) error {
	return useSource(proj, source, plan.Options{ExtraChecks: checks}, func(p *project.Plan) error {
		if err := f.settle(cmd, p.Settings); err != nil {
			return err
		}
		return f.drive(cmd, p)
	})
}

// explainNotFound says what was probably meant by an argument that names no plan.
func (f *runFlags) explainNotFound(err error, arg string) error {
	switch {
	case !errors.Is(err, plan.ErrNotFound):
	case f.Review && arg == string(plan.Doubtful):
		return fmt.Errorf("%w; to review only doubtful work, write --review=doubtful", err)
	case f.sandbox == sandboxOn && arg == string(sandboxStrict):
		return fmt.Errorf("%w; for the strict sandbox, write --sandbox=strict", err)
	case strings.Contains(arg, " ") && filepath.Ext(strings.TrimSuffix(arg, ".")) == "":
		return fmt.Errorf("%w %q; if that is a task, type `%s`", plan.ErrNotFound, arg, shell.Quote("pawl", "run", "--do", arg))
	}
	return err
}

// drive runs a plan as the settled flags say, or shows what that would do.
func (f *runFlags) drive(cmd *cobra.Command, p *project.Plan) error {
	options := f.Options
	options.Checks, options.Command = p.ExtraChecks, "run"
	announce(cmd, p)
	if !f.dryRun {
		return run(cmd, p, options)
	}
	preview, err := driver.DryRun(cmd.Context(), p, options)
	if err != nil {
		return err
	}
	return report(cmd, preview, view.Preview)
}

// summary is the last line of `run --json`.
type summary struct {
	Type string `json:"type"`
	Exit int    `json:"exit"`
	status.Plan
}

// run drives a plan with progress on stderr, and closes with the summary.
func run(cmd *cobra.Command, p *project.Plan, options driver.Options) error {
	SurviveClosedOutput()
	progress := view.NewProgress(cmd.ErrOrStderr(), p)
	show, end := progress.Event, func() {}
	if options.Say = progress.Say; hasScreen(cmd) {
		live := newScreen(cmd, p, progress)
		options.Say, options.StayWhilePaused, show, end = live.say, true, live.event, live.end
	}
	options.Config.Notify.Webhook = cmp.Or(os.Getenv("PAWL_WEBHOOK"), options.Config.Notify.Webhook)
	notifier := notify.Start(options.Config.Notify, p)
	defer func() {
		if err := notifier.Close(); err != nil {
			progress.Say(err.Error())
		}
	}()
	observeForIssue, endForIssue := followRun(cmd, p)
	defer endForIssue()
	events := json.NewEncoder(cmd.OutOrStdout())
	options.Observe = func(event *journal.Event) {
		show(event)
		notifier.Observe(event)
		observeForIssue(event)
		if wantsJSON(cmd) {
			_ = events.Encode(event)
		}
	}
	ending, err := driver.Run(cmd.Context(), p, options)
	end()
	if err != nil {
		return err
	}
	final, err := status.Of(context.WithoutCancel(cmd.Context()), p)
	switch {
	case err != nil:
		cmd.PrintErrln("pawl:", text.Clean(err.Error()))
	case wantsJSON(cmd):
		_ = events.Encode(summary{"summary", ending.Exit, final})
	default:
		fmt.Fprint(cmd.OutOrStdout(), text.Clean(view.Summary(final)))
	}
	if ending.Stopped != "" {
		cmd.PrintErrln("pawl:", text.Clean(ending.Stopped))
	}
	return exitWith(ending.Exit)
}

// SurviveClosedOutput keeps a reader that goes away from ending the process. Ignoring the signal instead would be inherited by every gate.
func SurviveClosedOutput() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }
