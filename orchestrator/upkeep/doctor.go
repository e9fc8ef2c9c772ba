package upkeep

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shirou/gopsutil/v4/disk"

	"github.com/pawl-run/pawl/orchestrator/internal/local"
	"github.com/pawl-run/pawl/orchestrator/internal/runspec"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/orchestrator/status"
	"github.com/pawl-run/pawl/session"
	"github.com/pawl-run/pawl/shared/bash"
	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/shared/proc"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/config"
	"github.com/pawl-run/pawl/store/contracts"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
)

// Diagnosis is the result of all checks.
type Diagnosis struct {
	Healthy bool    `json:"healthy"`
	Checks  []Check `json:"checks"`
}

// Check is one thing that a run depends on. Where it is not OK, Detail says how to mend it.
type Check struct {
	Name   string `json:"name"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`
}

// add records a check, which has passed if there is no error.
func (d *Diagnosis) add(name, finding string, err error) {
	if err != nil {
		finding, d.Healthy = err.Error(), false
	}
	d.Checks = append(d.Checks, Check{Name: name, OK: err == nil, Detail: finding})
}

// Doctor checks all that a run from dir would depend on. It starts no agent.
func Doctor(ctx context.Context, dir string) Diagnosis {
	d := Diagnosis{Healthy: true}
	version, err := git.Version(ctx)
	d.add("git", version, err)
	if err != nil {
		return d
	}
	program, err := proc.LookPath("bash")
	if err != nil {
		err = errors.New("gates run in bash, which is not on PATH; install it")
	} else if bash.IsOld(ctx) {
		program += " is older than 4.1: a failing [[ ]] stops a gate's own command, but not a script that it starts; " +
			"for those, put a newer bash first on PATH"
	}
	d.add("bash", program, err)
	p, err := project.Open(ctx, dir)
	if err != nil {
		d.add("repository", "", err)
		return d
	}
	head, err := p.Repo.Resolve(ctx, "HEAD")
	if err == nil && head == "" {
		err = errors.New("it has no commit to start from; make one, such as `git commit --allow-empty -m Start`")
	}
	d.add("repository", p.Repo.Root, err)
	committer, err := p.Repo.Committer(ctx)
	signing := "commits can be made, unsigned"
	if committer == git.SigningUser {
		signing = "commits can be signed unattended"
	}
	d.add("identity and signing", signing, err)
	d.disk("disk for the repository", p.Repo.CommonDir, nil)
	stateDir, err := p.StateDir()
	d.disk("disk for worktrees", stateDir, err)
	settings, err := p.Settings()
	plans := d.plans(ctx, p)
	d.add("settings", "valid", err)
	if err == nil {
		roles, err := contracts.Load(p.Repo.Root, settings.Bindings)
		d.add("stages, roles and skill bindings", "valid", err)
		var agents []session.Agent
		if err == nil {
			agents = d.agents(p, runspec.Options{Config: settings}, roles, plans)
		}
		for _, loaded := range plans { // A plan keeps the sandbox of its last run.
			kept, _ := loaded.Settings()
			settings.Sandbox, settings.SandboxStrict = settings.Sandbox || kept.Sandbox, settings.SandboxStrict || kept.SandboxStrict
		}
		d.sandbox(ctx, p, settings, agents)
	}
	d.hooks(p)
	return d
}

// leastFree leaves room for the logs of a few sessions and a small project's worktrees.
const leastFree = 1 << 30

func (d *Diagnosis) disk(name, dir string, err error) {
	if err != nil {
		d.add(name, "", err)
		return
	}
	for _, err := os.Stat(dir); err != nil && dir != filepath.Dir(dir); _, err = os.Stat(dir) {
		dir = filepath.Dir(dir)
	}
	probe, err := os.MkdirTemp(dir, ".pawl-doctor-")
	if err != nil {
		d.add(name, "", fmt.Errorf("cannot write in %s (%w); mend its permissions, or set XDG_STATE_HOME to move the worktrees", dir, err))
		return
	}
	_ = os.Remove(probe)
	usage, err := disk.Usage(dir)
	if err != nil {
		d.add(name, "", err)
		return
	}
	finding := fmt.Sprintf("%.1f GiB free at %s", float64(usage.Free)/(1<<30), dir)
	if usage.Free < leastFree {
		err = errors.New("only " + finding + "; free some space, with `pawl clean` among others")
	}
	d.add(name, finding, err)
}

// plans checks each plan and its journal, and returns those that can be read.
func (d *Diagnosis) plans(ctx context.Context, p *project.Project) (plans []*project.Plan) {
	sources := p.Sources()
	if len(sources) == 0 {
		d.add("plans", "none yet; `pawl run --do` needs none", nil)
	}
	for _, source := range sources {
		loaded, err := p.Load(source, plan.Options{Lenient: true})
		if err != nil {
			d.add("plan "+source.ID, "", err)
			continue
		}
		now, err := status.Of(ctx, loaded)
		if err == nil && now.Moved != "" {
			err = errors.New(now.Moved)
		}
		findings := []string{fmt.Sprintf("%s, %d done", text.Count(len(now.Tasks), "task"), len(now.With(status.Done)))}
		for _, warning := range loaded.Warnings {
			findings = append(findings, warning.String())
		}
		d.add("plan "+source.ID, strings.Join(findings, "\n"), err)
		plans = append(plans, loaded)
	}
	return plans
}

// agents checks every agent that a run of the plans could start, and those that the settings give a role.
func (d *Diagnosis) agents(
	p *project.Project, options runspec.Options, roles *contracts.Set, plans []*project.Plan,
) []session.Agent {
	var uses []runspec.Use
	collect := func(whose string, found []runspec.Use, err error) {
		if err != nil {
			d.add("agents of "+whose, "", err)
		}
		uses = append(uses, found...)
	}
	for _, loaded := range plans {
		tasks := slices.DeleteFunc(slices.Clone(loaded.Tasks), (*plan.Task).NeedsPerson)
		found, err := runspec.New(loaded.Plan, loaded.Store.State, roles, options).Uses(tasks)
		collect("plan "+loaded.ID, found, err)
	}
	noPlan := runspec.New(&plan.Plan{}, state.New(), roles, options)
	if len(uses) == 0 {
		found, err := noPlan.Uses([]*plan.Task{{}})
		collect("the settings", found, err)
	}
	found, err := noPlan.UsesOfRoles()
	collect("the roles", found, err)

	var agents []session.Agent
	for _, agent := range runspec.Distinct(uses) {
		if !slices.ContainsFunc(agents, func(other session.Agent) bool { return other.Name == agent.Name }) {
			problem := agent.Check(p.Repo.Root)
			d.add("agent "+agent.Name, agent.CommandLine(), problem)
			if login := agent.Login(os.Environ(), p.Repo.Root); login != "" && problem == nil {
				d.add("login of "+agent.Name, login, nil)
			}
			agents = append(agents, agent)
		}
	}
	return agents
}

// sandbox fails only where one is asked for.
func (d *Diagnosis) sandbox(ctx context.Context, p *project.Project, settings config.Config, agents []session.Agent) {
	wanted := settings.Sandbox
	settings.Sandbox = true
	var name string
	executor, err := local.OpenUnchecked(ctx, p, settings)
	if err == nil {
		name, err = executor.CheckSandbox(ctx, agents...)
	}
	switch {
	case settings.SandboxStrict:
		d.add("sandbox", "strict, by "+name, err)
	case wanted:
		d.add("sandbox", "on, by "+name, err)
	case err != nil:
		d.add("sandbox", "off, and not available: "+err.Error(), nil)
	default:
		d.add("sandbox", "off; --sandbox would use "+name, nil)
	}
	if settings.SandboxStrict {
		return
	}
	if name, err := proc.Isolator(ctx); err != nil {
		d.add("strict sandbox", "off, and not available: "+err.Error(), nil)
	} else {
		d.add("strict sandbox", "off; --sandbox=strict would use "+name, nil)
	}
}
