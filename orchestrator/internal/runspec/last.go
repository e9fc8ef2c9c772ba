package runspec

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/pawl-run/pawl/orchestrator/internal/admission"
	"github.com/pawl-run/pawl/orchestrator/internal/continuation"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/store/config"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
)

// LastOptions returns those lasting options of a plan's last run that bear on judging work and on admitting a session.
// Of a run in another clone it takes only the checks, as every command does.
func LastOptions(p *project.Plan, settings config.Config) Options {
	options := Options{Config: settings, Checks: p.ExtraChecks}
	run := cmp.Or(p.Store.LastCommand, p.Store.LastRun)
	if run == nil || run.Request == nil || p.LastRanElsewhere() {
		return options
	}
	options.takeOver(run.Request)
	for _, kept := range continuation.Flags(p.Store.State) {
		flag, missing := continuation.Reveal(kept, os.Getenv)
		name, value, _ := strings.Cut(flag, "=")
		duration, _ := time.ParseDuration(value) // The flag was accepted when it was given.
		switch {
		case name == "--agent-cmd" && missing == "":
			options.AgentCommand = value
		case name == "--model":
			options.Model = value
		case name == "--timeout":
			options.Config.Timeout = duration
		case name == "--stall":
			options.Config.Stall = duration
		case name == "--max-wait":
			options.Config.MaxWait = duration
		}
	}
	return options
}

// LiveOptions returns those of a plan's live run, as far as explaining it takes.
func LiveOptions(p *project.Plan, settings config.Config) Options {
	options, run := LastOptions(p, settings), p.Store.LastRun
	if run == nil || run.Request == nil {
		return options
	}
	options.takeOver(run.Request)
	options.Tasks, options.Streams, options.MaxTasks = run.Request.Tasks, run.Request.Streams, run.Request.MaxTasks
	if run.Request.Command {
		options.AgentCommand = "the run's"
	}
	if len(run.Limits) > 0 {
		options.Config.Jobs = config.Jobs(run.Limits[len(run.Limits)-1].Jobs)
	}
	return options
}

func (o *Options) takeOver(asked *journal.Request) {
	o.Profile, o.Agent, o.Budget, o.TaskBudget = asked.Profile, asked.Agent, asked.Budget, asked.TaskBudget
	o.Review, o.ReviewDoubtful = asked.Review, asked.ReviewDoubtful
	o.Require, o.Mutate, o.TestsFirst = asked.Require, asked.Mutate, asked.TestsFirst
}

// RaisedBudgets returns the flags that lift each budget of the last run which has no room for one of the tasks.
func RaisedBudgets(p *project.Plan, settings config.Config, tasks []string) []string {
	options := LastOptions(p, settings)
	policy := admission.Policy{Plan: p.Plan, Settings: settings, Budget: options.Budget, TaskBudget: options.TaskBudget}
	whole, each := admission.New(policy, p.Store.State).Raised(tasks)
	return append(budgetFlags("--max-", whole), budgetFlags("--max-task-", each)...)
}

func budgetFlags(prefix string, budget plan.Budget) (flags []string) {
	if budget.Cost > 0 {
		flags = append(flags, prefix+"cost="+strconv.FormatFloat(budget.Cost, 'f', -1, 64))
	}
	if budget.Tokens > 0 {
		flags = append(flags, fmt.Sprint(prefix, "tokens=", budget.Tokens))
	}
	if budget.Time > 0 {
		flags = append(flags, fmt.Sprint(prefix, "time=", budget.Time))
	}
	return flags
}
