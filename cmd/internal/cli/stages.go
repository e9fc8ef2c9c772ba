package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pawl-run/pawl/cmd/internal/view"
	"github.com/pawl-run/pawl/orchestrator/delivery"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/orchestrator/stages"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/config"
	"github.com/pawl-run/pawl/store/contracts"
	"github.com/pawl-run/pawl/store/plan"
)

// stageFlags are those of a command that may put a role to work.
type stageFlags struct {
	runFlags
	fork string
	// allowance is what an objective has left for the node at hand.
	allowance plan.Budget
}

func (f *stageFlags) registerRole(cmd *cobra.Command) *cobra.Command {
	f.registerSession(cmd).Flags().StringVar(&f.fork, "fork", "", "the agent's own `ID` of a session for the architect or the recapper to go on from")
	return cmd
}

func (f *stageFlags) crew(
	cmd *cobra.Command, proj *project.Project, settings func() (config.Config, error),
) (stages.Crew, error) {
	if err := f.settle(cmd, settings); err != nil {
		return stages.Crew{}, err
	}
	if strings.HasPrefix(f.fork, "-") {
		return stages.Crew{}, usageError(cmd, errors.New("--fork must be a session's id"))
	}
	crew := stages.Crew{Project: proj, Options: f.Options, Fork: f.fork, DryRun: f.dryRun}
	crew.Options.Say = view.NewProgress(cmd.ErrOrStderr(), nil).Say
	crew.Options.Budget = stages.Within(f.allowance, f.Budget, plan.Budget{}, f.Config.Budget)
	var err error
	crew.Contracts, err = contracts.Load(proj.Repo.Root, f.Config.Bindings)
	return crew, err
}

func askCommand() *cobra.Command {
	var f stageFlags
	return f.registerRole(&cobra.Command{
		Use: "ask ROLE QUESTION", Short: "Put a question to one role, in a checkout that is thrown away", Args: arguments(2, 2),
		RunE: onProject(func(cmd *cobra.Command, proj *project.Project, args []string) error {
			crew, err := f.crew(cmd, proj, proj.Settings)
			if err != nil {
				return err
			}
			if strings.TrimSpace(args[1]) == "" {
				return usageError(cmd, errors.New("the question is empty"))
			}
			if args[0] == contracts.Builder {
				return project.Refuse("a builder's work lands only through a gate; give it a task with `pawl task add`, and `pawl run`")
			}
			reply, err := crew.Ask(cmd.Context(), args[0], args[1])
			if err != nil {
				return err
			}
			return report(cmd, reply, view.Reply)
		}),
	})
}

func planCommand() *cobra.Command {
	var f stageFlags
	var goal stages.Goal
	var from string
	cmd := f.registerRole(&cobra.Command{
		Use: "plan [GOAL]", Short: "Have an agent draft a plan of several tasks", Args: arguments(0, 1),
		Long: `Have the architect, an agent that changes nothing, draft a plan for a goal. None of the draft's
commands runs until you approve it.

You can also write a plan yourself. The smallest plan.toml is:

  [[task]]
  id = "T1"
  title = "Reject empty e-mail addresses at sign-up"
  check = "go test ./signup"`,
		Example: `  pawl plan "Export orders as CSV" --id export
  pawl plan --id export --revise "Use the existing CSV writer"`,
		RunE: onProject(func(cmd *cobra.Command, proj *project.Project, args []string) error {
			var err error
			goal.Text, goal.Trusted = strings.TrimSpace(first(args)), true
			switch {
			case from != "" && goal.Text != "":
				return usageError(cmd, errors.New("give a goal or --from, not both"))
			case from != "":
				err = readGoal(cmd, proj, from, &goal)
			case namesIssue(goal.Text):
				_, err = readIssue(cmd, proj, goal.Text, &goal)
			case goal.Text == "" && goal.Revise == "":
				return usageError(cmd, errors.New(`give a goal, such as: pawl plan "Add a CSV export"`))
			case goal.Text == "" && goal.ID == "":
				var source plan.Source
				source, err = locate(cmd.Context(), proj, "")
				goal.ID = source.ID
			}
			if err != nil {
				return err
			}
			goal.ID = cmp.Or(goal.ID, plan.IDFor(goal.Text))
			crew, err := f.crew(cmd, proj, settingsFor(proj, goal))
			if err != nil {
				return err
			}
			return draftFrom(cmd, crew, goal, cmp.Or(from, first(args)))
		}),
	})
	cmd.Flags().StringVar(&goal.ID, "id", "", "the plan's `ID` (default: the goal's first words)")
	cmd.Flags().StringVar(&from, "from", "", "take the goal from a `FILE` (- for stdin), or from an issue's number, key or URL")
	cmd.Flags().StringVar(&goal.Revise, "revise", "", "return the plan to the architect with these words; done tasks stay, and it needs approval again")
	cmd.Flags().StringVar(&f.Base, "base", "", "plan on this `BRANCH`, and make it the plan's base")
	return cmd
}

// settingsFor keeps the revision of a plan in the sandbox of its last run.
func settingsFor(proj *project.Project, goal stages.Goal) func() (config.Config, error) {
	if goal.Revise == "" {
		return proj.Settings
	}
	if source, err := proj.Locate(goal.ID); err == nil {
		if p, err := proj.Load(source, plan.Options{Lenient: true}); err == nil {
			return p.Settings
		}
	}
	return proj.Settings
}

func draft(cmd *cobra.Command, crew stages.Crew, goal stages.Goal) error {
	drafted, err := crew.Draft(cmd.Context(), goal)
	if err != nil {
		return err
	}
	return report(cmd, drafted, view.Drafted)
}

func readGoal(cmd *cobra.Command, proj *project.Project, from string, goal *stages.Goal) error {
	source := cmd.InOrStdin()
	if from != "-" {
		file, err := os.Open(from)
		if err != nil {
			if isIssue, issueErr := readIssue(cmd, proj, from, goal); isIssue || issueErr != nil {
				return issueErr
			}
			return fmt.Errorf("--from takes a file, or an issue's number, key or URL: %w", err)
		}
		defer file.Close()
		source = file
	}
	const largest = 1 << 20
	data, err := io.ReadAll(io.LimitReader(source, largest+1))
	if err == nil {
		goal.Text, err = text.Decode(data)
	}
	if goal.Text = strings.TrimSpace(goal.Text); err == nil && (goal.Text == "" || len(data) > largest) {
		err = errors.New("it is empty, or larger than 1 MiB; write the goal in it")
	}
	if err != nil {
		return fmt.Errorf("%s: %w", from, err)
	}
	return nil
}

func readIssue(cmd *cobra.Command, proj *project.Project, ref string, goal *stages.Goal) (isIssue bool, err error) {
	title, body, isIssue, err := delivery.Issue(cmd.Context(), proj, ref)
	if isIssue && err == nil {
		goal.ID, goal.Text, goal.Trusted = cmp.Or(goal.ID, plan.IDFor(title)), title+"\n\n"+body, false
	}
	return isIssue, err
}

func approveCommand() *cobra.Command {
	approvePlan := onFollowedPlan(func(cmd *cobra.Command, p *project.Plan) error {
		return tellUnless(stages.Approve(p), cmd, "plan %s is approved; `pawl run %[1]s` starts it", p.ID)
	})
	return &cobra.Command{
		Use: "approve [PLAN]", Short: "Allow a drafted plan to run, once you have read it", Args: arguments(0, 1),
		Long:    `Allow a drafted plan to run, once you have read it. Given an objective, approve its nodes.`,
		Example: `  pawl approve export`,
		RunE: onProject(func(cmd *cobra.Command, proj *project.Project, args []string) error {
			id := stages.ObjectiveToApprove(proj, first(args))
			if id == "" {
				return approvePlan(cmd, args)
			}
			if err := stages.ApproveObjective(proj, id); err != nil {
				return err
			}
			followObjective(cmd, proj, id)
			return tellUnless(nil, cmd, "objective %s is approved; `pawl objective run %[1]s` goes on with it", id)
		}),
	}
}

func distill(cmd *cobra.Command, crew stages.Crew, p *project.Plan, skip bool) error {
	result, err := crew.Distill(cmd.Context(), p, skip)
	if err != nil {
		return err
	}
	return report(cmd, result, func(d stages.Distilled) string { return view.Distilled(d, p.ID) })
}

func document(cmd *cobra.Command, proj *project.Project, only string, dryRun bool) error {
	if only != "" {
		source, err := proj.Locate(only)
		if err != nil {
			return err
		}
		only = source.ID
	}
	result, err := stages.Document(cmd.Context(), proj, only, dryRun)
	if err != nil {
		return err
	}
	return report(cmd, result, view.Documenting)
}

// withDistill gives `pawl learn` its other uses: the learn stage, and the plan that writes learnings into the docs.
func withDistill(cmd *cobra.Command) *cobra.Command {
	var f stageFlags
	var asked, skip, docs bool
	record := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case (asked || skip || docs) && inSession():
			return project.Refuse("the learn stage is not for use inside a session; record what you found with --what")
		case asked || skip:
			return onPlan(func(cmd *cobra.Command, p *project.Plan) error {
				crew, err := f.crew(cmd, p.Project, p.Settings)
				if err != nil {
					return err
				}
				return distill(cmd, crew, p, skip)
			})(cmd, args)
		case docs:
			return onProject(func(cmd *cobra.Command, proj *project.Project, args []string) error {
				return document(cmd, proj, first(args), f.dryRun)
			})(cmd, args)
		case f.dryRun:
			return usageError(cmd, errors.New("--dry-run goes with --distill, --skip or --docs"))
		}
		return record(cmd, args)
	}
	cmd.Flags().BoolVar(&asked, "distill", false, "have the recapper compare the plan with what landed, and record leads")
	cmd.Flags().BoolVar(&skip, "skip", false, "mark that stage as done without a session")
	cmd.Flags().BoolVar(&docs, "docs", false, "draft a plan that writes the learnings which are only prose into the docs")
	cmd.MarkFlagsMutuallyExclusive("what", "distill", "skip", "docs")
	return f.registerRole(cmd)
}
