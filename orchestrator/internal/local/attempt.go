// Package local runs sessions and gates on this machine, in pooled worktrees.
package local

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"github.com/sourcegraph/conc"

	"github.com/pawl-run/pawl/gates/conditions"
	"github.com/pawl-run/pawl/orchestrator/internal/work"
	"github.com/pawl-run/pawl/session"
	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/shared/logfile"
	"github.com/pawl-run/pawl/shared/sandbox"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/outbox"
	"github.com/pawl-run/pawl/workstreams/worktree"
)

// Executor is the work.Executor of this machine.
type Executor struct {
	Repo *git.Repo
	Pool *worktree.Pool
	// Shelf, if set, stands for the plan's id in the names of logs, refs and leases.
	Shelf string
	// Beside, if set, runs during each attempt's session, until its context ends. Glimpse gives the tree of the work so far.
	Beside func(ctx context.Context, glimpse func(context.Context) (string, error))
}

func (e *Executor) shelf(plan string) string { return cmp.Or(e.Shelf, plan) }

// The files of a session's exchange folder.
const (
	promptFile = "prompt.md"
	reportFile = "report.json"
	outboxFile = "outbox.jsonl"
)

// attempt is a request, and the places that serve it.
type attempt struct {
	work.Attempt
	repo        *git.Repo
	slot        *worktree.Slot
	shelf, logs string
	// sandbox is nil where there is none.
	sandbox *sandbox.Policy
}

func (e *Executor) attempt(request work.Attempt) *attempt {
	shelf := e.shelf(request.Plan)
	return &attempt{
		Attempt: request, repo: e.Repo, sandbox: e.Pool.Sandbox,
		shelf: shelf, logs: journal.DirOf(e.Repo.CommonDir, shelf).Attempt(request.Task, request.Number),
	}
}

// name is unique among all attempts on the repository.
func (a *attempt) name() string {
	return fmt.Sprintf("%s/%s/%d %s", a.shelf, a.Task, a.Number, a.Started.UTC().Format("20060102T150405.000"))
}

// Attempt implements work.Executor.
func (e *Executor) Attempt(ctx context.Context, request work.Attempt) (_ work.Outcome, err error) {
	a := e.attempt(request)
	if a.slot, err = e.Pool.Acquire(worktree.ForAgents, request.Base); err != nil {
		return work.Outcome{}, err
	}
	defer e.Pool.Release(a.slot)
	if err := a.prepare(ctx); err != nil {
		return work.Outcome{}, err
	}
	if err := a.slot.Lease(a.name()); err != nil {
		return work.Outcome{}, err
	}
	during, end := context.WithCancel(ctx)
	var beside conc.WaitGroup
	if e.Beside != nil {
		beside.Go(func() { e.Beside(during, a.slot.Glimpse) })
	}
	result, err := a.runSession(ctx)
	end()
	beside.Wait()
	if err != nil && !a.started() {
		return work.Outcome{}, errors.Join(err, a.slot.EndLease())
	}
	if err != nil {
		return work.Outcome{}, fmt.Errorf("%w: %w", work.ErrUnsaved, err)
	}
	return a.finish(ctx, result)
}

func (a *attempt) prepare(ctx context.Context) error {
	// Logs of this number are from a start that came to nothing, or belong to a journal that was cut.
	if _, err := os.Stat(filepath.Join(a.logs, outcomeFile)); err == nil {
		if err := os.Rename(a.logs, a.logs+".before-"+strconv.FormatInt(a.Started.UnixMilli(), 10)); err != nil {
			return err
		}
	}
	if err := errors.Join(os.RemoveAll(a.logs), os.MkdirAll(a.logs, 0o700)); err != nil {
		return err
	}
	err := a.slot.Prepare(ctx, a.Base, filepath.Join(a.logs, "setup.log"))
	var failure *worktree.SetUpError
	if errors.As(err, &failure) {
		return fmt.Errorf("%w; mend it, or set `setup` under [worktree] in .pawl/config.toml (\"\" for none)\n%s", err, failure.Tail)
	}
	a.dropUnwrittenScripts()
	if err != nil || a.Work == "" {
		return err
	}
	return a.slot.Overlay(ctx, a.Work)
}

func (a *attempt) exchanged(name string) string { return filepath.Join(a.slot.Exchange(), name) }

func (a *attempt) spec() session.Spec {
	return session.Spec{
		Agent: a.Agent, Dir: a.slot.Dir, Prompt: a.Prompt, LogDir: a.logs, Timeout: a.Timeout, Stall: a.Stall,
		ExitFile: a.slot.ExitFile(), Hold: a.slot.Hold(),
		Env: append(a.slot.Environment(a.exchanged("bin")),
			"PAWL_PLAN="+a.Plan, "PAWL_TASK="+a.Task, "PAWL_ATTEMPT="+strconv.Itoa(a.Number), "PAWL_ROLE="+a.Role,
			"PAWL_PROMPT_FILE="+a.exchanged(promptFile), "PAWL_REPORT="+a.exchanged(reportFile),
			outbox.Variable+"="+a.exchanged(outboxFile)),
	}
}

func (a *attempt) runSession(ctx context.Context) (session.Result, error) {
	spec := a.spec()
	self, err := os.Executable()
	if err != nil {
		return session.Result{}, err
	}
	spec.Hooks, err = a.beginHooks(self)
	err = errors.Join(
		err,
		os.WriteFile(a.exchanged(promptFile), []byte(a.Prompt), 0o600),
		os.WriteFile(filepath.Join(a.logs, promptFile), []byte(logfile.Mask(spec.Env, a.Prompt)), 0o600),
		// The brief tells sessions to call pawl, which need not be on the user's PATH.
		os.Mkdir(a.exchanged("bin"), 0o700),
		os.Symlink(self, a.exchanged("bin/pawl")),
		a.confine(&spec),
		ctx.Err(),
	)
	if err != nil {
		return session.Result{}, err
	}
	result, err := session.Run(ctx, spec)
	if result.Ending == journal.Crashed {
		result.Detail += a.sandbox.Hint(result.Detail)
	}
	return result, err
}

// started reports whether the agent's process may have been started.
func (a *attempt) started() bool {
	_, err := os.Stat(filepath.Join(a.logs, "stdout.log"))
	return err == nil
}

// outcomeFile lets a later driver take up an outcome that never reached the journal.
const outcomeFile = "outcome.json"

type storedOutcome struct {
	work.Outcome
	Name     string `json:"name"`
	SetAside bool   `json:"set_aside,omitempty"`
}

// Recover implements work.Executor.
func (e *Executor) Recover(ctx context.Context, request work.Attempt) (_ work.Outcome, err error) {
	a := e.attempt(request)
	if a.slot, err = e.Pool.Reclaim(ctx, a.name()); err != nil {
		return work.Outcome{}, fmt.Errorf("%w: %w", work.ErrUnsaved, err)
	}
	var stored storedOutcome
	if data, err := os.ReadFile(filepath.Join(a.logs, outcomeFile)); err != nil || json.Unmarshal(data, &stored) != nil || stored.Name != a.name() {
		stored = storedOutcome{}
	}
	if a.slot == nil {
		return stored.Outcome, nil
	}
	defer e.Pool.Release(a.slot)
	if stored.Session != nil || !a.started() {
		return stored.Outcome, a.free(stored)
	}
	return a.finish(ctx, session.Recover(a.spec()))
}

// finish saves a session's work and frees its worktree. Each step can be repeated after a crash.
func (a *attempt) finish(ctx context.Context, result session.Result) (work.Outcome, error) {
	ctx = context.WithoutCancel(ctx)
	mask := func(s string) string { return logfile.Mask(os.Environ(), s) }
	stored := storedOutcome{Name: a.name(), Outcome: work.Outcome{
		Session: &result.Session, Notices: a.missedRules(result.Ending), Mail: outbox.Collect(a.exchanged(outboxFile), mask),
		Report: conditions.ReadReport([]byte(mask(a.writtenReport())), result.LastMessage),
	}}
	if err := a.save(ctx, &stored); err != nil {
		return work.Outcome{}, fmt.Errorf("%w: %w", work.ErrUnsaved, err)
	}
	return stored.Outcome, a.free(stored)
}

// writtenReport reads one byte more than a report may have, and nothing of what is not a plain file.
func (a *attempt) writtenReport() string {
	if info, err := os.Lstat(a.exchanged(reportFile)); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(a.exchanged(reportFile))
	if err != nil {
		return ""
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, conditions.MaxReport+1))
	return string(content)
}

func (a *attempt) save(ctx context.Context, stored *storedOutcome) error {
	snapshot, err := a.slot.Snapshot(ctx, a.Base, a.name())
	if git.IsDiskFull(err) {
		return err
	}
	if err != nil {
		// Where the repository takes this commit, the fault is the worktree's and the run can go on.
		snapshot.Incomplete = err.Error()
		if snapshot.Commit, err = a.repo.CommitTree(ctx, git.Pawl, cmp.Or(a.Work, a.Base)+"^{tree}", "Start of "+a.name(), a.Base); err != nil {
			return err
		}
	}
	ref := journal.AttemptRef(a.shelf, a.Task, a.Number)
	if err := a.repo.SetRef(ctx, ref, snapshot.Commit); err != nil {
		return err
	}
	stored.Snapshot = snapshot.Commit
	notice := func(format string, args ...any) {
		stored.Notices = append(stored.Notices, fmt.Sprintf(format, args...))
	}
	for i, stray := range snapshot.Strays {
		strayRef := fmt.Sprintf("%s-left-%d", ref, i+1)
		if err := a.repo.SetRef(ctx, strayRef, stray); err != nil {
			return err
		}
		notice("the session left commits behind that do not merge with the rest of its work; they are saved as %s", strayRef)
	}
	if len(snapshot.Moved) > 0 {
		notice("the session made a repository of its own (%s); its files are saved, and its history is set aside in %s",
			text.List(snapshot.Moved, 5), a.slot.Aside(a.name())+"-git")
	}
	if stored.SetAside = snapshot.Incomplete != ""; stored.SetAside {
		notice("the worktree could not be saved whole (%s); what there is of it is set aside in %s", snapshot.Incomplete, a.slot.Aside(a.name()))
	}
	data, err := json.Marshal(stored)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(a.logs, outcomeFile), data, 0o600)
}

func (a *attempt) free(stored storedOutcome) (err error) {
	if stored.SetAside {
		err = a.slot.SetAside(a.name())
	}
	if err == nil {
		err = a.slot.EndLease()
	}
	if err != nil {
		return fmt.Errorf("%w: %w", work.ErrUnsaved, err)
	}
	return nil
}
