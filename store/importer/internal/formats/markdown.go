package formats

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pawl-run/pawl/shared/lazy"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/importer/internal/draft"
	"github.com/pawl-run/pawl/store/importer/internal/markdown"
)

const markdownForms = `there are no tasks here; outside code fences and lists of criteria, write checkboxes:
  - [ ] Reject empty e-mail addresses in signup/form.go
or sections:
  ### Task 1: Reject empty e-mail addresses
  - [ ] add the check to signup/form.go`

// page is a Markdown file that is being read.
type page struct {
	*markdown.Document
	plan *draft.Plan
	in   Input
	// taken are the lines that became tasks or records. The others are the plan's narrative.
	taken []markdown.Span
}

func readMarkdown(in Input) (*draft.Plan, error) {
	document, err := markdown.Parse(in.Content)
	if err != nil {
		return nil, err
	}
	p := &page{Document: document, plan: &draft.Plan{}, in: in}
	p.plan.Title = p.Title()
	// The most particular format comes first. A reader leaves a file that is not of its format alone.
	for _, read := range []func() error{p.readPlanrails, p.readRalphex, p.readSpecKit, p.readKiro, p.readChecklist} {
		if err := read(); err != nil {
			return nil, err
		}
		if len(p.plan.Tasks) > 0 {
			p.readValidation()
			p.pointOutLeftovers()
			p.plan.Narrative = draft.Paragraphs(p.Without(p.taken), p.plan.Narrative)
			return p.plan, nil
		}
	}
	return nil, draft.Errorf(0, markdownForms)
}

var (
	notWork = lazy.Regexp(`(?i)^[^\pL]*(?:\pL+ )?(?:(?:success|acceptance|exit|completion|done) (?:criteri(?:a|on)|metrics)|done (?:when|means)|definition of done|` +
		`post[- ]completion|out of scope|non[- ]?goals|validation commands?)[^\pL]*(?:$|[(:].*|\b(?:for|checklist)\b.*)`)
	workAgain = lazy.Regexp(`(?i)^[^\pL]*(tasks?|phase|step|stage|milestone|to-?do)\b`)
)

func describesNoWork(label string) bool {
	label = text.Line(label)
	return notWork().FindString(label) == label && label != "" && !imperative().MatchString(label)
}

var imperative = lazy.Regexp(`(?i)^[^\pL]*(add|write|implement|define|verify|check|update|show|track) `)

// isCriterion reports whether an item says what must hold, or what is left out, rather than what to do.
func isCriterion(item *markdown.Item) bool {
	for within := item; within != nil; within = within.Parent {
		if describesNoWork(within.Label) || within != item && describesNoWork(within.Text) {
			return true
		}
	}
	for heading := item.Heading; heading != nil && !workAgain().MatchString(heading.Text); heading = heading.Parent {
		if describesNoWork(heading.Text) {
			return true
		}
	}
	return false
}

// boxes returns the checkboxes that could be tasks.
func (p *page) boxes() []*markdown.Item {
	return slices.DeleteFunc(slices.Clone(p.Items), func(item *markdown.Item) bool {
		return !item.Box || item.Text == "" || isCriterion(item)
	})
}

// outermost leaves out the items that lie in another of them.
func outermost(items []*markdown.Item) (outer []*markdown.Item) {
	for _, item := range items {
		if len(outer) == 0 || !outer[len(outer)-1].Holds(item.Start) {
			outer = append(outer, item)
		}
	}
	return outer
}

var parallelMark = lazy.Regexp(`(?i)^((?:\[[\w ]+\]\s*)*?)(?:\[P\]|\(P\))\s*|\s+(?:\[P\]|\(P\))$`)

// addBox makes a task of a checkbox. Title is its text after the id.
func (p *page) addBox(item *markdown.Item, id, title string) *draft.Task {
	task := &draft.Task{Line: item.Start + 1, Under: item.Heading.Path()}
	if parallelMark().MatchString(title) {
		title, task.Group = parallelMark().ReplaceAllString(title, "$1"), "under "+strings.Join(task.Under, "\n")
	}
	var outer []string
	for parent := item.Parent; parent != nil; parent = parent.Parent {
		if !parent.Box {
			outer = slices.Insert(outer, 0, parent.Text)
		}
	}
	task.Under = append(task.Under, outer...)
	task.ID, task.Title, task.Imported = id, title, item.Ticked
	task.Prompt = p.Text(markdown.Span{Start: item.Body, End: item.End})
	p.plan.Tasks, p.taken = append(p.plan.Tasks, task), append(p.taken, item.Span)
	return task
}

// pointOutLeftovers names what looks like a task and did not become one.
func (p *page) pointOutLeftovers() {
	taken := make([]bool, len(p.Lines))
	for _, span := range p.taken {
		for i := span.Start; i < span.End; i++ {
			taken[i] = true
		}
	}
	var lines []string
	for i, line := range p.Lines {
		if !taken[i] && !p.Inert(i) && markdown.LooksLikeBox(line) {
			lines = append(lines, fmt.Sprint(i+1))
		}
	}
	if len(lines) > 0 {
		p.plan.Guess("checkboxes that are read as criteria or background, not as tasks: line %s", text.List(lines, 8))
	}
	for _, fence := range p.Fences {
		if !fence.Closed {
			p.plan.Guess("the code fence on line %d is never closed, so nothing in the %s after it is a task", fence.Start+1, text.Count(len(fence.Code), "line"))
		}
	}
}
