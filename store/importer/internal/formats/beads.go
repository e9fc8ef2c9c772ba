package formats

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/importer/internal/draft"
)

type bead struct {
	ID, Title, Description, Design, Notes, Status, Priority word
	Type                                                    word  `json:"issue_type"`
	Criteria                                                words `json:"acceptance_criteria"`
	Created                                                 word  `json:"created_at"`
	Labels                                                  words
	Dependencies                                            []struct {
		On   word `json:"depends_on_id"`
		Type word
	}

	line               int
	parent             *bead
	children, blockers []*bead
}

var beadsThatAreNotWork = []string{"epic", "message", "convoy", "agent", "role", "rig", "molecule", "event", "gate", "mergerequest"}

func (b *bead) is(status string) bool { return keyword(string(b.Status)) == status }

func (b *bead) isWork() bool {
	return !slices.Contains(beadsThatAreNotWork, keyword(string(b.Type))) && !b.is("pinned")
}

// lineage is the bead, and then what it is part of.
func (b *bead) lineage() (beads []*bead) {
	const deepest = 64
	for ; b != nil && len(beads) < deepest && !slices.Contains(beads, b); b = b.parent {
		beads = append(beads, b)
	}
	return beads
}

// readBeads takes each issue that is work for a task. Epics pass what blocks them, and what they block, on to their issues.
func readBeads(in Input) (*draft.Plan, error) {
	p := &draft.Plan{Format: beadsFormat}
	beads, err := decodeBeads(in.Content)
	if err != nil {
		return nil, err
	}
	linkBeads(p, beads)
	var others []string
	var queue []*bead
	for _, b := range beads {
		if !b.isWork() {
			others = append(others, string(b.ID))
		} else if in.Tag == "" || slices.ContainsFunc(b.lineage(), func(b *bead) bool { return string(b.ID) == in.Tag || slices.Contains(b.Labels, in.Tag) }) {
			queue = append(queue, b)
		}
	}
	tasks := map[*bead]*draft.Task{}
	for ; len(queue) > 0; queue = queue[1:] {
		if b := queue[0]; tasks[b] == nil {
			before := b.prerequisites()
			tasks[b], queue = b.task(before), append(queue, before...)
		}
	}
	for _, b := range beads {
		if tasks[b] != nil {
			p.Tasks = append(p.Tasks, tasks[b])
		}
	}
	switch {
	case len(p.Tasks) == 0 && in.Tag != "":
		return nil, draft.Errorf(0, "no issue is in an epic, or has a label, named %q; give --tag an epic's id or a label", in.Tag)
	case len(p.Tasks) == 0:
		return nil, draft.Errorf(0, jsonForms)
	case in.Tag == "":
		p.Guess("the whole backlog is read; --tag narrows it to an epic or a label")
	}
	if len(others) > 0 {
		p.Guess("epics, messages and the like are not work: %s", text.List(others, 5))
	}
	p.FreeIfLinked()
	return p, nil
}

// decodeBeads returns the live issues by priority and then by age, as the file is sorted by id. The last line for an id holds.
func decodeBeads(content string) (beads []*bead, err error) {
	if strings.HasPrefix(strings.TrimSpace(content), "[") {
		err = decode(content, &beads)
	} else {
		err = decodeLines(content, func(line int, b bead) { b.line, beads = line, append(beads, &b) })
	}
	beads = slices.DeleteFunc(beads, func(b *bead) bool { return b == nil || b.ID == "" && b.Title == "" })
	newest := map[word]*bead{}
	for _, b := range beads {
		newest[b.ID] = b
	}
	beads = slices.DeleteFunc(beads, func(b *bead) bool { return b.ID != "" && newest[b.ID] != b || b.is("tombstone") })
	created := func(b *bead) time.Time {
		at, _ := time.Parse(time.RFC3339, string(b.Created)) // Issues with no date keep their order.
		return at
	}
	slices.SortStableFunc(beads, func(a, b *bead) int {
		return cmp.Or(cmp.Compare(urgency(a.Priority), urgency(b.Priority)), created(a).Compare(created(b)))
	})
	return beads, err
}

func linkBeads(p *draft.Plan, beads []*bead) {
	byID := map[word]*bead{}
	for _, b := range beads {
		byID[b.ID] = b
	}
	var absent []string
	for _, b := range beads {
		for _, link := range b.Dependencies {
			switch other, kind := byID[link.On], cmp.Or(keyword(string(link.Type)), "blocks"); {
			case kind == "blocks" && other == nil:
				absent = append(absent, string(link.On))
			case kind == "blocks":
				b.blockers = append(b.blockers, other)
			case kind == "parentchild" && other != nil:
				b.parent, other.children = other, append(other.children, b)
			}
		}
	}
	if slices.Sort(absent); len(absent) > 0 {
		p.Guess("blockers that are deleted, or not in the file, hold nothing back: %s", text.List(slices.Compact(absent), 8))
	}
}

// prerequisites is the work that the bead waits for: its own parts, and what blocks it or anything that it is part of.
func (b *bead) prerequisites() (work []*bead) {
	queue, seen := slices.Clone(b.children), map[*bead]bool{}
	for _, within := range b.lineage() {
		seen[within] = true
		// An epic that is blocked by its own parts says nothing about their order.
		queue = append(queue, slices.DeleteFunc(slices.Clone(within.blockers), func(blocker *bead) bool {
			return within != b && slices.Contains(blocker.lineage(), within)
		})...)
	}
	for ; len(queue) > 0; queue = queue[1:] {
		switch next := queue[0]; {
		case seen[next]:
		case next.isWork():
			work = append(work, next)
		case !next.is("closed"):
			queue = append(append(queue, next.children...), next.blockers...)
		}
		seen[queue[0]] = true
	}
	return work
}

func (b *bead) task(before []*bead) *draft.Task {
	task := &draft.Task{Line: b.line, Free: true}
	task.ID, task.Title, task.AllowEmpty = string(b.ID), string(b.Title), len(b.children) > 0
	if !b.is("blocked") || len(before) == 0 {
		setStatus(task, string(b.Status))
	}
	for _, other := range before {
		task.After = append(task.After, string(other.ID))
	}
	for _, epic := range b.lineage()[1:] {
		task.Under, task.Stream = slices.Insert(task.Under, 0, string(epic.Title)), string(epic.ID)
		task.Background = draft.Paragraphs(string(epic.Description), task.Background)
	}
	task.Prompt = draft.Paragraphs(string(b.Description), draft.Labelled("Design", string(b.Design)),
		draft.Labelled("Acceptance criteria", strings.Join(b.Criteria, "\n")), draft.Labelled("Notes", string(b.Notes)))
	return task
}
