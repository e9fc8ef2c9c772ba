package formats

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pawl-run/pawl/shared/lazy"
	"github.com/pawl-run/pawl/store/importer/internal/draft"
)

type prdStory struct {
	ID, Title, Description, Priority, Passes word
	AcceptanceCriteria, Notes, DependsOn     words
	Criteria                                 words `json:"acceptance_criteria"`
	Dependencies                             words `json:"depends_on"`
}

// readPRD reads Ralph's prd.json, in which a lower priority comes first.
func readPRD(in Input) (*draft.Plan, error) {
	var file struct {
		Project, Name, BranchName, Description word
		UserStories                            []prdStory
	}
	if err := decode(in.Content, &file); err != nil {
		return nil, err
	}
	if len(file.UserStories) == 0 {
		return nil, draft.Errorf(0, `there are no tasks here; write {"userStories": [{"id": "US-001", "title": "…", "passes": false}]}`)
	}
	p := &draft.Plan{Format: "Ralph prd.json"}
	p.Title, p.Narrative = string(cmp.Or(file.Name, file.Project)), string(file.Description)
	slices.SortStableFunc(file.UserStories, func(a, b prdStory) int { return cmp.Compare(urgency(a.Priority), urgency(b.Priority)) })
	for _, story := range file.UserStories {
		passes, err := truth("passes", story.Passes)
		if err != nil {
			return nil, draft.Errorf(0, "story %s: %v", story.ID, err)
		}
		task := &draft.Task{Free: story.DependsOn != nil || story.Dependencies != nil}
		if file.BranchName != "" {
			task.Under = []string{string(file.BranchName)}
		}
		criteria := slices.Concat(story.AcceptanceCriteria, story.Criteria)
		task.ID, task.Title, task.Imported = string(story.ID), string(cmp.Or(story.Title, story.Description)), passes
		task.After = slices.Concat(story.DependsOn, story.Dependencies)
		task.Prompt = draft.Paragraphs(string(story.Description),
			draft.Labelled("Acceptance criteria", draft.Bullets(criteria)), draft.Labelled("Notes", strings.Join(story.Notes, "\n")))
		p.Tasks = append(p.Tasks, task)
		for _, criterion := range criteria {
			if match := commandInCriterion().FindStringSubmatch(criterion); match != nil && draft.LooksLikeCommand(match[1]) {
				p.Suggested = append(p.Suggested, match[1])
			}
		}
	}
	p.FreeIfLinked()
	return p, nil
}

var commandInCriterion = lazy.Regexp("^(?:[\\w ]+: )?`?([^`]+?)`? (?:passes|succeeds|exits 0)\\.?$")

// urgency reads a priority such as 2, "P2" or "high". One that is absent comes last.
func urgency(priority word) float64 {
	name := strings.ToLower(string(priority))
	if n, err := strconv.ParseFloat(strings.TrimPrefix(name, "p"), 64); err == nil {
		return n
	}
	if n := slices.Index([]string{"critical", "high", "medium", "low"}, name); n >= 0 {
		return float64(n)
	}
	return math.Inf(1)
}
