package journal

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pawl-run/pawl/shared/debuglog"
)

// unlogged are the fields that would crowd a line, the prompts of added tasks, and what programs printed. That was cut
// to size with only the environment's secrets masked.
var unlogged = []string{"digest", "sum", "definition", "prompt", "tail", "output", "last_words", "report", "findings"}

// logging puts each event in the debug log before it is applied.
func logging(apply func(*Event)) func(*Event) {
	if !debuglog.On() {
		return apply
	}
	return func(e *Event) {
		head := []any{"seq", e.Seq, "type", e.Type, "task", e.Task}
		debuglog.Log("journal recorded", append(head, loggedFields(e)...)...)
		apply(e)
	}
}

func loggedFields(e *Event) []any {
	line, err := json.Marshal(e)
	if err != nil {
		return []any{"error", err}
	}
	decoder := json.NewDecoder(bytes.NewReader(line))
	decoder.UseNumber()
	var fields map[string]any
	if err := decoder.Decode(&fields); err != nil {
		return []any{"error", err}
	}
	for _, head := range []string{"v", "at", "seq", "type", "task"} {
		delete(fields, head)
	}
	return flatten("", fields)
}

// flatten lists the values in decoded JSON, each after its path, such as run.checks.0.
func flatten(path string, value any) (args []any) {
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if !slices.Contains(unlogged, key) {
				args = append(args, flatten(path+"."+key, value[key])...)
			}
		}
	case []any:
		const mostItems = 8
		for i, item := range value[:min(len(value), mostItems)] {
			args = append(args, flatten(fmt.Sprint(path, ".", i), item)...)
		}
		if len(value) > mostItems {
			args = append(args, flatten(path+".more", len(value)-mostItems)...)
		}
	default:
		args = []any{strings.TrimPrefix(path, "."), value}
	}
	return args
}
