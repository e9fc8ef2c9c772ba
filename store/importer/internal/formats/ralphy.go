package formats

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/pawl-run/pawl/shared/glob"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/importer/internal/draft"
)

const yamlForm = `there are no tasks here; a YAML plan is written like this:
  tasks:
    - title: Reject empty e-mail addresses in signup/form.go
      completed: false`

type ralphyTask struct {
	ID, Title, Description, Status string
	Completed                      word
	Group                          string `yaml:"parallel_group"`
	After                          words  `yaml:"depends_on"`
	// Others are keys that the author added. They reach the prompt.
	Others map[string]yaml.Node `yaml:",inline"`
}

// readRalphy reads ralphy's YAML, in which tasks of one parallel_group run together and groups run in order.
func readRalphy(in Input) (*draft.Plan, error) {
	var file struct {
		Tasks  []yaml.Node
		Others map[string]yaml.Node `yaml:",inline"`
	}
	if err := decodeYAML(in.Content, &file); err != nil {
		return nil, err
	}
	p, waves := &draft.Plan{Format: "ralphy YAML"}, map[*draft.Task]int{}
	p.Title, p.Narrative = cmp.Or(file.Others["title"].Value, file.Others["name"].Value), asYAML(file.Others)
	for _, node := range file.Tasks {
		task, wave, err := readRalphyTask(&node)
		if err != nil {
			return nil, draft.Errorf(node.Line, "%s", text.Line(err.Error()))
		}
		if p.Tasks = append(p.Tasks, task); wave > 0 {
			waves[task] = wave
		}
	}
	if len(p.Tasks) == 0 {
		return nil, draft.Errorf(0, yamlForm)
	}
	p.InWaves(waves)
	p.FreeIfLinked()
	return p, addRalphySettings(p, in)
}

func readRalphyTask(node *yaml.Node) (_ *draft.Task, wave int, err error) {
	var entry ralphyTask
	if node.Kind == yaml.ScalarNode {
		entry.Title = node.Value
	} else if err := foldKeys(node).Decode(&entry); err != nil {
		return nil, 0, err
	}
	if wave, err = strconv.Atoi(cmp.Or(entry.Group, "0")); err != nil {
		return nil, 0, errors.New("parallel_group must be a whole number")
	}
	task := &draft.Task{Line: node.Line, Free: entry.After != nil && wave == 0}
	task.ID, task.Title, task.After = entry.ID, cmp.Or(entry.Title, entry.Others["name"].Value, entry.Description), entry.After
	task.Prompt = draft.Paragraphs(entry.Description, asYAML(entry.Others))
	task.Imported, err = truth("completed", entry.Completed)
	setStatus(task, entry.Status)
	return task, wave, err
}

func decodeYAML(content string, into any) error {
	var document, second yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(content))
	err := decoder.Decode(&document)
	if err == nil && len(document.Content) > 0 && document.Content[0].Kind == yaml.MappingNode {
		err = foldKeys(document.Content[0]).Decode(into)
	}
	if err == nil {
		if err = decoder.Decode(&second); err == nil && len(second.Content) > 0 && len(second.Content[0].Content) > 0 {
			return draft.Errorf(second.Line, "a second YAML document starts here; put all tasks in one list")
		}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return draft.Errorf(0, "this is not valid YAML (%s); mend it there", text.Line(strings.TrimPrefix(err.Error(), "yaml: ")))
	}
	return nil
}

// foldKeys respells a mapping's keys as ralphy does, whatever their case and punctuation.
func foldKeys(mapping *yaml.Node) *yaml.Node {
	known := []string{"tasks", "id", "title", "description", "status", "completed", "parallel_group", "depends_on"}
	for i := 0; mapping.Kind == yaml.MappingNode && i < len(mapping.Content); i += 2 {
		key := mapping.Content[i]
		if j := slices.IndexFunc(known, func(name string) bool { return keyword(name) == keyword(key.Value) }); j >= 0 {
			key.Value = known[j]
		}
	}
	return mapping
}

func asYAML(keys map[string]yaml.Node) string {
	data, err := yaml.Marshal(keys)
	if len(keys) == 0 || err != nil {
		return ""
	}
	return string(data)
}

// addRalphySettings takes the commands, rules and boundaries that ralphy keeps apart from its tasks.
func addRalphySettings(p *draft.Plan, in Input) error {
	const name = ".ralphy/config.yaml"
	var settings struct {
		Commands   struct{ Build, Lint, Test string }
		Rules      words
		Boundaries struct {
			NeverTouch words `yaml:"never_touch"`
		}
	}
	content, err := optional(in.InRoot, name)
	if err != nil || content == "" {
		return err
	}
	if err := decodeYAML(content, &settings); err != nil {
		return inFile(name, err)
	}
	for _, command := range []string{settings.Commands.Build, settings.Commands.Lint, settings.Commands.Test} {
		if command != "" && p.Vet(command, "") {
			p.Checks = append(p.Checks, command)
		}
	}
	for _, pattern := range settings.Boundaries.NeverTouch {
		if _, err := glob.Normalize(pattern); err != nil {
			return inFile(name, err)
		}
	}
	p.Protect = settings.Boundaries.NeverTouch
	p.Narrative = draft.Paragraphs(p.Narrative, draft.Labelled("Rules", draft.Bullets(settings.Rules)))
	p.Guess("commands, rules and boundaries are taken from %s", name)
	return nil
}
