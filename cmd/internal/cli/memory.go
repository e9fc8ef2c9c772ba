package cli

import (
	"cmp"
	"errors"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/pawl-run/pawl/cmd/internal/view"
	"github.com/pawl-run/pawl/orchestrator/memory"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/outbox"
	"github.com/pawl-run/pawl/store/plan"
)

// whoTypes tells an interactive agent, by the variables that Claude Code and Codex give their tools, from a person.
func whoTypes() journal.Actor {
	if os.Getenv("CLAUDECODE")+os.Getenv("CODEX_THREAD_ID") != "" {
		return journal.Agent
	}
	return journal.Owner
}

// recording is a command that writes one thing down: to the journal, or inside a session to its outbox.
// Compose gets the name that --by gave, or else the default.
func recording(use, short string, compose func(cmd *cobra.Command, by string) (journal.Event, error)) *cobra.Command {
	var task, by string
	cmd := &cobra.Command{Use: use, Short: short, Args: arguments(0, 1), Annotations: openToSessions}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		author := cmp.Or(by, string(whoTypes()))
		event, err := compose(cmd, author)
		if err != nil {
			return err
		}
		if event.Task, event.By = task, whoTypes(); author == string(journal.Owner) || author == string(journal.Agent) {
			event.By = journal.Actor(author)
		}
		if inSession() {
			if event.Type == journal.LearningRevised {
				return project.Refuse("a session cannot confirm, retract or revise a learning; record what you found with --what")
			}
			return tellUnless(outbox.Post(os.Getenv(outbox.Variable), event), cmd, "noted; it enters the journal, as your words, when your session ends")
		}
		return onPlan(func(cmd *cobra.Command, p *project.Plan) error {
			id, err := memory.Record(p, event)
			return tellUnless(err, cmd, "recorded %s", cmp.Or(id, "the log entry"))
		})(cmd, args)
	}
	cmd.Flags().StringVar(&task, "task", "", "the task `T` that it belongs to")
	cmd.Flags().StringVar(&by, "by", "", "whose words these are: owner, agent, or a name")
	return cmd
}

func logCommand() *cobra.Command {
	var log journal.Log
	cmd := recording("log [PLAN] --what TEXT --next TEXT", "Note progress, and the next step", func(cmd *cobra.Command, _ string) (journal.Event, error) {
		log.Refs = splitCommas(log.Refs)
		return journal.Event{Type: journal.Logged, Log: &log}, required(cmd, "what")
	})
	cmd.Flags().StringVar(&log.What, "what", "", "what was done")
	cmd.Flags().StringVar(&log.Next, "next", "", "the next step, for a stranger; it becomes the brief's RESUME line")
	cmd.Flags().StringArrayVar(&log.Refs, "refs", nil, "commits and files, with commas between")
	cmd.Flags().StringVar(&log.Uncommitted, "uncommitted", "", "what is not committed yet")
	return cmd
}

func learnCommand() *cobra.Command {
	var l journal.Learning
	var lead bool
	var confirm, retract, revise string
	cmd := recording("learn [PLAN] --what TEXT --rule TEXT", "Record a surprise and its lesson, or confirm or retract one", func(cmd *cobra.Command, by string) (journal.Event, error) {
		if !slices.Contains([]string{"", "prose", "rule", "gate", "docs"}, l.Enforcement) {
			return journal.Event{}, usageError(cmd, errors.New("--enforcement must be prose, rule, gate or docs"))
		}
		l.Author, l.ID = by, cmp.Or(confirm, retract, revise)
		event := journal.Event{Type: journal.LearningRevised, Learning: &l}
		switch {
		case confirm != "":
			l.Standing = journal.Confirmed
		case retract != "":
			l.Standing = journal.Retracted
		case revise != "":
			return event, required(cmd, "enforcement")
		default:
			event.Type, l.Enforcement, l.Standing = journal.Learned, cmp.Or(l.Enforcement, "prose"), journal.Confirmed
			if lead {
				l.Standing = journal.Lead
			}
			return event, required(cmd, "what")
		}
		return event, nil
	})
	flags := cmd.Flags()
	flags.StringVar(&l.What, "what", "", "what went wrong, or surprised")
	flags.StringVar(&l.Rule, "rule", "", "the rule that it teaches")
	flags.StringVar(&l.When, "when", "", "when that rule applies")
	flags.BoolVar(&lead, "lead", false, "no second reader has confirmed it yet")
	flags.StringVar(&l.Enforcement, "enforcement", "", "what enforces it: prose (the default), rule, gate or docs")
	flags.StringVar(&l.Ref, "ref", "", "that rule's or gate's id, or that file")
	flags.StringVar(&confirm, "confirm", "", "confirm the lead `L`, which someone else recorded")
	flags.StringVar(&retract, "retract", "", "retract the learning `L`")
	flags.StringVar(&revise, "revise", "", "give the learning `L` another --enforcement")
	cmd.MarkFlagsMutuallyExclusive("what", "confirm", "retract", "revise")
	return withDistill(cmd)
}

func decideCommand() *cobra.Command {
	var d journal.Decision
	cmd := recording("decide [PLAN] --what TEXT --why TEXT", "Record a choice, and why", func(cmd *cobra.Command, _ string) (journal.Event, error) {
		return journal.Event{Type: journal.Decided, Decision: &d}, required(cmd, "what", "why")
	})
	cmd.Flags().StringVar(&d.What, "what", "", "what was chosen")
	cmd.Flags().StringVar(&d.Why, "why", "", "why it was")
	cmd.Flags().StringArrayVar(&d.Rejected, "rejected", nil, `an option that lost, as "option: why" (repeatable)`)
	cmd.Flags().StringVar(&d.Supersedes, "supersedes", "", "the earlier decision `D` that this one replaces")
	return cmd
}

func learningsCommand() *cobra.Command {
	var term, only string
	cmd := &cobra.Command{
		Use: "learnings [--search TERM]", Short: "Search the learnings of all plans", Args: arguments(0, 0), Annotations: openToSessions,
		RunE: onProject(func(cmd *cobra.Command, proj *project.Project, _ []string) error {
			found, err := memory.Search(proj, only, term)
			if err != nil {
				return err
			}
			return report(cmd, found, view.Learnings)
		}),
	}
	cmd.Flags().StringVar(&term, "search", "", "words that a learning must hold")
	cmd.Flags().StringVar(&only, "plan", "", "search only the plan with this `ID`")
	return reporting(cmd)
}

type briefing struct {
	Plan  string `json:"plan"`
	Brief string `json:"brief"`
}

func briefCommand() *cobra.Command {
	return reporting(&cobra.Command{
		Use: "brief [PLAN]", Short: "Print what a session needs to take a plan up", Args: arguments(0, 1), Annotations: openToSessions,
		RunE: onProject(func(cmd *cobra.Command, proj *project.Project, args []string) error {
			names := []string{first(args)}
			if active := proj.Active(); len(args) == 0 && len(active) > 0 && !inSession() {
				names = names[:0]
				for _, source := range active {
					names = append(names, source.Path)
				}
			}
			for _, name := range names {
				err := usePlan(cmd, name, plan.Options{Lenient: true}, func(p *project.Plan) error {
					brief, err := memory.Brief(cmd.Context(), p)
					if err != nil {
						return err
					}
					return report(cmd, briefing{p.ID, brief}, func(b briefing) string { return b.Brief })
				})
				if err != nil {
					return err
				}
			}
			return nil
		}),
	})
}

func agentBriefCommand() *cobra.Command {
	var what, label string
	cmd := &cobra.Command{
		Use: "agent-brief [PLAN] T", Short: "Print what a subagent gets in place of the plan", Args: arguments(1, 2), Annotations: openToSessions,
		RunE: onTask(func(cmd *cobra.Command, p *project.Plan, task *plan.Task) error {
			return report(cmd, briefing{p.ID, memory.AgentBrief(p, task, what, label)}, func(b briefing) string { return b.Brief })
		}),
	}
	cmd.Flags().StringVar(&what, "what", "", "the unit of work (default: the task's title)")
	cmd.Flags().StringVar(&label, "label", "", "a name for its report")
	return reporting(cmd)
}
