package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/pawl-run/pawl/cmd/internal/view"
	"github.com/pawl-run/pawl/orchestrator/memory"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/shared/shell"
	"github.com/pawl-run/pawl/store/event"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/outbox"
	"github.com/pawl-run/pawl/store/plan"
)

// whoTypes tells an interactive agent, by the variables that Claude Code, Codex and pi give their tools, from a person.
func whoTypes() journal.Actor {
	if os.Getenv("CLAUDECODE")+os.Getenv("CODEX_THREAD_ID")+os.Getenv("PI_SESSION_ID") != "" {
		return journal.Agent
	}
	return journal.Owner
}

// noteSource is whose words a note is, and the task that it belongs to, if any.
type noteSource struct {
	// author is the name that --by gave, or else the actor's.
	author string
	actor  journal.Actor
	task   string
}

// recording is a command that writes one thing down: to the journal, or inside a session to its outbox.
func recording(use, short string, compose func(*cobra.Command, noteSource) (event.Event, error)) *cobra.Command {
	var task, by string
	cmd := &cobra.Command{Use: use, Short: short, Args: arguments(0, 1), Annotations: openToSessions}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		from := noteSource{author: cmp.Or(by, string(whoTypes())), actor: whoTypes(), task: task}
		if named := journal.Actor(by); named == journal.Owner || named == journal.Agent {
			from.actor = named
		}
		note, err := compose(cmd, from)
		if err != nil {
			return err
		}
		if inSession() {
			if _, revises := note.(event.LearningRevised); revises {
				return project.Refuse("a session cannot confirm, retract or revise a learning; record what you found with --what")
			}
			err := outbox.Send(os.Getenv(outbox.Variable), note)
			return tellUnless(err, cmd, "noted; it enters the journal, as your words, when your session ends")
		}
		return onPlan(func(cmd *cobra.Command, p *project.Plan) error {
			id, err := memory.Note(p, note)
			return tellUnless(err, cmd, "recorded %s", cmp.Or(id, "the log entry"))
		})(cmd, args)
	}
	cmd.Flags().StringVar(&task, "task", "", "the task `T` that it belongs to")
	cmd.Flags().StringVar(&by, "by", "", "whose words these are: owner, agent, or a name")
	return cmd
}

func logCommand() *cobra.Command {
	var log journal.Log
	compose := func(cmd *cobra.Command, from noteSource) (event.Event, error) {
		log.Refs = splitCommas(log.Refs)
		return event.Logged{By: from.actor, Task: from.task, Log: log}, required(cmd, "what")
	}
	cmd := recording("log [PLAN] --what TEXT", "Write a note of progress into a plan's memory", compose)
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if !cmd.Flags().Changed("what") && len(args) > 0 {
			return fmt.Errorf("`pawl log` writes a note, so --what is needed; to read what a task printed, type `%s`",
				shell.Quote(append([]string{"pawl", "logs"}, args...)...))
		}
		return arguments(0, 1)(cmd, args)
	}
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
	compose := func(cmd *cobra.Command, from noteSource) (event.Event, error) {
		if !slices.Contains([]string{"", "prose", "rule", "gate", "docs"}, l.Enforcement) {
			return nil, usageError(cmd, errors.New("--enforcement must be prose, rule, gate or docs"))
		}
		l.Author, l.ID = from.author, cmp.Or(confirm, retract, revise)
		switch {
		case confirm != "":
			l.Standing = journal.Confirmed
		case retract != "":
			l.Standing = journal.Retracted
		case revise != "":
			if err := required(cmd, "enforcement"); err != nil {
				return nil, err
			}
		default:
			l.Enforcement, l.Standing = cmp.Or(l.Enforcement, "prose"), journal.Confirmed
			if lead {
				l.Standing = journal.Lead
			}
			return event.Learned{By: from.actor, Task: from.task, Learning: l}, required(cmd, "what")
		}
		return event.LearningRevised{By: from.actor, Task: from.task, Revision: l}, nil
	}
	cmd := recording("learn [PLAN] --what TEXT --rule TEXT",
		"Record a surprise and its lesson, or confirm or retract one", compose)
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
	compose := func(cmd *cobra.Command, from noteSource) (event.Event, error) {
		return event.Decided{By: from.actor, Task: from.task, Decision: d}, required(cmd, "what", "why")
	}
	cmd := recording("decide [PLAN] --what TEXT --why TEXT", "Record a choice, and why", compose)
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
