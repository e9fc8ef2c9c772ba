package driver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/pawl-run/pawl/gates/scope"
	"github.com/pawl-run/pawl/orchestrator/internal/branch"
	"github.com/pawl-run/pawl/orchestrator/internal/local"
	"github.com/pawl-run/pawl/orchestrator/internal/watch"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/session"
	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/shared/logfile"
	"github.com/pawl-run/pawl/shared/proc"
	"github.com/pawl-run/pawl/shared/shell"
	"github.com/pawl-run/pawl/store/contracts"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/workstreams/worktree"
)

// site is the repository and the machine that a driver works on.
type site struct {
	plan     *project.Plan
	branch   *branch.Branch
	pool     *worktree.Pool
	executor *local.Executor
	stateDir string
}

// prepare wires a driver to this machine, and writes nothing.
func prepare(ctx context.Context, p *project.Plan, options Options, repo *git.Repo) (*driver, site, error) {
	s := site{plan: p}
	executor, err := local.OpenUnchecked(ctx, p.Project, options.Config)
	if err != nil {
		return nil, s, err
	}
	s.executor, s.pool = executor, executor.Pool
	if s.stateDir, err = p.Project.StateDir(); err != nil {
		return nil, s, err
	}
	rules := scope.New(p.Plan, p.Source.Name, s.pool.Private())
	s.branch = &branch.Branch{Repo: repo, Plan: p.Plan, Rules: rules, Worktrees: worktree.Home(s.stateDir, repo)}
	d := newDriver(ctx, p.Plan, p.Store, rules, options)
	d.root, d.history, d.executor = repo.Root, s.branch, executor
	if d.contracts, err = contracts.Load(repo.Root, options.Config.Bindings); err == nil {
		d.builderProfile = d.standIn(d.contracts.RoleOf("implement")).Profile
		d.wanted, err = options.selection(p, d.scheduler)
		err = cmp.Or(err, d.checkStages())
	}
	if err != nil {
		d.cancel()
	}
	return d, s, err
}

// preflight finds what would spoil the run before anything is spent, and says how the run will work.
func (d *driver) preflight(s site) error {
	if _, err := git.Version(d.ctx); err != nil {
		return err
	}
	if _, err := proc.LookPath("bash"); err != nil {
		return fmt.Errorf("gates run in bash, which is not on PATH; install it")
	}
	agents, err := d.agents()
	if err != nil {
		return err
	}
	sandbox, err := d.checkSandbox(s, agents)
	if err != nil {
		return err
	}
	for _, agent := range agents {
		if err := d.checkAgent(agent); err != nil {
			return err
		}
	}
	found, err := d.findFooting(d.ctx, s.branch)
	if err != nil {
		return err
	}
	if s.branch.Committer, err = s.branch.Repo.Committer(d.ctx); err != nil || !d.hasWork() {
		return err
	}
	if err := s.branch.CheckFree(d.ctx); err != nil {
		return err
	}
	watcher, err := watch.Start(d.ctx, s.branch.Repo)
	if err != nil {
		return err
	}
	if !d.remote() {
		d.lookout.changes = watcher.Changes
	}
	if err := d.checkScriptsCommitted(s, found.start, watcher.Uncommitted(), agents); err != nil {
		return err
	}
	notes, err := d.notes(s, found, watcher.Uncommitted())
	for _, note := range append(d.describeAgents(agents, sandbox), notes...) {
		d.say(note)
	}
	return err
}

// checkAgent finds what would keep an agent from starting. Of a worker's machine, only the worker can tell.
func (d *driver) checkAgent(agent session.Agent) error {
	switch {
	case !d.remote():
		return agent.Check(d.root)
	case logfile.Mask(os.Environ(), agent.Shell) != agent.Shell:
		return errors.New("--agent-cmd holds a secret, and would travel through the git remote; give it to the workers instead")
	}
	return nil
}

// checkSandbox names the sandbox of this machine, or returns "" if the run asks for none or runs nothing here.
func (d *driver) checkSandbox(s site, agents []session.Agent) (string, error) {
	reviewsHere := !d.contracts.Stage("review").Remote && slices.ContainsFunc(d.pending(), d.reviews)
	if d.remote() && !reviewsHere {
		return "", nil
	}
	return s.executor.CheckSandbox(d.ctx, agents...)
}

// agents lists the different agents that the pending tasks need.
func (d *driver) agents() (agents []session.Agent, err error) {
	type needs struct {
		profile, agent, model, effort string
		retries                       int
		budget                        plan.Budget
	}
	seen := map[needs]bool{}
	tasks := d.pending()
	if slices.ContainsFunc(tasks, d.reviews) {
		tasks = append(tasks, d.standIn(d.contracts.RoleOf("review")))
	}
	for _, task := range tasks {
		key := needs{task.Profile, task.Agent, task.Model, task.Effort, d.retriesFor(task), task.Budget}
		if seen[key] {
			continue
		}
		seen[key] = true
		possible, err := d.everyAgentFor(d.plan, task)
		if err != nil {
			return nil, err
		}
		for _, agent := range possible {
			if err := d.checkEnforceable(task, agent); err != nil {
				return nil, err
			}
			if !slices.ContainsFunc(agents, func(other session.Agent) bool {
				return other.CommandLine() == agent.CommandLine() && other.Effort == agent.Effort
			}) {
				agents = append(agents, agent)
			}
		}
	}
	return agents, nil
}

// checkScriptsCommitted refuses a gate or agent that runs a file which only the user's checkout has.
// No worktree would have it, and a session could supply its own.
func (d *driver) checkScriptsCommitted(s site, tip string, uncommitted []string, agents []session.Agent) error {
	scripts := d.rules.Scripts()
	for _, agent := range agents {
		scripts = append(scripts, shell.Scripts(agent.CommandLine())...)
	}
	for _, script := range scripts {
		madeByTask := func(task *plan.Task) bool { return slices.Contains(task.Files, script) }
		if !slices.Contains(uncommitted, script) || slices.Contains(s.pool.Private(), script) || slices.ContainsFunc(d.plan.Tasks, madeByTask) {
			continue
		}
		if lacking, err := s.branch.Repo.Lacking(d.ctx, tip, []string{script}); err != nil || len(lacking) == 0 {
			continue
		}
		return fmt.Errorf("%s is run by a gate or as the agent, but is not committed, so no worktree will have it; commit it, and run again", script)
	}
	return nil
}
