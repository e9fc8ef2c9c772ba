package cli

import (
	"cmp"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/pawl-run/pawl/cmd/internal/view"
	"github.com/pawl-run/pawl/orchestrator/hand"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/orchestrator/status"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/event"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/outbox"
	"github.com/pawl-run/pawl/store/state"
)

func taskCommand() *cobra.Command {
	cmd := family("task", "Retry, drop, add or undo a task, or do it by hand",
		taskRetryCommand(), taskDropCommand(), taskAddCommand(), taskUndoCommand(), taskBlockCommand(),
		taskStartCommand(), taskCheckCommand(), taskDoneCommand(), quietAlias(taskUnblockCommand(), "pawl task retry"))
	cmd.Example = `  pawl task retry T2 --note "Round half up, as the invoice does"
  pawl task drop T2 --reason "No longer needed"`
	return cmd
}

// whatNext says how a change to a plan takes effect.
func whatNext(p *project.Plan, continuation string) string {
	if p.Dir.Running() {
		return "the live run takes that up"
	}
	return "continue with `" + continuation + "`"
}

func taskRetryCommand() *cobra.Command {
	var note string
	var newTests, saved, widen bool
	cmd := &cobra.Command{
		Use: "retry [PLAN] T", Short: "Give a failed, blocked or dropped task a fresh set of attempts", Args: arguments(1, 2),
		Example: `  pawl task retry T2 --note "Round half up, as the invoice does"
  pawl task retry export T2 --saved`,
		RunE: onItem(func(cmd *cobra.Command, p *project.Plan, id string) error {
			if saved || widen {
				return retrySaved(cmd, p, id, widen)
			}
			wasOpen := p.Store.Task(id).Open()
			retry := p.Retry
			if newTests {
				retry = p.RetryWithNewTests
			}
			if err := retry(id, note); err != nil {
				return err
			}
			outlook := "will get a session"
			if p.Store.Task(id).Work != nil {
				outlook = "will be tried again, from its saved work"
			}
			if p.Store.Task(id).Phase == state.Queued {
				outlook = "will have its saved work judged again"
			}
			if unmet := p.Unmet(p.Task(id)); len(unmet) > 0 {
				outlook += " once each of these is done or dropped: " + text.List(unmet, 8)
			}
			if wasOpen {
				outlook = "will have the note in its next prompt"
			}
			tell(cmd, "%s %s; %s", id, outlook, whatNext(p, p.ContinuationAfterRetry()))
			return nil
		}),
	}
	cmd.Flags().StringVar(&note, "note", "", "`TEXT` for the task's next prompt")
	cmd.Flags().BoolVar(&newTests, "new-tests", false, "give the task's frozen tests back to its tester")
	cmd.Flags().BoolVar(&saved, "saved", false, "start no builder: judge its saved work again now, and land the newest attempt that passes")
	cmd.Flags().BoolVar(&widen, "widen", false, "as --saved, but first add to its files the paths that they kept from landing")
	for _, judging := range []string{"saved", "widen"} {
		cmd.MarkFlagsMutuallyExclusive(judging, "note")
		cmd.MarkFlagsMutuallyExclusive(judging, "new-tests")
	}
	return cmd
}

func retrySaved(cmd *cobra.Command, p *project.Plan, id string, widen bool) error {
	task, err := p.Find(id)
	if err != nil {
		return err
	}
	if widen {
		paths, err := hand.Widen(cmd.Context(), p, task)
		if err != nil {
			return err
		}
		tell(cmd, "added to the files of %s in %s: %s", id, p.Source.Name, cmp.Or(text.List(paths, 20), "nothing"))
	}
	closing, err := hand.LandSaved(cmd.Context(), p, task)
	if err != nil {
		return err
	}
	now := p.Store.Task(id)
	closing.Notes = append(closing.Notes, view.Files(status.Task{LeftOut: now.Work.LeftOut, TakenBack: now.TakenBack()}, 12)...)
	return report(cmd, closing, func(c hand.Closing) string { return view.TaskClosed(c, p.Branch()) })
}

func taskDropCommand() *cobra.Command {
	var reason string
	cmd := &cobra.Command{
		Use: "drop [PLAN] T --reason TEXT", Short: "Give a task up, and let those after it start", Args: arguments(1, 2),
		Example: `  pawl task drop T2 --reason "No longer needed"`,
		RunE: onItem(func(cmd *cobra.Command, p *project.Plan, id string) error {
			if err := required(cmd, "reason"); err != nil {
				return err
			}
			if err := p.Drop(id, reason); err != nil {
				return err
			}
			tell(cmd, "%s is dropped; %s", id, whatNext(p, p.Continuation()))
			return nil
		}),
	}
	cmd.Flags().StringVar(&reason, "reason", "", "why the task is given up")
	return cmd
}

func taskBlockCommand() *cobra.Command {
	var block journal.Block
	cmd := &cobra.Command{
		Use: "block [PLAN] T --reason TEXT", Short: "Stop a task until someone answers; a session leaves out PLAN and T",
		Example: `  pawl task block T2 --reason "Which currency?" --needs owner`,
		Args:    arguments(0, 2), Annotations: openToSessions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := required(cmd, "reason"); err != nil {
				return err
			}
			if !slices.Contains([]string{"owner", "external", "self"}, block.Needs) {
				return usageError(cmd, fmt.Errorf("--needs must be owner, external or self"))
			}
			if inSession() {
				own := os.Getenv("PAWL_TASK")
				if len(args) == 2 && args[1] != own || len(args) == 1 && args[0] != own && args[0] != os.Getenv("PAWL_PLAN") {
					return project.Refuse("a session can block only its own task, %s", own)
				}
				if err := outbox.Send(os.Getenv(outbox.Variable), event.TaskBlocked{Block: block}); err != nil {
					return err
				}
				tell(cmd, "the task will be blocked, and its work saved; end your session now")
				return nil
			}
			if err := arguments(1, 2)(cmd, args); err != nil {
				return err
			}
			return onItem(func(cmd *cobra.Command, p *project.Plan, id string) error {
				if err := p.Block(id, block); err != nil {
					return err
				}
				tell(cmd, "%s is blocked until `pawl task retry %s %s`", id, p.ID, id)
				return nil
			})(cmd, args)
		},
	}
	cmd.Flags().StringVar(&block.Reason, "reason", "", "what stands in the way")
	cmd.Flags().StringVar(&block.Needs, "needs", "self", "who can clear it: owner, external or self")
	return cmd
}
