// Package prompts holds the templates of all that pawl says to agents.
package prompts

import (
	"embed"
	"strings"
	"sync"
	"text/template"

	"github.com/pawl-run/pawl/shared/text"
)

//go:embed templates/*.md
var files embed.FS

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"fence": text.Fence,
		"clip":  func(limit int, s string) string { return text.Clip(s, limit) },
		"line":  func(limit int, s string) string { return text.Clip(text.Line(s), limit) },
		"list":  func(limit int, items []string) string { return text.List(items, limit) },
	}).ParseFS(files, "templates/*.md"))
})

// Render fills in the template of that name. Data is only ever data: nothing in it is read as a template.
// Templates and the types they are given are both part of the program, so a mismatch panics.
func Render(name string, data any) string {
	var out strings.Builder
	if err := templates().ExecuteTemplate(&out, name+".md", data); err != nil {
		panic(err)
	}
	return strings.TrimSpace(out.String()) + "\n"
}
