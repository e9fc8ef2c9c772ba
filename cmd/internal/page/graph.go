package page

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/pawl-run/pawl/orchestrator/status"
	"github.com/pawl-run/pawl/shared/text"
)

const mermaidSpecial = "[\"#<>&`%;\\\\]"

// Mermaid draws the dependencies. Nodes are numbered, so that no id can be taken for syntax.
func Mermaid(s status.Plan) string {
	special := regexp.MustCompile(mermaidSpecial)
	escape := func(label string) string {
		return special.ReplaceAllStringFunc(label, func(char string) string { return fmt.Sprintf("#%d;", char[0]) })
	}
	classes := ""
	for _, word := range []status.Word{status.Done, status.Failed, status.Blocked, status.Doing} {
		classes += fmt.Sprintf("  classDef %s stroke:%s,stroke-width:2px\n", word, colours[word])
	}
	return "flowchart LR\n" + draw(s, "  n%d --> n%d\n", func(n int, t status.Task, label string) string {
		return fmt.Sprintf("  n%d[\"%s\"]:::%s\n", n, escape(label), t.Status)
	}) + classes
}

// DOT draws the dependencies for Graphviz.
func DOT(s status.Plan) string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;").Replace
	return "digraph plan {\n  rankdir=LR;\n  node [shape=box];\n" + draw(s, "  n%d -> n%d;\n", func(n int, t status.Task, label string) string {
		return fmt.Sprintf("  n%d [label=\"%s\", color=\"%s\"];\n", n, escape(label), colours[t.Status])
	}) + "}\n"
}

var colours = map[status.Word]string{
	status.Done: "#19713a", status.Failed: "#c02530", status.Blocked: "#8a5a00", status.Doing: "#1f62c4", status.Todo: "#5d6672", status.Dropped: "#5d6672",
}

func draw(s status.Plan, edgeFormat string, node func(int, status.Task, string) string) string {
	var out strings.Builder
	numbers := map[string]int{}
	for i, t := range s.Tasks {
		numbers[t.ID] = i + 1
		out.WriteString(node(i+1, t, t.ID+": "+text.Clip(t.Title, 50)))
	}
	for _, t := range s.Tasks {
		for _, before := range t.After {
			fmt.Fprintf(&out, edgeFormat, numbers[before], numbers[t.ID])
		}
	}
	return out.String()
}
