// Package runspec resolves what a run was asked to do against the plan, the settings and the roles, and sets up those
// who decide for it. A run, a dry run, `why` and `doctor` all start from a Spec, and so cannot disagree.
package runspec

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/pawl-run/pawl/gates/proof"
	"github.com/pawl-run/pawl/gates/results"
	"github.com/pawl-run/pawl/orchestrator/internal/admission"
	"github.com/pawl-run/pawl/orchestrator/internal/profile"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/config"
	"github.com/pawl-run/pawl/store/contracts"
	"github.com/pawl-run/pawl/store/event"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
	"github.com/pawl-run/pawl/workstreams/schedule"
)

// Spec is one run of one plan. It reads the state as that changes, and belongs to one goroutine.
type Spec struct {
	Options
	Plan      *plan.Plan
	State     *state.State
	Contracts *contracts.Set
	Agents    *profile.Chooser
	Prover    *proof.Prover
	Admission *admission.Controller
	Scheduler *schedule.Scheduler
	// HandOnly asks for no task, and lands only what people have put forward.
	HandOnly bool
	// named are the tasks that the command line asks for. Selected also holds what they need, or is nil for all.
	named    []string
	selected map[string]bool
	// readAt is the number of the journal's last event when the plan was read.
	readAt int
	// dir has the gates' logs, and beside them the results of their tests.
	dir journal.Dir
	// lessons, unless nil, gives what other plans have learned.
	lessons func() []project.Lesson
}

// New returns the spec of a run of all of a plan's tasks. It does no I/O.
func New(p *plan.Plan, st *state.State, roles *contracts.Set, options Options) *Spec {
	flags := profile.Choice{
		Profile: options.Profile, Agent: options.Agent, Command: options.AgentCommand, Model: options.Model,
	}
	agents := &profile.Chooser{Settings: options.Config, Plan: p, Flags: flags, Roles: roles}
	s := &Spec{
		Options: options, Plan: p, State: st, Contracts: roles, Agents: agents, Scheduler: schedule.New(p), readAt: st.Seq,
	}
	s.Prover = proof.New(p, proof.Options{
		Review:         options.Review || options.Config.Review && !options.ReviewDoubtful,
		ReviewDoubtful: options.ReviewDoubtful || options.Config.ReviewDoubtful && !p.Review,
		Require:        options.Require, Mutate: options.Mutate, TestsFirst: options.TestsFirst,
		Batch: options.Batch, DefaultBatch: options.Config.Batch, AllowRedBase: options.AllowRedBase,
		Results: func(run *state.GateRun) (*results.Set, error) { return results.Load(s.dir.GateLog(run.Log), run.Tests) },
	})
	s.Admission = admission.New(admission.Policy{
		Plan: p, Settings: options.Config, Agents: agents, Budget: options.Budget, TaskBudget: options.TaskBudget,
		MaxTasks: options.MaxTasks, FailFast: options.FailFast, StayWhilePaused: options.StayWhilePaused || options.Wait,
		NeedsTester: func(task *plan.Task) bool { return s.Prover.NeedsTester(st, task) },
	}, st)
	return s
}

// Load reads the project's roles, and returns the spec of the run that the options ask for.
func Load(p *project.Plan, options Options) (*Spec, error) {
	roles, err := contracts.Load(p.Project.Repo.Root, options.Config.Bindings)
	if err != nil {
		return nil, err
	}
	if err := p.UseBase(options.Base); err != nil {
		return nil, err
	}
	s := New(p.Plan, p.Store.State, roles, options)
	s.dir, s.lessons = p.Dir, sync.OnceValue(func() []project.Lesson { return p.Project.Lessons(p.ID) })
	if err := s.selectTasks(p); err != nil {
		return nil, err
	}
	for _, stage := range s.stages() {
		if s.OnWorkers() && !roles.Stage(stage).Remote {
			return nil, fmt.Errorf("stage %s may not run on workers; leave out --remote, "+
				"or give it remote = true in .pawl/stages.toml", stage)
		}
	}
	return s, nil
}

// ForHand returns the spec of the run by which `task done` lands a person's work while no other is live.
// It has the options of the last run.
func ForHand(p *project.Plan, settings config.Config) (*Spec, error) {
	s, err := Load(p, LastOptions(p, settings))
	if err != nil {
		return nil, err
	}
	s.HandOnly = true
	return s, nil
}

func (s *Spec) selectTasks(p *project.Plan) error {
	ids := slices.Clone(s.Tasks)
	for _, id := range ids {
		if _, err := p.Find(id); err != nil {
			return err
		}
	}
	var streams []string
	for _, task := range p.Tasks {
		if slices.Contains(s.Streams, task.Stream) {
			ids = append(ids, task.ID)
		}
		if task.Stream != "" && !slices.Contains(streams, task.Stream) {
			streams = append(streams, task.Stream)
		}
	}
	for _, stream := range s.Streams {
		if !slices.Contains(streams, stream) {
			known := cmp.Or(text.List(streams, 20), "none")
			return fmt.Errorf("plan %s has no stream %q; its streams are: %s", p.ID, stream, known)
		}
	}
	s.named = ids
	s.reselect()
	return nil
}

// reselect adds to the tasks that were named what they come after, and what pawl added for the plan as a whole.
func (s *Spec) reselect() {
	if len(s.named) == 0 {
		return
	}
	ids := slices.Clone(s.named)
	for _, task := range s.Plan.Tasks {
		if task.Added != nil && !task.Is(plan.Part) {
			ids = append(ids, task.ID)
		}
	}
	s.selected = s.Scheduler.WithPrerequisites(ids)
}

// Revise goes on with another reading of the plan, which has all the tasks of the last.
func (s *Spec) Revise(revised *plan.Plan) {
	s.Plan, s.Agents.Plan, s.Admission.Plan, s.Scheduler = revised, revised, revised, schedule.New(revised)
	s.Prover.Revise(revised)
	s.reselect()
}

// stages are those that the run's builders serve.
func (s *Spec) stages() []string {
	if s.Command == "address" {
		return []string{"implement", "address"}
	}
	return []string{"implement"}
}

// Asked reports whether the run was asked for a task.
func (s *Spec) Asked(task *plan.Task) bool {
	return !s.HandOnly && (s.selected == nil || s.selected[task.ID])
}

// Limits is what the scheduler must keep to in the present round of admission.
func (s *Spec) Limits() schedule.Limits {
	limits := s.Admission.Limits()
	limits.Wanted = s.selected
	if s.HandOnly {
		limits.Wanted = map[string]bool{}
	}
	return limits
}

// Pending lists the tasks that were asked for and may yet get a session without a person's help.
func (s *Spec) Pending() (tasks []*plan.Task) {
	held, toSplit := s.Scheduler.HeldBack(s.State), s.ToSplit()
	for _, task := range s.Plan.Tasks {
		now := s.State.Task(task.ID)
		unstopped := now.Open() || BlockedByPawl(now) || slices.Contains(toSplit, task)
		if unstopped && s.Asked(task) && !task.NeedsPerson() && held[task.ID] == "" {
			tasks = append(tasks, task)
		}
	}
	return tasks
}

// HasWork reports whether any task is pending, or the run may come to have one without another command.
func (s *Spec) HasWork() bool { return len(s.Pending()) > 0 || s.Update || s.Wait }

// BlockedByPawl reports whether a task has a block that the next run lifts, to see whether its cause is mended.
func BlockedByPawl(now *state.Task) bool {
	return now.Phase == state.Blocked && now.BlockedBy == journal.Pawl
}

// LiftOwnBlocks gives the events that have the gates which blocked a task vetted again, as the plan may have been mended.
func (s *Spec) LiftOwnBlocks() (events []event.Event) {
	for _, task := range s.Plan.Tasks {
		if BlockedByPawl(s.State.Task(task.ID)) && s.Asked(task) {
			events = append(events, event.TaskRetried{Task: task.ID})
		}
	}
	return events
}

// RetriesFor is how many more attempts a task gets after its first.
func (s *Spec) RetriesFor(task *plan.Task) int {
	if task.Retries != nil {
		return *task.Retries
	}
	return s.Config.Retries
}
