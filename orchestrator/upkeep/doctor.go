package upkeep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/shirou/gopsutil/v4/disk"

	"github.com/pawl-run/pawl/orchestrator/internal/local"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/orchestrator/status"
	"github.com/pawl-run/pawl/session"
	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/shared/proc"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/config"
	"github.com/pawl-run/pawl/store/contracts"
	"github.com/pawl-run/pawl/store/plan"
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

// add records a check, and reports whether it passed.
func (d *Diagnosis) add(name, finding string, err error) bool {
	if err != nil {
		finding, d.Healthy = err.Error(), false
	}
	d.Checks = append(d.Checks, Check{Name: name, OK: err == nil, Detail: finding})
	return err == nil
}

// Doctor checks all that a run from dir would depend on. It starts no agent.
func Doctor(ctx context.Context, dir string) Diagnosis {
	d := Diagnosis{Healthy: true}
	version, err := git.Version(ctx)
	if !d.add("git", version, err) {
		return d
	}
	bash, err := proc.LookPath("bash")
	if err != nil {
		err = errors.New("gates run in bash, which is not on PATH; install it")
	}
	d.add("bash", bash, err)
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
	d.add("identity and signing", map[git.Author]string{git.User: "commits can be made, unsigned", git.SigningUser: "commits can be signed unattended"}[committer], err)
	d.disk("disk for the repository", p.Repo.CommonDir, nil)
	stateDir, err := p.StateDir()
	d.disk("disk for worktrees", stateDir, err)
	settings, err := p.Settings()
	agents := d.plans(ctx, p, settings)
	if d.add("settings", "valid", err) {
		_, err := contracts.Load(p.Repo.Root, settings.Bindings)
		d.add("stages, roles and skill bindings", "valid", err)
		d.sandbox(ctx, p, settings, d.agents(p, settings, agents))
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

// plans checks each plan and its journal, and returns the agents that they name, with "" for the default.
func (d *Diagnosis) plans(ctx context.Context, p *project.Project, settings config.Config) (agents []string) {
	sources := p.Sources()
	if len(sources) == 0 {
		d.add("plans", "none yet; `pawl --help` shows the smallest", nil)
		return []string{""}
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
		for _, task := range loaded.Tasks {
			if !task.NeedsPerson() {
				agents = append(agents, cmp.Or(task.Agent, settings.Profiles[task.Profile].Agent, loaded.Agent, settings.Profiles[loaded.Profile].Agent))
			}
		}
	}
	if len(agents) == 0 {
		return []string{""}
	}
	return agents
}

func (d *Diagnosis) agents(p *project.Project, settings config.Config, names []string) (found []session.Agent) {
	seen := map[string]bool{}
	for _, name := range names {
		if name = cmp.Or(name, settings.Profiles[settings.Profile].Agent, settings.Agent); seen[name] {
			continue
		}
		seen[name] = true
		agent, err := session.Resolve(settings, name)
		if err == nil {
			err = agent.Check(p.Repo.Root)
		}
		d.add("agent "+name, agent.CommandLine(), err)
		found = append(found, agent)
	}
	return found
}

// sandbox fails only where the settings ask for one.
func (d *Diagnosis) sandbox(ctx context.Context, p *project.Project, settings config.Config, agents []session.Agent) {
	wanted := settings.Sandbox
	settings.Sandbox = true
	var name string
	executor, err := local.OpenUnchecked(ctx, p, settings)
	if err == nil {
		name, err = executor.CheckSandbox(ctx, agents...)
	}
	switch {
	case wanted:
		d.add("sandbox", "on, by "+name, err)
	case err != nil:
		d.add("sandbox", "off, and not available: "+err.Error(), nil)
	default:
		d.add("sandbox", "off; --sandbox would use "+name, nil)
	}
}
