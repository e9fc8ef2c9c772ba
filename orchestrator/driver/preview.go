package driver

import (
	"context"
	"errors"
	"time"

	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/store/state"
	"github.com/pawl-run/pawl/workstreams/schedule"
)

// Preview is what a run would do first.
type Preview struct {
	Plan   string `json:"plan"`
	Branch string `json:"branch"`
	// Tip is the commit that the first sessions would start from.
	Tip      string `json:"tip"`
	Jobs     int    `json:"jobs"`
	GateJobs int    `json:"gate_jobs"`
	// Checks must pass on the tip first, and for every landing.
	Checks []string `json:"checks"`
	// Notes say how worktrees are made ready, and Warnings what would stop the run.
	Notes    []string `json:"notes"`
	Warnings []string `json:"warnings"`
	// Starts are the tasks that would run together at once, the most urgent first.
	Starts []PreviewTask `json:"starts"`
	// Waits are the other open tasks, in the plan's order.
	Waits []PreviewTask `json:"waits"`
}

// PreviewTask is a task in a Preview.
type PreviewTask struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	Gate  string `json:"gate,omitempty"`
	// Why says what a task waits for.
	Why string `json:"why,omitempty"`
	// Command and Prompt are given for tasks that start, or only lack a slot.
	Command string `json:"command,omitempty"`
	Prompt  string `json:"prompt,omitempty"`
}

// maxPreviewPrompts bounds the prompts of tasks that only lack a slot.
const maxPreviewPrompts = 20

// DryRun works out what Run would do first. It starts nothing and writes nothing.
// It takes the plan's state past its journal, so the plan is then only fit to be closed.
func DryRun(ctx context.Context, p *project.Plan, options Options) (Preview, error) {
	repo, discard, err := p.Project.Repo.Scratch()
	if err != nil {
		return Preview{}, err
	}
	defer discard()
	d, s, err := prepare(ctx, p, options, repo)
	if err != nil {
		return Preview{}, err
	}
	defer d.cancel()
	found, err := d.findFooting(ctx, s.branch)
	if err != nil {
		return Preview{}, err
	}
	d.tip.commit = found.start
	for _, event := range d.liftOwnBlocks() {
		event.Seq = d.store.Seq
		d.store.Apply(&event)
	}
	d.adjustCapacity()
	preview := Preview{
		Plan: p.ID, Branch: p.Branch(), Tip: found.start, Jobs: d.jobs(), GateJobs: d.gateJobs(),
		Checks: []string{}, Warnings: []string{}, Starts: []PreviewTask{}, Waits: []PreviewTask{},
	}
	for _, check := range d.gates.checks {
		preview.Checks = append(preview.Checks, check.Run)
	}
	warn := func(err error) {
		if err != nil {
			preview.Warnings = append(preview.Warnings, err.Error())
		}
	}
	if found.foreign && !d.Adopt {
		warn(d.branchMoved(found.actual))
	}
	agents, agentErr := d.agents()
	for _, agent := range agents {
		warn(d.checkAgent(agent))
	}
	sandbox, err := d.checkSandbox(s, agents)
	warn(err)
	confined := err == nil && sandbox != ""
	uncommitted, statusErr := repo.Uncommitted(ctx)
	if d.hasWork() {
		warn(d.checkScriptsCommitted(s, found.start, uncommitted, agents))
		// This takes a lock, whose file only a run may make.
		if d.store.Tip() != "" {
			warn(s.branch.CheckFree(ctx))
		}
	}
	preview.Notes, err = d.notes(s, found, uncommitted)
	if err := errors.Join(agentErr, statusErr, err); err != nil {
		return preview, err
	}
	if confined {
		preview.Notes = append(preview.Notes, d.describeSandbox(agents, sandbox))
	}
	return preview, d.previewTasks(&preview)
}

func (d *driver) previewTasks(preview *Preview) error {
	describe := func(id string, withPrompt bool) (PreviewTask, error) {
		task := d.plan.Task(id)
		entry := PreviewTask{ID: id, Title: task.Title}
		if own, ok := d.gates.own[id]; ok {
			entry.Gate = own.Run
		}
		if !withPrompt {
			return entry, nil
		}
		agent, _, err := d.availableAgent(task)
		if err != nil {
			return entry, err
		}
		d.boundSession(task, &agent, new(time.Duration))
		entry.Command = inRole(agent, d.contracts.RoleOf("implement")).CommandLine()
		entry.Prompt, _, err = d.prompter(task, agent)(d.ctx)
		return entry, err
	}
	starts, waits := d.scheduler.Explain(d.store.State, d.limits())
	starting := map[string]bool{}
	for _, task := range starts {
		entry, err := describe(task.ID, true)
		if err != nil {
			return err
		}
		preview.Starts, starting[task.ID] = append(preview.Starts, entry), true
	}
	prompts := 0
	for _, task := range d.plan.Tasks {
		now := d.store.Task(task.ID)
		if now.Settled() || starting[task.ID] {
			continue
		}
		wait, waiting := waits[task.ID]
		withPrompt := wait.Cause == schedule.Slot && prompts < maxPreviewPrompts
		if withPrompt {
			prompts++
		}
		entry, err := describe(task.ID, withPrompt)
		if err != nil {
			return err
		}
		if entry.Why = wait.String(); !waiting {
			entry.Why = standing(now)
		}
		preview.Waits = append(preview.Waits, entry)
	}
	return nil
}

// standing says where a task is that the scheduler has no say over.
func standing(now *state.Task) string {
	switch now.Phase {
	case state.Failed:
		return "failed, and waits for `pawl task retry`: " + now.Setback.Reason
	case state.Blocked:
		return "blocked: " + now.Block.Reason
	case state.ByHand:
		return "a person works on it; `pawl task done` closes it, and `pawl task retry` frees it"
	case state.Queued:
		return "its finished work waits to land"
	default:
		return "has a session whose end is not recorded yet"
	}
}
