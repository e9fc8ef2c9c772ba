// Package oneoff makes the plans of `pawl run --do`, and finds them again for the commands that name no plan.
package oneoff

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/pawl-run/pawl/orchestrator/hand"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
)

// Request is what a command line asks for.
type Request struct {
	// Tasks say what is to be done, each in a person's words.
	Tasks []string
	// Checks must pass for each task. Without any, the project's test command is inferred from Base, or else from HEAD.
	Checks []string
	Base   string
	// DryRun writes nothing to the repository.
	DryRun bool
	// Say is told what was chosen.
	Say func(string)
}

// Use makes the plan for a request, and calls use with its file. A plan with the same tasks that is still under way
// serves again, so that the same command continues. A new plan is kept only if its run gets as far as a journal.
func Use(ctx context.Context, proj *project.Project, request Request, use func(plan.Source) error) error {
	wanted, err := tasksOf(request.Tasks)
	if err != nil {
		return err
	}
	source, earlier := underWay(ctx, proj, wanted)
	made, err := request.plan(ctx, proj, wanted, earlier)
	if err != nil {
		return err
	}
	content := plan.Format(made)
	if parsed, problems := plan.Parse(plan.Source{Name: "--check"}, content, plan.Options{}); parsed == nil {
		return fmt.Errorf("%s; correct --check", problems.Errors()[0].Message)
	}
	if earlier != nil {
		request.Say(fmt.Sprintf("continuing plan %s, which has %s", source.ID, text.Count(len(made.Tasks), "task")))
	} else if source, err = freePlace(ctx, proj, wanted[0].Title, !request.DryRun); err != nil {
		return err
	}
	switch {
	case request.DryRun:
		scratch, err := os.MkdirTemp("", "pawl-dry-run-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(scratch)
		source.Path = filepath.Join(scratch, filepath.Base(source.Path))
	case earlier == nil:
		defer forgetUnlessRun(proj, source)
	case bytes.Equal(plan.Format(earlier), content), journal.DirOf(proj.Repo.CommonDir, source.ID).Running():
		return use(source) // A second run is refused, and must not change the gates of the first.
	}
	if err := plan.Write(source, content); err != nil {
		return fmt.Errorf("write the plan %s: %w", source.Name, err)
	}
	if earlier != nil && !request.DryRun {
		if err := retryRechecked(proj, source, earlier); err != nil {
			return err
		}
	}
	return use(source)
}

// retryRechecked takes up each failed task that now has another check. Its saved work lands if it passes that one.
func retryRechecked(proj *project.Project, source plan.Source, earlier *plan.Plan) (err error) {
	p, err := proj.Load(source, plan.Options{Lenient: true})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, p.Close()) }()
	for _, was := range earlier.Tasks {
		task := p.Task(was.ID)
		if task.Check == was.Check || p.Store.Task(task.ID).Phase != state.Failed {
			continue
		}
		if err := hand.Requeue(p, task); err != nil {
			return err
		}
	}
	return nil
}
