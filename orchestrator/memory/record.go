// Package memory keeps what people and agents write down about a plan, and renders it for whoever takes the plan up next.
package memory

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
)

// Record appends a log entry, a learning or a decision, and returns the id that it got, if its kind has one.
// That stays possible after a plan is over.
func Record(p *project.Plan, event journal.Event) (id string, err error) {
	if event.Task != "" {
		if _, err := p.Find(event.Task); err != nil {
			return "", project.Refusal(err.Error())
		}
	}
	if err := p.RequirePerson(); err != nil {
		return "", err
	}
	err = p.Store.Decide(func() ([]journal.Event, error) { return []journal.Event{event}, check(p, event) })
	switch {
	case event.Learning != nil:
		id = event.Learning.ID
	case event.Decision != nil:
		id = event.Decision.ID
	}
	return id, err
}

func check(p *project.Plan, event journal.Event) error {
	if d := event.Decision; d != nil && d.Supersedes != "" && p.Store.Decision(d.Supersedes) == nil {
		return project.Refuse("plan %s has no decision %q to supersede", p.ID, d.Supersedes)
	}
	l := event.Learning
	if l == nil {
		return nil
	}
	if event.Type == journal.LearningRevised {
		switch old := p.Store.Learning(l.ID); {
		case old == nil:
			return project.Refuse("plan %s has no learning %q; `pawl learnings --plan %[1]s` lists them", p.ID, l.ID)
		case l.Standing != "" && l.Standing == old.Standing:
			return project.Refuse("%s is already %s", l.ID, old.Standing)
		case l.Standing == journal.Confirmed && strings.EqualFold(l.Author, old.Author):
			return project.Refuse("%s was recorded by %s, and only someone else can confirm it; that reader says who they are with --by", l.ID, old.Author)
		}
	}
	return CheckEnforcement(p, l)
}

// CheckEnforcement refuses a learning that is said to be enforced by something that does not exist.
func CheckEnforcement(p *project.Plan, l *journal.Learning) error {
	exists := true
	switch l.Enforcement {
	case "gate":
		exists = p.Gate(l.Ref) != nil
	case "rule":
		exists = slices.ContainsFunc(p.Rules, func(rule *plan.Rule) bool { return rule.ID == l.Ref })
	case "docs":
		file, _, _ := strings.Cut(l.Ref, "#")
		_, err := os.Stat(filepath.Join(p.Project.Repo.Root, file))
		exists = filepath.IsLocal(file) && err == nil
	}
	if !exists {
		return project.Refuse("%s is enforced by %s %q, which does not exist; name one that does with --ref", cmp.Or(l.ID, "the learning"), l.Enforcement, l.Ref)
	}
	return nil
}

// Found is a learning, and the plan that it is from.
type Found struct {
	Plan string `json:"plan"`
	*state.Learning
}

// Search finds the learnings that hold every word of term, in any case, in one plan or in all that have a journal.
func Search(proj *project.Project, only, term string) ([]Found, error) {
	found, words := []Found{}, strings.Fields(strings.ToLower(term))
	known := journal.Known(proj.Repo.CommonDir)
	if only != "" && !slices.Contains(known, only) {
		if _, err := proj.Locate(only); err != nil {
			return nil, err
		}
	}
	for _, id := range known {
		if only != "" && id != only {
			continue
		}
		store, err := state.Open(journal.DirOf(proj.Repo.CommonDir, id), "")
		if err != nil {
			return nil, err
		}
		for _, l := range store.Learnings {
			all := strings.ToLower(strings.Join([]string{l.ID, l.What, l.Rule, l.When, l.Ref}, " "))
			if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(all, word) }) {
				found = append(found, Found{Plan: id, Learning: l})
			}
		}
	}
	return found, nil
}
