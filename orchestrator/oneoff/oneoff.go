// Package oneoff makes the plans of `pawl run --do`, and finds them again for the commands that name no plan.
package oneoff

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pawl-run/pawl/orchestrator/hand"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/orchestrator/status"
	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/shared/paths"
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

const longestTitle = 72

// testAdvice stands for the acceptance test that the author of a plan would have named. Without one, work is at best green.
const testAdvice = "If this changes behaviour that no test covers yet, add a test that fails without your change."

// tasksOf gives the tasks no hints, so they run one at a time, in the order in which they were typed.
func tasksOf(wishes []string) (tasks []*plan.Task, err error) {
	for i, wish := range wishes {
		if !utf8.ValidString(wish) {
			return nil, errors.New("the text of --do is not UTF-8; check the encoding of your terminal, or of the file that it came from")
		}
		wish = strings.TrimSpace(strings.ReplaceAll(wish, "\r\n", "\n"))
		firstLine, _, _ := strings.Cut(wish, "\n")
		task := &plan.Task{ID: fmt.Sprint("T", i+1), Title: text.Clip(text.Line(firstLine), longestTitle)}
		if task.Title == "" {
			return nil, errors.New(`--do is empty; say what is to be done, as in --do "Reject empty e-mail addresses"`)
		}
		task.Prompt = wish + "\n\n" + testAdvice
		tasks = append(tasks, task)
	}
	return tasks, nil
}

// underWay finds the plan that starts with the same tasks and is not finished. Earlier is nil if there is none.
func underWay(ctx context.Context, proj *project.Project, wanted []*plan.Task) (_ plan.Source, earlier *plan.Plan) {
	for _, source := range proj.SourcesByUse() {
		if !project.IsOneOff(source) {
			continue
		}
		earlier, _ := plan.Load(source, plan.Options{Lenient: true})
		if earlier != nil && startAlike(earlier.Tasks, wanted) && !status.Finished(ctx, proj, source) {
			return source, earlier
		}
	}
	return plan.Source{}, nil
}

// freePlace names a plan after the first words of a title, with a number if a plan or a branch has that name.
// To claim the name it makes the plan's folder, which only one of two runs that start together can do.
func freePlace(ctx context.Context, proj *project.Project, title string, claim bool) (plan.Source, error) {
	taken := journal.Known(proj.Repo.CommonDir)
	for _, source := range proj.Sources() {
		taken = append(taken, source.ID)
	}
	stem := cmp.Or(plan.IDFor(title), "task")
	for id, n := stem, 2; ; id, n = fmt.Sprint(stem, "-", n), n+1 {
		branch, err := proj.Repo.Resolve(ctx, git.BranchRef((&plan.Plan{ID: id}).Branch()))
		if err != nil {
			return plan.Source{}, err
		}
		if branch != "" || slices.ContainsFunc(taken, func(other string) bool { return strings.EqualFold(other, id) }) {
			continue
		}
		source := proj.OneOff(id)
		if !claim {
			return source, nil
		}
		folder := filepath.Dir(source.Path)
		if err := paths.MakeFolders(filepath.Dir(folder)); err != nil {
			return source, err
		}
		if err := os.Mkdir(folder, 0o700); !errors.Is(err, os.ErrExist) {
			return source, err
		}
	}
}

func startAlike(earlier, wanted []*plan.Task) bool {
	n := min(len(earlier), len(wanted))
	return n > 0 && slices.EqualFunc(earlier[:n], wanted[:n], func(a, b *plan.Task) bool {
		return a.ID == b.ID && a.Title == b.Title && a.Prompt == b.Prompt
	})
}

// plan returns the earlier plan, if any, with the tasks that it lacks and the check that was asked for.
// The command is each task's own check, and not one of the plan's checks, which would have to pass before any work:
// a common wish is to mend a test that fails.
func (r Request) plan(ctx context.Context, proj *project.Project, wanted []*plan.Task, earlier *plan.Plan) (*plan.Plan, error) {
	made := &plan.Plan{Title: wanted[0].Title}
	if earlier != nil {
		made = new(*earlier)
		made.Tasks = nil
		for _, task := range earlier.Tasks {
			made.Tasks = append(made.Tasks, new(*task))
		}
	}
	check := allOf(r.Checks)
	if check == "" && earlier != nil {
		check = earlier.Tasks[0].Check
	}
	if check == "" && len(r.Checks) == 0 {
		inferred, err := proj.InferCheck(ctx, r.Base)
		if err != nil {
			return nil, err
		}
		check = inferred.Command
		r.Say(inferred.String())
	} else {
		r.Say("test command: " + check)
	}
	for i, task := range wanted {
		if i == len(made.Tasks) {
			task.Check, made.Tasks = check, append(made.Tasks, task)
		} else if len(r.Checks) > 0 {
			made.Tasks[i].Check = check
		}
	}
	return made, nil
}

// allOf makes one command that fails if any of them does. Each has a shell of its own, as it would in a gate of its own.
func allOf(commands []string) string {
	if len(commands) < 2 {
		return strings.Join(commands, "")
	}
	return "(\n" + strings.Join(commands, "\n)\n(\n") + "\n)"
}

func forgetUnlessRun(proj *project.Project, source plan.Source) {
	if !slices.Contains(journal.Known(proj.Repo.CommonDir), source.ID) {
		_ = os.RemoveAll(filepath.Dir(source.Path))
	}
}
