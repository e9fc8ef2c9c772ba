// Package audit checks what a plan's journal claims against git. It records nothing.
package audit

import (
	"context"
	"fmt"
	"slices"

	"github.com/pawl-run/pawl/orchestrator/internal/branch"
	"github.com/pawl-run/pawl/orchestrator/internal/local"
	"github.com/pawl-run/pawl/orchestrator/internal/work"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/state"
)

// Report is the result of an audit.
type Report struct {
	Plan   string `json:"plan"`
	Branch string `json:"branch"`
	// OK is true if no task has a problem, and every commit without proof was adopted.
	OK       bool     `json:"ok"`
	Tasks    []Task   `json:"tasks"`
	Unproved []Commit `json:"unproved_commits"`
}

// Task is the audit of one done task.
type Task struct {
	ID     string `json:"id"`
	Commit string `json:"commit"`
	// Gates are those that passed on its tree.
	Gates    []string `json:"gates"`
	Rerun    bool     `json:"rerun"`
	Problems []string `json:"problems"`
	Notes    []string `json:"notes,omitempty"`
}

// Commit is on the branch, and pawl did not land it. Trailers in its message count for nothing.
type Commit struct {
	ID      string `json:"commit"`
	Subject string `json:"subject"`
	// Adopted is true if it came with a tip that passed the gates and was taken with --adopt.
	Adopted bool `json:"adopted"`
}

type auditor struct {
	plan *project.Plan
	repo *git.Repo
	tip  string
	// trees has the tree of each commit on the branch since the plan's start.
	trees map[string]string
	// rerun runs a gate again, where that was asked for.
	rerun func(*state.GateRun, *journal.Candidate) (journal.GateRun, error)
}

// Run audits a plan. With rerun, each done task's gates run again on its commit, as they were defined then.
func Run(ctx context.Context, p *project.Plan, rerun bool) (report Report, err error) {
	report = Report{Plan: p.ID, Branch: p.Branch(), Tasks: []Task{}, Unproved: []Commit{}}
	a := auditor{plan: p, repo: p.Project.Repo, trees: map[string]string{}}
	if a.tip, err = a.repo.Resolve(ctx, git.BranchRef(p.Branch())); err != nil {
		return report, err
	}
	if err := p.Store.Refresh(); err != nil {
		return report, err
	}
	if a.tip == "" && p.Store.Tip() != "" && a.repo.Contains(ctx, p.Store.BaseBranch, p.Store.Tip()) {
		a.tip, report.Branch = p.Store.Tip(), p.Store.BaseBranch // The branch was merged, and then deleted.
	}
	if report.Unproved, err = a.readBranch(ctx); err != nil {
		return report, err
	}
	if rerun {
		settings, err := p.Settings()
		if err != nil {
			return report, err
		}
		executor, err := local.Open(ctx, p.Project, settings)
		if err != nil {
			return report, err
		}
		defer executor.Pool.Close()
		a.rerun = func(run *state.GateRun, landed *journal.Candidate) (journal.GateRun, error) {
			return executor.Gate(ctx, work.Gate{Plan: p.ID, Gate: run.Gate, Commit: landed.Commit, Tree: landed.Tree, Timeout: settings.GateTimeout})
		}
	}
	report.OK = !slices.ContainsFunc(report.Unproved, func(c Commit) bool { return !c.Adopted })
	for _, step := range p.Store.Steps {
		if now := p.Store.Task(step.Task); now.Phase == state.Done && now.Work.Commit == step.Commit {
			task, err := a.audit(ctx, step.Task, now)
			if err != nil {
				return report, err
			}
			report.Tasks, report.OK = append(report.Tasks, task), report.OK && len(task.Problems) == 0
		}
	}
	for _, task := range p.Tasks {
		if now := p.Store.Task(task.ID); now.Phase == state.Done && now.Work.Commit == "" {
			audited := recorded(task.ID, now)
			report.Tasks, report.OK = append(report.Tasks, audited), report.OK && len(audited.Problems) == 0
		}
	}
	return report, nil
}

func (a *auditor) readBranch(ctx context.Context) ([]Commit, error) {
	st, unproved := a.plan.Store, []Commit{}
	if a.tip == "" || st.Start() == "" {
		return unproved, nil
	}
	history, err := a.repo.History(ctx, st.Start(), a.tip)
	if err != nil {
		return nil, err
	}
	landed := map[string]bool{}
	for _, step := range st.Steps {
		landed[step.Commit] = step.Task != ""
	}
	if st.Landing != nil && st.Proves(st.Landing) {
		landed[st.Landing.Commit] = true
	}
	for _, commit := range history {
		a.trees[commit.ID] = commit.Tree
		proved, known := landed[commit.ID]
		if !proved {
			unproved = append(unproved, Commit{ID: commit.ID, Subject: commit.Subject})
		}
		if known { // An adopted tip, or a landing on top of one, vouches for what is behind it.
			for i := range unproved {
				unproved[i].Adopted = true
			}
		}
	}
	return unproved, nil
}

// recorded audits what needs only the journal.
func recorded(id string, now *state.Task) Task {
	task := Task{ID: id, Commit: now.Work.Commit, Gates: []string{}, Problems: []string{}}
	if now.Work.OnOwnersWord() {
		task.Notes = append(task.Notes, "it was closed on the owner's word: "+now.Work.Hand.Word)
	}
	if !now.Evidenced() {
		task.Problems = append(task.Problems, "the journal lacks the gate runs that it cites")
	}
	return task
}

func (a *auditor) audit(ctx context.Context, id string, now *state.Task) (Task, error) {
	landed := now.Work
	task := recorded(id, now)
	task.Rerun = a.rerun != nil
	problem := func(format string, args ...any) { task.Problems = append(task.Problems, fmt.Sprintf(format, args...)) }
	tree, onBranch := a.trees[landed.Commit]
	if !onBranch {
		exists, err := a.repo.Resolve(ctx, landed.Commit)
		if err != nil || exists == "" {
			problem("its commit is not in the repository")
			return task, err
		}
		if tree, err = a.repo.Tree(ctx, landed.Commit); err != nil {
			return task, err
		}
		held := false
		if a.tip != "" && a.plan.Store.Rebased > now.Seq {
			if held, err = (&branch.Branch{Repo: a.repo}).Holds(ctx, a.tip, *landed); err != nil {
				return task, err
			}
		}
		if held {
			task.Notes = append(task.Notes, "its work came onto the branch with an adopted tip")
		} else {
			problem("its commit is not on the branch")
		}
	}
	for _, run := range now.Proof {
		if run.Result != journal.Pass || run.KnownFail || run.Tree != tree || run.Digest != run.Gate.Digest() {
			problem("the run of `%s` that it cites is no pass on its commit's tree", run.Gate.Name())
			continue
		}
		task.Gates = append(task.Gates, run.Gate.Name())
		if a.rerun == nil {
			continue
		}
		again, err := a.rerun(run, landed)
		if err != nil {
			return task, err
		}
		if again.Result != journal.Pass {
			problem("`%s` fails when run again (%s); its output is in %s", run.Gate.Name(), again.Reason, a.plan.Dir.GateLog(again.Log))
		}
	}
	task.Notes = append(task.Notes, drift(a.plan, id, now)...)
	return task, nil
}

// drift says how the plan has changed since a task was proved.
func drift(p *project.Plan, id string, now *state.Task) []string {
	task := p.Task(id)
	if task == nil {
		return []string{"the plan no longer lists it"}
	}
	gate := p.GateOf(task)
	if gate != nil && !now.Work.OnOwnersWord() && !slices.ContainsFunc(now.Proof, func(run *state.GateRun) bool { return run.Digest == gate.Digest() }) {
		return []string{fmt.Sprintf("it was not proved by its gate as the plan has it now, `%s`", gate.Name())}
	}
	return nil
}
