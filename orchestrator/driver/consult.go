package driver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pawl-run/pawl/orchestrator/internal/brief"
	"github.com/pawl-run/pawl/orchestrator/internal/local"
	"github.com/pawl-run/pawl/orchestrator/internal/work"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/session"
	"github.com/pawl-run/pawl/store/contracts"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
)

// standIn is a task that chooses an agent as a role does: by its profile, where the settings define that.
func (d *driver) standIn(role contracts.Role) *plan.Task {
	if _, defined := d.Config.Profiles[role.Profile]; defined {
		return &plan.Task{Profile: role.Profile}
	}
	return &plan.Task{}
}

// inRole holds an agent to a role's tools.
func inRole(agent session.Agent, role contracts.Role) session.Agent {
	agent.Tools, agent.ReadOnly = role.Allowlist(), role.Name != contracts.Builder
	return agent
}

// skills are those that are bound to this run's sessions.
func (d *driver) skills() []contracts.Skill {
	triggers := []string{"stage:implement", "command:" + cmp.Or(d.Command, "run")}
	if d.Command == "address" {
		triggers = append(triggers, "stage:address")
	}
	return d.contracts.Skills(triggers...)
}

// Question is one session of a role, outside a run.
type Question struct {
	Role contracts.Role
	// Triggers select the skills that are bound to it.
	Triggers []string
	Text     string
	// Commit is what the session gets a checkout of.
	Commit string
	// Fork is the agent's own id of a session to go on from.
	Fork string
	// Plan is the id under which the logs are kept, and Store, if any, the journal in which the session is recorded.
	Plan  string
	Store *state.Store
	// DryRun asks only for Reply's Command and Prompt.
	DryRun bool
}

// Reply is a role's answer.
type Reply struct {
	Role    string `json:"role"`
	Command string `json:"command"`
	Prompt  string `json:"prompt,omitempty"`
	// Answer is all that the role said, and Payload the part of it that is meant for pawl.
	Answer  string           `json:"answer"`
	Payload string           `json:"-"`
	Session *journal.Session `json:"session,omitempty"`
}

// Consult runs one session of a role, with the agents, worktrees and guards of a run. Whatever it changes is thrown away.
// A session that does not finish is an error.
func Consult(ctx context.Context, proj *project.Project, options Options, set *contracts.Set, q Question) (Reply, error) {
	d := &driver{Options: options, plan: &plan.Plan{}, store: cmp.Or(q.Store, &state.Store{State: state.New()})}
	agent, pause, err := d.availableAgent(d.standIn(q.Role))
	if err != nil {
		return Reply{}, err
	}
	agent = inRole(agent, q.Role)
	switch {
	case q.Fork == "":
	case q.Role.Context == "fork" && agent.CanFork():
		agent.Fork = q.Fork
	case q.Role.Context == "fork":
		d.say(fmt.Sprintf("agent %s cannot fork a session, so the %s starts fresh", agent.Name, q.Role.Name))
	default:
		d.say(fmt.Sprintf("the %s always starts fresh, so no session is forked", q.Role.Name))
	}
	reply := Reply{Role: q.Role.Name, Command: agent.CommandLine(), Prompt: brief.ForRole(q.Role, set.Skills(q.Triggers...), q.Text, proj.Repo.Root)}
	if q.DryRun {
		return reply, nil
	}
	if pause != nil {
		return reply, exhausted(fmt.Sprintf("agent %s is paused until %s; try again then", agent.Name, pause.Until.Local().Format(time.DateTime)))
	}
	if err := agent.Check(proj.Repo.Root); err != nil {
		return reply, err
	}
	executor, err := local.Open(ctx, proj, options.Config)
	if err != nil {
		return reply, err
	}
	defer executor.Pool.Close()
	sandbox, err := executor.CheckSandbox(ctx, agent)
	if err != nil {
		return reply, err
	}
	if sandbox != "" {
		d.say(d.describeSandbox([]session.Agent{agent}, sandbox))
	}
	d.say(fmt.Sprintf("the %s is at work, without permission prompts: %s", q.Role.Name, reply.Command))
	request := work.Attempt{
		Plan: q.Plan, Number: 1, Started: time.Now(), Base: q.Commit, Role: q.Role.Name, Agent: agent, Prompt: reply.Prompt,
		Timeout: options.Config.Timeout, Stall: options.Config.Stall,
	}
	answer, err := executor.Consult(ctx, request)
	if err != nil {
		return reply, err
	}
	if events := d.consulted(request, &answer); q.Store != nil {
		err = q.Store.Record(events...)
	}
	reply.Prompt, reply.Answer, reply.Payload, reply.Session = "", answer.Text, answer.Payload(), &answer.Session
	return reply, cmp.Or(err, ctx.Err(), unfinished(q.Role, &answer.Session))
}

func unfinished(role contracts.Role, ended *journal.Session) error {
	words := fmt.Sprintf("the %s's session %s; mend that, and give the same command again", role.Name, ended.Explain())
	switch {
	case ended.Ending == journal.Finished:
		return nil
	case ended.Ending.Excused():
		return errors.New(words)
	default:
		return project.Refusal(words)
	}
}

// exhausted is an error that means that a budget, or the patience for a provider, ran out.
type exhausted string

func (e exhausted) Error() string { return string(e) }
