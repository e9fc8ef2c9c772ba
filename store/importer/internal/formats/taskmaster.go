package formats

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/importer/internal/draft"
)

const jsonForms = `there are no tasks here; a JSON plan is one of:
  Ralph        {"userStories": [{"id": "US-001", "title": "…", "passes": false}]}
  Task Master  {"master": {"tasks": [{"id": 1, "title": "…", "status": "pending"}]}}
  beads        {"id": "bd-1", "title": "…", "status": "open"} on each line
  planrails    the state.json of a plan's folder`

type taskMasterTask struct {
	ID, Title, Description, Details, TestStrategy, Status word
	Dependencies                                          words
	Subtasks                                              []taskMasterSubtask
}

// taskMasterSubtask may be written as its title alone.
type taskMasterSubtask struct{ Title, Description, Details, Status word }

func (s *taskMasterSubtask) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return s.Title.UnmarshalJSON(data)
	}
	type fields taskMasterSubtask
	return json.Unmarshal(data, (*fields)(s))
}

type taskMasterList struct {
	Project, Description word
	Metadata             struct{ ProjectName, Description word }
	Tasks                []taskMasterTask
}

// readTaskMaster takes each top-level task of one tag for a task, and its subtasks for its steps.
func readTaskMaster(in Input) (*draft.Plan, error) {
	p := &draft.Plan{Format: taskMasterFormat}
	list, err := taskMasterTag(p, in)
	if err != nil {
		return nil, err
	}
	p.Title = string(cmp.Or(list.Metadata.ProjectName, list.Project))
	p.Narrative = draft.Paragraphs(string(list.Description), string(list.Metadata.Description))
	ids := map[string]bool{}
	for _, entry := range list.Tasks {
		ids[string(entry.ID)] = true
	}
	for _, entry := range list.Tasks {
		task := &draft.Task{Free: true}
		task.ID, task.Title = string(entry.ID), string(cmp.Or(entry.Title, entry.Description))
		setStatus(task, string(entry.Status))
		for _, id := range entry.Dependencies {
			// "3.2" is a subtask of task 3.
			if parent, _, dotted := strings.Cut(id, "."); ids[id] || !dotted {
				task.After = append(task.After, id)
			} else if parent != task.ID {
				task.After = append(task.After, parent)
			}
		}
		task.Prompt = draft.Paragraphs(string(entry.Description), string(entry.Details),
			draft.Labelled("Steps", taskMasterSteps(entry.Subtasks)), draft.Labelled("How to test it", string(entry.TestStrategy)))
		p.Tasks = append(p.Tasks, task)
	}
	p.FreeIfLinked()
	return p, nil
}

func taskMasterSteps(subtasks []taskMasterSubtask) string {
	var steps []string
	for _, subtask := range subtasks {
		var standing draft.Task
		setStatus(&standing, string(subtask.Status))
		mark := "[ ] "
		if standing.Imported {
			mark = "[x] "
		}
		if step := draft.Paragraphs(string(subtask.Title), string(subtask.Description), string(subtask.Details)); standing.Dropped == "" {
			steps = append(steps, mark+strings.ReplaceAll(strings.ReplaceAll(step, "\n\n", "\n"), "\n", "\n  "))
		}
	}
	return draft.Bullets(steps)
}

// taskMasterTag finds the tasks of the tag that was asked for. A file from before tags is all "master".
func taskMasterTag(p *draft.Plan, in Input) (list taskMasterList, err error) {
	var top map[string]json.RawMessage
	if err := decode(in.Content, &top); err != nil {
		return list, err
	}
	tags := map[string]string{}
	for key, value := range top {
		var tagged struct{ Tasks []json.RawMessage }
		if strings.EqualFold(key, "tasks") && value[0] == '[' {
			tags["master"] = in.Content
		} else if json.Unmarshal(value, &tagged) == nil && len(tagged.Tasks) > 0 && tags[key] == "" {
			tags[key] = string(value)
		}
	}
	names, tag := slices.Sorted(maps.Keys(tags)), cmp.Or(in.Tag, "master")
	if i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, tag) }); i >= 0 && in.Tag == "" && tags[tag] == "" {
		tag = names[i]
	}
	switch {
	case len(names) == 0:
		return list, draft.Errorf(0, jsonForms)
	case tags[tag] == "":
		return list, draft.Errorf(0, "there are no tasks under the tag %q; choose with --tag from: %s", tag, text.List(names, 20))
	case len(names) > 1:
		p.Guess("only the tag %s is read, of %s; --tag chooses another", tag, text.List(names, 8))
	}
	// The blank lines keep an error's line that of the file.
	above := strings.Count(in.Content[:strings.Index(in.Content, tags[tag])], "\n")
	if err = decode(strings.Repeat("\n", above)+tags[tag], &list); err == nil && len(list.Tasks) == 0 {
		err = draft.Errorf(0, jsonForms)
	}
	return list, err
}
