package driver

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pawl-run/pawl/session"
	"github.com/pawl-run/pawl/store/config"
	"github.com/pawl-run/pawl/store/plan"
)

// choice is a profile, as settings, plan, flags and task have shaped it.
type choice struct {
	config.Profile
	// command is --agent-cmd, which stands in for Agent.
	command string
}

// with lays a more particular profile over c. A model does not outlive its agent.
func (c choice) with(p config.Profile) choice {
	if p.Agent != "" && (p.Agent != c.Agent || c.command != "") {
		return choice{Profile: p}
	}
	c.Model, c.Effort, c.MaxTurns = cmp.Or(p.Model, c.Model), cmp.Or(p.Effort, c.Effort), cmp.Or(p.MaxTurns, c.MaxTurns)
	c.Fallback, c.Retry = cmp.Or(p.Fallback, c.Fallback), cmp.Or(p.Retry, c.Retry)
	return c
}

// switchTo follows a fallback or a retry. The settings have checked that the profile exists.
func (o *Options) switchTo(c choice, profile string) choice {
	c.Fallback, c.Retry = "", ""
	return c.with(o.Config.Profiles[profile])
}

// choose gives a task its profile. The more particular choice wins: task, flags, plan, settings.
func (o *Options) choose(p *plan.Plan, task *plan.Task) (choice, error) {
	builder := o.builderProfile
	if task.ID == "" { // It stands in for another role.
		builder = ""
	}
	c := choice{Profile: config.Profile{Agent: o.Config.Agent, Model: o.Config.Model}}
	for _, level := range []struct{ profile, agent, command, model string }{
		{profile: o.Config.Profile},
		{profile: builder},
		{p.Profile, p.Agent, "", p.Model},
		{o.Profile, o.Agent, o.AgentCommand, o.Model},
		{task.Profile, task.Agent, "", task.Model},
	} {
		if level.profile != "" {
			if _, ok := o.Config.Profiles[level.profile]; !ok {
				return c, fmt.Errorf("there is no profile %q; define it under [profiles.%[1]s] in .pawl/config.toml", level.profile)
			}
			c = o.switchTo(c, level.profile)
		}
		if level.command != "" {
			c = choice{command: level.command, Profile: config.Profile{Model: c.Model}}
		}
		c = c.with(config.Profile{Agent: level.agent, Model: level.model})
	}
	c.Effort = cmp.Or(task.Effort, c.Effort)
	return c, nil
}

func (o *Options) resolve(c choice) (agent session.Agent, err error) {
	agent = session.Agent{Name: "command", Shell: c.command}
	if c.command == "" {
		agent, err = session.Resolve(o.Config, c.Agent)
	}
	agent.Model, agent.Effort, agent.MaxTurns = c.Model, c.Effort, cmp.Or(c.MaxTurns, agent.MaxTurns)
	return agent, err
}

// agentsFor returns the agent for a task that has failed so often, and then its fallbacks in order.
func (o *Options) agentsFor(p *plan.Plan, task *plan.Task, failures int) (agents []session.Agent, err error) {
	c, err := o.choose(p, task)
	if err != nil {
		return nil, err
	}
	for ; failures > 0 && c.Retry != ""; failures-- {
		c = o.switchTo(c, c.Retry)
	}
	for tried := []string{""}; ; c = o.switchTo(c, c.Fallback) {
		agent, err := o.resolve(c)
		if agents = append(agents, agent); err != nil || slices.Contains(tried, c.Fallback) {
			return agents, err
		}
		tried = append(tried, c.Fallback)
	}
}

// everyAgentFor lists all that a task could come to use.
func (o *Options) everyAgentFor(p *plan.Plan, task *plan.Task) (all []session.Agent, err error) {
	for failures := range min(o.retriesFor(task), len(o.Config.Profiles)) + 1 {
		agents, err := o.agentsFor(p, task, failures)
		if err != nil {
			return nil, err
		}
		all = append(all, agents...)
	}
	return all, nil
}
