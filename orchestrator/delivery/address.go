package delivery

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/pawl-run/pawl/orchestrator/delivery/internal/forge"
	"github.com/pawl-run/pawl/orchestrator/lifecycle"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/shared/glob"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
)

// Stream is the stream of the tasks that Address adds.
const Stream = "feedback"

// AddressOptions say how to address feedback.
type AddressOptions struct {
	DryRun bool
	// Run drives the plan, which was read again with its new tasks. Its error is returned once what did land is delivered.
	Run func(reloaded *project.Plan) error
}

// Address turns unresolved review threads and failed checks into tasks, has them run, and pushes.
// Then it answers and resolves the threads whose tasks landed. Afterwards p lacks the new tasks, so load it again.
func Address(ctx context.Context, p *project.Plan, options AddressOptions) (Result, error) {
	return deliver(ctx, p, options.DryRun, func(c *courier) error {
		items, found, err := c.publishForFeedback(ctx)
		if !found {
			return err
		}
		open := slices.DeleteFunc(slices.Clone(items), func(it item) bool { return c.Store.Task(it.task.ID).Settled() })
		if len(open) == 0 {
			return c.answer(ctx, items)
		}
		if err := c.addTasks(open); err != nil {
			return err
		}
		if options.DryRun {
			c.result.Did = append(c.result.Did, "run "+text.Count(len(open), "task")+", push, and answer and resolve the threads of those that land")
			return nil
		}
		return c.work(ctx, options.Run)
	})
}

func (c *courier) addTasks(items []item) error {
	for _, it := range items {
		if c.Task(it.task.ID) != nil {
			continue
		}
		gate := c.proofFor(it.thread)
		if gate == nil {
			return project.Refuse(`plan %s has no checks and no lasting gate, so nothing could prove a change; add checks = ["command"] to %s`, c.ID, c.Source.Name)
		}
		if it.task.Stream, it.task.Gate = Stream, gate.ID; gate.ID == "" {
			it.task.Check = gate.Run
		}
		if err := c.do(func() error { return lifecycle.AddTask(c.Plan, &it.task) }, "add task %s: %s", it.task.ID, it.task.Title); err != nil {
			return err
		}
	}
	return nil
}

// proofFor prefers the gate of the task whose file a thread is about. The others must pass too before anything is pushed.
func (c *courier) proofFor(thread *forge.Thread) *plan.Gate {
	for _, task := range c.Tasks {
		if gate := c.lastingGate(task); gate != nil && thread != nil && glob.MatchAny(task.Files, thread.Path) {
			return gate
		}
	}
	if gates := c.gates(); len(gates) > 0 {
		return gates[0]
	}
	return nil
}

func (c *courier) work(ctx context.Context, run func(*project.Plan) error) (err error) {
	if c.Plan, err = c.Project.Load(c.Source, plan.Options{ExtraChecks: c.ExtraChecks}); err != nil {
		return err
	}
	defer c.Close()
	ran := run(c.Plan)
	if c.Store.Observe = nil; ctx.Err() != nil {
		return errors.Join(ran, ctx.Err())
	}
	if err := c.conclude(ctx); err != nil {
		return err
	}
	return ran
}

// conclude asks the forge afresh, as a run is long: a thread that has grown meanwhile has another task, and stays open.
func (c *courier) conclude(ctx context.Context) error {
	items, found, err := c.publishForFeedback(ctx)
	if !found {
		return err
	}
	return c.answer(ctx, items)
}

// publishForFeedback pushes first, as work on a branch that someone else has moved could not be pushed later.
// Found is false on an error, and where there is no open pull request.
func (c *courier) publishForFeedback(ctx context.Context) (items []item, found bool, err error) {
	pull, err := c.requireOpenPull(ctx)
	if pull == nil {
		return nil, false, err
	}
	if err := c.publish(ctx, pull); err != nil {
		return nil, false, err
	}
	items, err = c.feedback(ctx, pull)
	return items, err == nil, err
}

func (c *courier) answer(ctx context.Context, items []item) error {
	for _, it := range items {
		now := c.Store.Task(it.task.ID)
		if it.thread == nil || now.Phase != state.Done {
			continue
		}
		if !it.replied {
			reply := fmt.Sprintf("%s\nAddressed in %s, by task %s.", replyMarker, now.Work.Commit, it.task.ID)
			if err := c.do(func() error { return c.forge.Reply(ctx, it.thread.ID, reply) }, "reply to the thread of task %s", it.task.ID); err != nil {
				return err
			}
		}
		if err := c.do(func() error { return c.forge.Resolve(ctx, it.thread.ID) }, "resolve the thread of task %s", it.task.ID); err != nil {
			return err
		}
	}
	return nil
}
