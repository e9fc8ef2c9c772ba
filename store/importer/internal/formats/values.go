package formats

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/pawl-run/pawl/store/importer/internal/draft"
)

// word is text that may be written as a number.
type word string

func (w *word) UnmarshalJSON(data []byte) error {
	var s string
	switch data[0] {
	case '{', '[':
		return fmt.Errorf("expected text or a number, and found %.40s", data)
	case '"', 'n':
		if err := json.Unmarshal(data, &s); err != nil {
			return err
		}
	default:
		s = strings.TrimSuffix(string(data), ".0") // Some writers spell every number with a point.
	}
	*w = word(strings.TrimSpace(s))
	return nil
}

// words is a list that may be written as its only item. It is nil only where its key is absent or null.
type words []string

func (w *words) UnmarshalJSON(data []byte) error {
	if data[0] == 'n' {
		return nil
	}
	if data[0] != '[' {
		data = fmt.Appendf(nil, "[%s]", data)
	}
	var items []word
	err := json.Unmarshal(data, &items)
	*w = words{}
	for _, item := range items {
		if item != "" {
			*w = append(*w, string(item))
		}
	}
	return err
}

func (w *words) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		*w = words{node.Value}
		return nil
	}
	return node.Decode((*[]string)(w))
}

// truth reads a yes or a no.
func truth(key string, value word) (bool, error) {
	switch strings.ToLower(string(value)) {
	case "true", "yes", "y", "on", "1", "done", "x":
		return true, nil
	case "false", "no", "n", "off", "0", "":
		return false, nil
	}
	return false, fmt.Errorf("%s is %.40q; write true or false", key, value)
}

// decode reads JSON, and says on which line it is wrong.
func decode(content string, into any) error {
	err := json.Unmarshal([]byte(content), into)
	lineAt := func(offset int64) int {
		return 1 + strings.Count(content[:min(max(0, int(offset)-1), len(content))], "\n")
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return draft.Errorf(lineAt(syntax.Offset), "this is not valid JSON (%v); mend it there", err)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return draft.Errorf(lineAt(wrong.Offset), "%s cannot be a JSON %s; mend it there", strings.TrimSpace("the value "+wrong.Field), wrong.Value)
	}
	return err
}

// decodeLines reads a JSON value from each line that is not blank.
func decodeLines[T any](content string, use func(line int, record T)) error {
	for i, line := range strings.Split(content, "\n") {
		if strings.TrimSpace(line) == "" {
			continue
		}
		var record T
		if err := decode(line, &record); err != nil {
			return draft.Errorf(i+1, "%v", err)
		}
		use(i+1, record)
	}
	return nil
}
