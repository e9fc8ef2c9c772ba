package driver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/sourcegraph/conc"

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
	"github.com/pawl-run/pawl/shared/text"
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

func (d *driver) describeSandbox(agents []session.Agent, sandbox string) string {
	line := "sandbox (" + sandbox + "): sessions, gates and set-up are confined to their worktree, a temporary folder and pawl's caches"
	var state []string
	for _, agent := range agents {
		own := agent.State(os.Environ())
		state = slices.Concat(state, own.Folders, own.Files)
	}
	if slices.Sort(state); len(state) > 0 {
		line += "; sessions may also write " + text.List(slices.Compact(state), 0)
	}
	return line + "; sandbox_paths in the settings adds " + cmp.Or(text.List(d.Config.SandboxPaths, 0), "nothing yet")
}

func (d *driver) describeAgents(agents []session.Agent, sandbox string) (lines []string) {
	for _, agent := range agents {
		line := "agent: " + agent.CommandLine()
		if d.remote() {
			line = "agent: each worker's own, or else " + cmp.Or(agent.Shell, agent.Name)
		}
		if !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	switch {
	case d.remote() && d.Config.Sandbox:
		return append(lines, "agents run WITHOUT PERMISSION PROMPTS, on the workers, each in its worker's sandbox")
	case d.remote():
		return append(lines, "agents run WITHOUT PERMISSION PROMPTS, on the workers")
	case sandbox != "":
		return append(lines, d.describeSandbox(agents, sandbox),
			"agents run WITHOUT PERMISSION PROMPTS: they can still read whatever you can, and use the network")
	}
	return append(lines, "agents run WITHOUT PERMISSION PROMPTS: they can do whatever you can on this machine")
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

// notes say what the worktrees will and will not hold.
func (d *driver) notes(s site, found footing, uncommitted []string) ([]string, error) {
	notes, err := s.pool.Describe(d.ctx, found.start)
	if err != nil {
		return nil, err
	}
	uncommitted = slices.DeleteFunc(uncommitted, func(path string) bool {
		return path == s.plan.Source.Name || strings.HasPrefix(path, ".pawl/") || slices.Contains(s.pool.Private(), path)
	})
	if len(uncommitted) > 0 {
		notes = append(notes, "uncommitted changes in your checkout are not included, and are left as they are: "+text.List(uncommitted, 5))
	}
	if found.base != "" && len(d.store.Steps) > 0 {
		// A base that is gone has nothing to be behind of.
		if ahead, _ := s.branch.Repo.History(d.ctx, found.start, found.base); len(ahead) > 0 && ahead[len(ahead)-1].Tree != d.store.Steps[len(d.store.Steps)-1].Tree {
			notes = append(notes, fmt.Sprintf("%s has %s that %s lacks; to build on them, merge or rebase and run with --adopt",
				found.base, text.Count(len(ahead), "commit"), d.plan.Branch()))
		}
	}
	return notes, nil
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

// keepAwake holds off the machine's sleep, where it offers a way, until release is called.
func keepAwake(ctx context.Context) (release func()) {
	argv := []string{"systemd-inhibit", "--what=idle:sleep", "--who=pawl", "--why=A plan is running", "sleep", "infinity"}
	if runtime.GOOS == "darwin" {
		argv = []string{"caffeinate", "-i"}
	}
	ctx, cancel := context.WithCancel(ctx)
	var inhibitor conc.WaitGroup
	if _, err := proc.LookPath(argv[0]); err == nil {
		// A machine that refuses, as a container does, has no sleep to hold off.
		inhibitor.Go(func() { _, _ = proc.Supervise(ctx, proc.Job{Command: proc.Command{Argv: argv}}) })
	}
	return func() {
		cancel()
		inhibitor.Wait()
	}
}
