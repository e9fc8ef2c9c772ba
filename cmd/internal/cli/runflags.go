package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pawl-run/pawl/orchestrator/driver"
	"github.com/pawl-run/pawl/store/config"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
)

type runFlags struct {
	driver.Options
	set                     *pflag.FlagSet
	jobs, gateJobs          string
	retries                 int
	timeout, stall, maxWait time.Duration
	dryRun, mend            bool
	sandbox                 Sandbox
}

// registerSession gives a command the flags that any session needs.
func (f *runFlags) registerSession(cmd *cobra.Command) *cobra.Command {
	flags := cmd.Flags()
	f.set, flags.SortFlags = flags, false
	flags.StringVar(&f.Agent, "agent", "", "the agent: a built-in one, or a `NAME` from the settings (default claude)")
	flags.StringVar(&f.AgentCommand, "agent-cmd", "", "a shell `COMMAND` to use as the agent; it gets the prompt on stdin")
	flags.StringVar(&f.Model, "model", "", "the agent's `MODEL`")
	flags.StringVar(&f.Profile, "profile", "", "a profile's `NAME` from the settings: agent, model and effort")
	flags.DurationVar(&f.timeout, "timeout", time.Hour, "end a session after this long")
	flags.DurationVar(&f.stall, "stall", 15*time.Minute, "end a session that prints nothing for this long")
	f.sandbox.Register(flags, "confine what sessions, gates and set-up may write; --sandbox=strict, also what they read, inherit and reach")
	flags.BoolVar(&f.dryRun, "dry-run", false, "print what would be done, with its prompts; start and write nothing")
	cmd.MarkFlagsMutuallyExclusive("agent", "agent-cmd")
	return reporting(cmd)
}

// settle reads the settings, those of the plan if there is one, and lays the flags over them.
func (f *runFlags) settle(cmd *cobra.Command, settings func() (config.Config, error)) (err error) {
	if f.Config, err = settings(); err != nil {
		return err
	}
	f.Connect, f.CommandLine = connectorOf(cmd), &journal.CommandLine{Flags: f.given()}
	if err := f.overrideSettings(); err != nil {
		return usageError(cmd, err)
	}
	return nil
}

// given lists the flags that were set, each as "--name" or "--name=value".
func (f *runFlags) given() (words []string) {
	f.set.Visit(func(flag *pflag.Flag) {
		values := []string{flag.Value.String()}
		if list, isList := flag.Value.(pflag.SliceValue); isList {
			values = list.GetSlice()
		}
		for _, value := range values {
			if flag.Value.Type() == "bool" && value == "true" {
				words = append(words, "--"+flag.Name)
			} else {
				words = append(words, "--"+flag.Name+"="+value)
			}
		}
	})
	return slices.DeleteFunc(words, isDebugFlag) // It is the program's, and no flag of a run.
}

// register gives a command all the flags of a run.
func (f *runFlags) register(cmd *cobra.Command) *cobra.Command {
	flags := f.registerSession(cmd).Flags()
	flags.StringVarP(&f.jobs, "jobs", "j", "auto", "sessions at once: `N` or auto")
	flags.StringVar(&f.gateJobs, "gate-jobs", "auto", "gates at once: `N` or auto")
	flags.IntVar(&f.Batch, "batch", 0, "run the plan's checks once for up to `N` tasks that wait to land, and bisect if they fail")
	flags.IntVar(&f.MaxTasks, "max-tasks", 0, "start at most `N` tasks")
	flags.StringArrayVar(&f.Tasks, "task", nil, "run only task `T`, and what it comes after (repeatable)")
	flags.StringArrayVar(&f.Streams, "stream", nil, "run only stream `S`, and what it comes after (repeatable)")
	flags.IntVar(&f.retries, "retries", 1, "give a task `N` more attempts after its first")
	flags.DurationVar(&f.maxWait, "max-wait", 6*time.Hour, "the longest wait for a provider's limit")
	budgetFlags(flags, "max-", "the plan", &f.Budget)
	budgetFlags(flags, "max-task-", "one task", &f.TaskBudget)
	flags.StringArrayVar(&f.Checks, "check", nil, "a `COMMAND` that must pass for every landing (repeatable)")
	flags.VarPF(reviewFlag{&f.Options}, "review", "",
		"have a commentator review each task's work before it lands; --review=doubtful, only doubtful work").NoOptDefVal = "true"
	flags.StringVar((*string)(&f.Require), "require", "", "fail an attempt whose `GRADE` is lower than this: proved or green")
	flags.BoolVar(&f.Mutate, "mutate", false, "leave out each hunk of the code in turn, and doubt those that the tests pass without")
	flags.BoolVar(&f.TestsFirst, "tests-first", false, "have a tester write each task's tests, and freeze them for its builder")
	flags.BoolVar(&f.mend, "mend", false, "add tasks: to repair a gate that later work broke, and in place of one that runs out of attempts")
	flags.StringVar(&f.Base, "base", "", "start from this `BRANCH`, in place of the plan's base or the branch that you are on")
	flags.BoolVar(&f.Update, "update", false, "first merge the base, as it is now, into the plan's branch")
	flags.BoolVar(&f.Wait, "wait", false, "stay up while all that is left waits for a person, and go on when they answer")
	flags.BoolVar(&f.FailFast, "fail-fast", false, "start no session once a task has failed")
	flags.BoolVar(&f.AllowRedBase, "allow-red-base", false, "start although the checks fail before any work")
	flags.BoolVar(&f.Adopt, "adopt", false, "take a tip that someone else put on the branch, if its gates pass")
	remoteFlags(cmd, &f.Remote)
	return plainFlag(tagFlag(cmd))
}

// reviewFlag is a switch that may also be "doubtful".
type reviewFlag struct{ options *driver.Options }

func (r reviewFlag) Set(value string) (err error) {
	r.options.Review, r.options.ReviewDoubtful = false, value == string(plan.Doubtful)
	if !r.options.ReviewDoubtful {
		r.options.Review, err = strconv.ParseBool(value)
	}
	if err != nil {
		return errors.New("it takes no value, or doubtful")
	}
	return nil
}

func (r reviewFlag) String() string {
	if r.options.ReviewDoubtful {
		return string(plan.Doubtful)
	}
	return strconv.FormatBool(r.options.Review)
}

func (reviewFlag) Type() string { return "bool" }

// IsBoolFlag keeps the default out of the help.
func (reviewFlag) IsBoolFlag() bool { return true }

func budgetFlags(flags *pflag.FlagSet, prefix, whose string, budget *plan.Budget) {
	flags.Float64Var(&budget.Cost, prefix+"cost", 0, "the most that "+whose+" may cost over all runs, in `USD`")
	flags.Int64Var(&budget.Tokens, prefix+"tokens", 0, "the most tokens, `N`, that "+whose+" may use over all runs")
	flags.DurationVar(&budget.Time, prefix+"time", 0, "the most time that "+whose+" may take over all runs")
}

// overrideSettings lays the flags that were given over the settings.
func (f *runFlags) overrideSettings() error {
	given := f.set.Changed
	var problems []error
	refuseIf := func(wrong bool, flag, rule string) {
		if wrong && given(flag) {
			problems = append(problems, fmt.Errorf("--%s must be %s", flag, rule))
		}
	}
	count := func(flag, value string, setting *config.Jobs) {
		if given(flag) {
			var err error
			*setting, err = ParseJobs(flag, value)
			problems = append(problems, err)
		}
	}
	count("jobs", f.jobs, &f.Config.Jobs)
	count("gate-jobs", f.gateJobs, &f.Config.GateJobs)
	refuseIf(f.Batch < 1 || f.Batch > plan.MaxBatch, "batch", fmt.Sprint("from 1 to ", plan.MaxBatch))
	refuseIf(f.MaxTasks < 1, "max-tasks", "1 or more")
	refuseIf(f.retries < 0, "retries", "0 or more")
	refuseIf(f.timeout <= 0, "timeout", "more than zero")
	refuseIf(f.stall <= 0, "stall", "more than zero")
	refuseIf(strings.TrimSpace(f.AgentCommand) == "", "agent-cmd", "a command")
	refuseIf(strings.TrimSpace(f.Agent) == "", "agent", "a name")
	refuseIf(!slices.Contains(plan.Requirable(), f.Require), "require", "proved or green, or doubtful to require nothing")
	refuseIf(!plan.CanBeBase(f.Base) || f.Base == "HEAD", "base", "the name of a branch, tag or commit; leave it out for the branch that you are on")
	refuseIf(f.maxWait < 0, "max-wait", "zero or more")
	for prefix, budget := range map[string]plan.Budget{"max-": f.Budget, "max-task-": f.TaskBudget} {
		refuseIf(!(budget.Cost > 0), prefix+"cost", "more than zero")
		refuseIf(budget.Tokens <= 0, prefix+"tokens", "more than zero")
		refuseIf(budget.Time <= 0, prefix+"time", "more than zero")
	}
	override(given("max-wait"), &f.Config.MaxWait, f.maxWait)
	f.sandbox.LayOver(&f.Config)
	override(given("mend"), &f.Mend, &f.mend)
	override(given("retries"), &f.Config.Retries, f.retries)
	override(given("timeout"), &f.Config.Timeout, f.timeout)
	override(given("stall"), &f.Config.Stall, f.stall)
	return errors.Join(problems...)
}

// ParseJobs reads the value of a flag such as --jobs.
func ParseJobs(flag, value string) (config.Jobs, error) {
	n, err := strconv.Atoi(value)
	if value != "auto" && (err != nil || n < 1 || n > 1000) {
		return 0, fmt.Errorf("--%s must be auto, or a number from 1 to 1000", flag)
	}
	return config.Jobs(n), nil
}

func override[T any](given bool, setting *T, value T) {
	if given {
		*setting = value
	}
}
