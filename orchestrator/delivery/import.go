package delivery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/plan"
)

// Import writes a new plan with a task for each open issue that has a label. The id may be empty.
func Import(ctx context.Context, proj *project.Project, label, id string, checks []string) (plan.Source, error) {
	id = cmp.Or(id, plan.SafeID(label))
	taken := project.Refuse("there is already a plan %s, and none is ever overwritten; choose another id with --id", id)
	if slices.ContainsFunc(proj.TakenIDs(), func(other string) bool { return strings.EqualFold(other, id) }) {
		return plan.Source{}, taken
	}
	tasks, err := labelled(ctx, proj, label)
	if err != nil {
		return plan.Source{}, err
	}
	if len(tasks) == 0 {
		return plan.Source{}, project.Refuse("no open issue has the label %q; check its spelling", label)
	}
	source, err := plan.Create(proj.Repo.Root, id, &plan.Plan{Title: "Issues labelled " + text.Line(label), Checks: checks, Tasks: tasks}, "")
	if errors.Is(err, os.ErrExist) {
		err = taken
	}
	return source, err
}

// labelled keeps an issue's title only if its author is trusted, as a task's title stands outside the fence.
func labelled(ctx context.Context, proj *project.Project, label string) (tasks []*plan.Task, _ error) {
	s, err := findTarget(ctx, proj)
	if err != nil {
		return nil, err
	}
	t, err := s.openTracker(ctx, "")
	if err != nil {
		return nil, err
	}
	issues, err := t.Labelled(ctx, label)
	if err != nil {
		return nil, err
	}
	for _, issue := range issues {
		task := &plan.Task{ID: strings.Replace(issue.Key, "#", "I", 1), Title: "Resolve issue " + issue.Key}
		if trusted, err := t.Trusts(ctx, issue.Author); err != nil {
			return nil, err
		} else if trusted {
			task.Title = cmp.Or(text.Line(issue.Title), task.Title)
		}
		said, err := discussion(ctx, t, &issue)
		if err != nil {
			return nil, err
		}
		task.Prompt = fmt.Sprintf("Resolve issue %s.\n%s", issue.Key, asData(issue.Title+"\n\n"+said))
		tasks = append(tasks, task)
	}
	return tasks, nil
}
