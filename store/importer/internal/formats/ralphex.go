package formats

import (
	"cmp"
	"slices"
	"strings"

	"github.com/pawl-run/pawl/shared/lazy"
	"github.com/pawl-run/pawl/store/importer/internal/draft"
	"github.com/pawl-run/pawl/store/importer/internal/markdown"
)

var (
	numberedSection = lazy.Regexp(`(?i)^[^\pL\pN]*(?:task|iteration)\s*#?(\pL?\d\w*(?:[.-]\d\w*)*)(?:[*_]*\s*[-:.)–—：][*_]*\s*|\s+|[*_]*$)(.*)$`)
	namedSection    = lazy.Regexp(`(?i)^[^\pL\pN]*(?:task|iteration)\s+([^:]+?)\s*:\s*(.*)$`)
)

// readRalphex takes each "### Task" section for a task, which is finished if all of its boxes are ticked.
func (p *page) readRalphex() error {
	var sections []*markdown.Heading
	names := map[*markdown.Heading][]string{}
	for _, heading := range p.Headings {
		match := numberedSection().FindStringSubmatch(heading.Text)
		if match == nil && heading.Level == 3 && slices.ContainsFunc(p.ItemsIn(heading.Span), isBox) {
			match = namedSection().FindStringSubmatch(heading.Text)
		}
		if isTitle := heading.Level == 1 && heading.Start == p.Headings[0].Start && heading.End == len(p.Lines); match != nil && !isTitle {
			sections, names[heading] = append(sections, heading), match[1:]
		}
	}
	for i, section := range sections {
		body := markdown.Span{Start: section.Body, End: section.End}
		if i+1 < len(sections) {
			body.End = min(body.End, sections[i+1].Start)
		}
		items := p.ItemsIn(body)
		hasBoxes := slices.ContainsFunc(items, isBox)
		if groups := body.End < section.End; groups && !hasBoxes {
			continue
		}
		task := &draft.Task{Line: section.Start + 1, Under: section.Parent.Path()}
		if section.Parent != nil && describesNoWork(section.Parent.Text) {
			task.Under = section.Parent.Parent.Path()
		}
		task.ID, task.Title = names[section][0], cmp.Or(strings.TrimRight(names[section][1], "*_ "), section.Text)
		task.Prompt, task.Imported = p.Text(body), hasBoxes && !slices.ContainsFunc(items, isOpenBox)
		p.plan.Format = "ralphex"
		p.plan.Tasks, p.taken = append(p.plan.Tasks, task), append(p.taken, markdown.Span{Start: section.Start, End: body.End})
	}
	return nil
}

func isBox(item *markdown.Item) bool { return item.Box }
