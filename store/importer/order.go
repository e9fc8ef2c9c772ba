package importer

import (
	"slices"
	"strings"

	"github.com/pawl-run/pawl/shared/glob"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/importer/internal/draft"
)

// links are the dependencies that the source states.
type links map[*draft.Task][]*draft.Task

const (
	maxLinks = 1_000_000
	// widestGroup bounds the links between two groups, of which there are as many as the product of their sizes.
	widestGroup = 48
)

// resolve finds the tasks that dependencies name, by id or else by title.
func resolve(d *draft.Plan) (links, error) {
	byID, byTitle := map[string][]*draft.Task{}, map[string][]*draft.Task{}
	for _, task := range d.Tasks {
		if text.Line(task.Title) == "" {
			return nil, draft.Errorf(task.Line, "%s has no title; say what is to be done", nameOf(task))
		}
		id, title := strings.ToLower(task.ID), plain(task.Title)
		byID[id], byTitle[title] = append(byID[id], task), append(byTitle[title], task)
	}
	stated, count := links{}, 0
	for _, task := range d.Tasks {
		for _, name := range task.After {
			found := byID[strings.ToLower(strings.TrimSpace(name))]
			if len(found) == 0 || name == "" {
				found = byTitle[plain(name)]
			}
			switch count++; {
			case len(found) == 0:
				return nil, draft.Errorf(task.Line, "%s depends on %.80q, which does not exist; mend or remove that dependency", nameOf(task), name)
			case len(found) > 1:
				return nil, draft.Errorf(task.Line, "%s depends on %.80q, which names %d tasks; give each its own id", nameOf(task), name, len(found))
			case count > maxLinks:
				return nil, draft.Errorf(task.Line, "the plan has more dependencies than the limit of 1,000,000; split it")
			}
			stated[task] = append(stated[task], found[0])
		}
	}
	return stated, nil
}

func nameOf(task *draft.Task) string {
	if task.ID != "" {
		return "task " + text.Clip(text.Line(task.ID), 60)
	}
	return "this task"
}

// order gives each task its After: what the source states, and what position implies.
func order(d *draft.Plan, stated links) {
	d.Tasks = dependenciesFirst(d.Tasks, stated)
	var before []*draft.Task
	var colliding, unknown []string
	for rest := d.Tasks; len(rest) > 0; {
		size := 1
		for size < min(len(rest), widestGroup) && rest[0].Group != "" && rest[size].Group == rest[0].Group {
			size++
		}
		group := rest[:size]
		for i, task := range group {
			after := stated[task]
			if !task.Free {
				after = append(slices.Clone(before), after...)
			}
			for _, other := range group[:i] {
				if isOpen(task) && isOpen(other) && collide(task, other) {
					after, colliding = append(after, other), append(colliding, task.ID)
				}
			}
			task.After = nil
			for _, other := range after {
				task.After = append(task.After, other.ID)
			}
			if size > 1 && len(task.Hints) == 0 && isOpen(task) {
				task.Parallel, unknown = new(true), append(unknown, task.ID)
			}
		}
		// Finished tasks hold nothing back, so the order must reach past them.
		if slices.ContainsFunc(group, isOpen) {
			before = nil
		}
		before = append(slices.DeleteFunc(before, func(t *draft.Task) bool { return !isOpen(t) }), group...)
		rest = rest[size:]
	}
	if len(colliding) > 0 {
		d.Guess("marked parallel, but made to wait for an earlier task that names the same file: %s", text.List(slices.Compact(colliding), 8))
	}
	if len(unknown) > 0 {
		d.Guess("marked parallel and naming no file, so a clash shows only as a merge conflict, which is retried: %s", text.List(unknown, 8))
	}
	if len(stated) == 0 && len(d.Tasks) > 1 && !slices.ContainsFunc(d.Tasks, func(t *draft.Task) bool { return t.Group != "" }) {
		d.Guess("no dependencies are stated, so the tasks run one after another, in order")
	}
}

func isOpen(task *draft.Task) bool { return !task.Imported && task.Dropped == "" }

func collide(a, b *draft.Task) bool {
	return slices.ContainsFunc(a.Hints, func(mine string) bool {
		return slices.ContainsFunc(b.Hints, func(theirs string) bool { return glob.Overlap(mine, theirs) })
	})
}

// dependenciesFirst moves a task ahead only where an earlier one depends on it. A cycle is left for the plan's check to name.
func dependenciesFirst(tasks []*draft.Task, stated links) (sorted []*draft.Task) {
	seen := make(map[*draft.Task]bool, len(tasks))
	var visit func(*draft.Task)
	visit = func(task *draft.Task) {
		if seen[task] {
			return
		}
		seen[task] = true
		for _, before := range stated[task] {
			visit(before)
		}
		sorted = append(sorted, task)
	}
	for _, task := range tasks {
		visit(task)
	}
	return sorted
}
