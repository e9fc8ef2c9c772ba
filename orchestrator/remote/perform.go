package remote

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/pawl-run/pawl/session"
	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/shared/shell"
)

// lastBaseRef outlives the jobs' refs, so that git knows how little it need fetch.
const lastBaseRef = "refs/pawl-worker/base"

const takeOverNote = "\n\nAn earlier session at this task lost its machine. What it had done is in your working directory, perhaps unfinished: check it, and go on from there.\n"

// readRequest makes the job ready to run, from the last checkpoint if there is one. It returns the result of an earlier try that has one.
func (t *try) readRequest(ctx context.Context, commit string, refs jobState) (finished progress, err error) {
	repo := t.project.Repo
	asked, err := readParcel[request](ctx, repo, commit, requestFile)
	if err != nil {
		return finished, err
	}
	if err := asked.check(); err != nil {
		return finished, err
	}
	t.Request = asked
	_ = repo.SetRef(ctx, lastBaseRef, asked.commits()[0]) // Without it the next fetch is only larger.
	if a := asked.Attempt; a != nil {
		earlier, r, err := refs.newestWork(ctx, repo)
		if err != nil || r.Outcome != nil {
			return progress{Worker: r.Worker, Try: earlier, Commit: refs[earlier]}, err
		}
		if earlier != "" {
			a.Work, a.Prompt = r.Work, a.Prompt+takeOverNote
			t.say("goes on from the checkpoint of worker " + r.Worker.Name)
		}
	}
	if s := asked.session(); s != nil {
		if s.Agent, err = t.agentFor(s.Agent); err != nil {
			return finished, err
		}
		if !s.Agent.TakesHooks() {
			s.Hooks = nil
		}
		t.update(func(p *progress) { p.Worker.Agent, p.Worker.Model = s.Agent.Name, s.Agent.Model })
	}
	return finished, nil
}

// agentFor returns the worker's own agent, or else its definition of the one that was asked for. A model does not outlive its agent.
func (s *station) agentFor(asked session.Agent) (agent session.Agent, err error) {
	name, command := asked.Name, asked.Shell
	if s.Agent != "" || s.AgentCommand != "" {
		name, command = s.Agent, s.AgentCommand
	}
	agent = session.Agent{Name: "command", Shell: command}
	if command == "" {
		if agent, err = session.Resolve(s.settings, name); err != nil {
			return agent, fmt.Errorf("%w (a worker reads its own settings, not the run's)", err)
		}
	}
	if name != s.settings.Agent {
		agent.Model = ""
	}
	if command != "" || name == asked.Name {
		agent.Model, agent.Effort = cmp.Or(asked.Model, agent.Model), asked.Effort
	}
	agent.Model, agent.MaxTurns = cmp.Or(s.Model, agent.Model), cmp.Or(asked.MaxTurns, agent.MaxTurns)
	agent.MaxCostUSD, agent.ReadOnly, agent.Tools = asked.MaxCostUSD, asked.ReadOnly, asked.Tools
	// The clone has no files, so a program of the repository's cannot be looked for.
	if program := shell.Program(agent.CommandLine()); strings.Contains(program, "/") && !filepath.IsAbs(program) {
		return agent, nil
	}
	return agent, agent.Check(s.project.Repo.Root)
}

// perform runs the session or the gate as a run on this machine would.
func (t *try) perform(ctx context.Context) (r record, err error) {
	executor, err := t.executor(ctx, t.Request, t.name)
	if err != nil {
		return r, err
	}
	t.say("started")
	if g := t.Request.Gate; t.Request.session() == nil {
		run, err := executor.Gate(ctx, *g)
		if err == nil {
			t.say("ended: " + string(run.Result))
		}
		return record{GateRun: &run}, err
	}
	ended := t.slots.during()
	defer func() {
		if ended(r.session()); err == nil {
			t.say("the session " + r.session().Explain())
		}
	}()
	if t.Request.Attempt == nil {
		answer, err := executor.Consult(ctx, *t.Request.Consult)
		return record{Answer: &answer}, err
	}
	if err := t.label(); err != nil {
		return r, err
	}
	executor.Beside = t.pushCheckpoints
	outcome, err := executor.Attempt(ctx, *t.Request.Attempt)
	if err != nil {
		return r, err
	}
	return t.recordOf(t.windingUp, outcome)
}

// pushCheckpoints pushes a session's work and logs whenever they have changed: soon at first, and then at the worker's pace.
func (t *try) pushCheckpoints(ctx context.Context, glimpse func(context.Context) (string, error)) {
	a, repo := t.Request.Attempt, t.project.Repo
	tree, _ := repo.Tree(ctx, cmp.Or(a.Work, a.Base)) // Without it the first checkpoint is only a needless one.
	r := record{Worker: t.now().Worker, Task: a.Task, Number: a.Number, Work: a.Work}
	var pushed string
	var failing time.Time
	// Ending a git call half way could leave a lock, so the session's end waits for one that is under way, though not for long.
	calls, end := lingering(ctx, callLimit)
	defer end()
	checkpoint := func() error {
		now, err := glimpse(calls)
		if err == nil && now != tree {
			var commit string
			if commit, err = repo.CommitTree(calls, git.Pawl, now, "Checkpoint of "+a.Task, a.Base); err == nil {
				r.Work, tree = commit, now
			}
		}
		if err != nil {
			t.say("no checkpoint this time: " + err.Error())
		}
		state := fmt.Sprint(r.Work, t.logSizes())
		if state == pushed || ctx.Err() != nil {
			return nil
		}
		commit, err := t.commit(calls, r)
		if err != nil {
			return err
		}
		err = t.push(calls, t.name, commit)
		if t.gitRemote.heard(err, &failing); err == nil {
			pushed = state
			t.update(func(p *progress) { p.Commit = commit })
		}
		t.update(func(p *progress) { p.CutOff = t.gitRemote.away.Load() })
		return nil
	}
	for pace, rest := min(time.Second, t.Checkpoint), time.Duration(0); sleep(ctx, max(pace, rest)); pace = min(pace*3/2, t.Checkpoint) {
		began := time.Now()
		if err := checkpoint(); err != nil {
			t.say("no checkpoint this time: " + err.Error())
		}
		// On a large repository, checkpoints may take a fifth of the time at most.
		rest = min(4*time.Since(began), 6*t.Checkpoint)
	}
}
