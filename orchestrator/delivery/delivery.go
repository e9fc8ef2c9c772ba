// Package delivery takes a plan's branch into its base: directly, or through a pull request. It also keeps the plan's issue.
//
// Each step compares the journal with git, the forge and the tracker, and does what is missing,
// so any of them can be repeated after it was cut short.
package delivery

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/pawl-run/pawl/orchestrator/delivery/internal/forge"
	"github.com/pawl-run/pawl/orchestrator/delivery/internal/github"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/orchestrator/status"
	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/shared/paths"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/config"
	"github.com/pawl-run/pawl/store/journal"
)

// Result is what a step did. It holds good beside an error too.
type Result struct {
	Plan   string `json:"plan"`
	DryRun bool   `json:"dry_run"`
	// Did lists what was changed, or in a dry run what would be. Notes say what else a person should know.
	Did   []string `json:"did"`
	Notes []string `json:"notes"`
	// Proof is that of each task which Land takes into the base.
	Proof []status.Graded `json:"proof,omitempty"`
	// URL is that of the pull request, or of the issue or project that was saved.
	URL string `json:"url,omitempty"`
}

// target is where a project's work goes. Its forge is nil until connect.
type target struct {
	repo     *git.Repo
	settings config.Config
	// remote is the git remote's name. Its address is empty where there is no such remote.
	remote, address string
	// place is nil where the remote is no GitHub.
	place *github.Place
	forge forge.Forge
}

func findTarget(ctx context.Context, proj *project.Project) (s target, err error) {
	if s.settings, err = proj.Settings(); err != nil {
		return s, err
	}
	s.repo, s.remote = proj.Repo, cmp.Or(s.settings.GitHub.Remote, "origin")
	s.address, err = s.repo.RemoteURL(ctx, s.remote)
	if s.address != "" && err == nil {
		s.place, err = github.Locate(s.address, s.settings.GitHub, os.Getenv)
	}
	return s, err
}

func (s *target) connect(ctx context.Context) error {
	if s.place == nil {
		return fmt.Errorf("there is no remote %s on GitHub; add it, or set `remote` or `url` under [github] in the settings (`pawl land` needs none)", s.remote)
	}
	client, err := github.Connect(ctx, s.place, s.settings.GitHub.Trust)
	s.forge = client
	return err
}

// delivery is one step of one plan towards its base.
type delivery struct {
	*project.Plan
	target
	*steps
	// asked is true once the forge has said which pull request the plan has: pull, which follows what is done to it.
	asked bool
	pull  *forge.Pull
	// otherBase, if set, stands for a base that is no branch here.
	otherBase string
}

// deliver runs a step, as the only one on its plan.
func deliver(ctx context.Context, p *project.Plan, dryRun bool, step func(*delivery) error) (_ Result, err error) {
	d := &delivery{Plan: p, steps: newSteps(p.ID, dryRun)}
	if d.target, err = findTarget(ctx, p.Project); err != nil {
		return d.result, err
	}
	if !dryRun {
		if err := p.RequirePerson(); err != nil {
			return d.result, err
		}
		lock, err := lockDelivery(filepath.Join(string(p.Dir), "delivery.lock"), "plan "+p.ID)
		if err != nil {
			return d.result, err
		}
		defer lock.Close()
	}
	if err := p.Store.Refresh(); err != nil {
		return d.result, err
	}
	if p.Store.Lifecycle == journal.Abandoned {
		return d.result, p.RequireOpen()
	}
	err = step(d)
	if !dryRun {
		err = errors.Join(err, d.recordPull())
	}
	return d.result, err
}

// lockDelivery makes the file if it is missing, and does not wait for another holder.
func lockDelivery(path, what string) (*flock.Flock, error) {
	if err := paths.MakeFolders(filepath.Dir(path)); err != nil {
		return nil, err
	}
	lock := flock.New(path)
	if locked, err := lock.TryLock(); !locked {
		return nil, cmp.Or(err, fmt.Errorf("another command is delivering %s; wait for it", what))
	}
	return lock, nil
}

// steps gathers a Result.
type steps struct{ result Result }

func newSteps(id string, dryRun bool) *steps {
	return &steps{Result{Plan: id, DryRun: dryRun, Did: []string{}, Notes: []string{}}}
}

// do makes a change, unless this is a dry run, and lists it.
func (s *steps) do(change func() error, format string, args ...any) error {
	if !s.result.DryRun {
		if err := change(); err != nil {
			return err
		}
	}
	s.result.Did = append(s.result.Did, fmt.Sprintf(format, args...))
	return nil
}

func (s *steps) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(s.result.Notes, note) {
		s.result.Notes = append(s.result.Notes, note)
	}
}

// base is the branch that the plan started from, here and on the forge.
func (d *delivery) base() string {
	return strings.TrimPrefix(cmp.Or(d.otherBase, d.Base, d.Store.BaseBranch), d.remote+"/")
}

func (d *delivery) title() string {
	if d.Title == "" && len(d.Tasks) == 1 {
		return d.Tasks[0].Title
	}
	return cmp.Or(d.Title, "Plan "+d.ID)
}

const longestTitle = 250

func asTitle(s string) string { return text.Clip(text.Line(s), longestTitle) }
