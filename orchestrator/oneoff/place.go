package oneoff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/orchestrator/status"
	"github.com/pawl-run/pawl/shared/paths"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
)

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

// freePlace names a plan after the first words of a title, with a number if a plan or a branch, here or on a
// remote, has that name. To claim the name it makes the plan's folder, which only one of two runs that start
// together can do.
func freePlace(ctx context.Context, proj *project.Project, title string, claim bool) (plan.Source, error) {
	taken := proj.TakenIDs()
	for _, prefix := range []string{"refs/heads", "refs/remotes"} {
		branches, err := proj.Repo.RefsBelow(ctx, prefix)
		if err != nil {
			return plan.Source{}, fmt.Errorf("list the branches: %w", err)
		}
		for name := range branches {
			if id := path.Base(name); strings.HasSuffix(name, (&plan.Plan{ID: id}).Branch()) {
				taken = append(taken, id)
			}
		}
	}
	stem := cmp.Or(plan.IDFor(title), "task")
	for id, n := stem, 2; ; id, n = fmt.Sprint(stem, "-", n), n+1 {
		if slices.ContainsFunc(taken, func(other string) bool { return strings.EqualFold(other, id) }) {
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

func forgetUnlessRun(proj *project.Project, source plan.Source) {
	if !slices.Contains(journal.Known(proj.Repo.CommonDir), source.ID) {
		_ = os.RemoveAll(filepath.Dir(source.Path))
	}
}
