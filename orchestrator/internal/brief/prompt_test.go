package brief

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/gates/scope"
	"github.com/pawl-run/pawl/orchestrator/internal/branch"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
)

func firstPrompt(t *testing.T, planID, toml string) (*plan.Plan, string) {
	t.Helper()
	p, problems := plan.Parse(plan.Source{ID: planID, Name: "plan.toml"}, []byte(toml), plan.Options{})
	require.Empty(t, problems.Errors())
	return p, Gather(p, scope.New(p, "plan.toml", nil), state.New(), p.Tasks[0]).Prompt(branch.Resumed{}, "/app")
}

// names is a TOML list of count different names, each with size letters or more.
func names(prefix, letter string, count, size int) string {
	var list strings.Builder
	for i := range count {
		fmt.Fprintf(&list, `"%s%d%s",`, prefix, i, strings.Repeat(letter, size))
	}
	return "[" + list.String() + "]"
}

func TestContractStaysWithin3000Characters(t *testing.T) {
	for _, test := range []struct {
		letter      string
		count, size int
	}{{"x", 1, 1}, {"x", 3, 250}, {"x", 4, 4000}, {"x", 1200, 1}, {"x", 150, 300}, {"語", 30, 300}} {
		t.Run(fmt.Sprint(test), func(t *testing.T) {
			list := func(prefix string) string { return names(prefix, test.letter, test.count, test.size) }
			long, id := strings.Repeat(test.letter, test.size), strings.Repeat("i", 100)
			var gates strings.Builder
			for i := range test.count {
				fmt.Fprintf(&gates, "[[gate]]\nid = \"g%d\"\nrun = \"make %d%s\"\nquestion = %q\n", i, i, long, long)
			}
			p, prompt := firstPrompt(t, id, fmt.Sprintf("checks = %s\nprotect = %s\ncommon_files = %s\n%s[[task]]\nid = %q\ntitle = %q\nfiles = %s\n",
				names("g", "", test.count, 0), list("protected"), list("common"), &gates, id, long, list("own")))

			contract, _, found := strings.Cut(prompt, "## The task\n")
			require.True(t, found)
			assert.LessOrEqual(t, utf8.RuneCountInString(contract), 3000)
			assert.Contains(t, contract, "\nEND with", "the contract is whole")
			// What the contract had no room for comes after it.
			for _, gate := range p.Gates {
				require.Contains(t, prompt, gate.Run)
			}
			for _, file := range p.Tasks[0].Files {
				require.Contains(t, prompt, file)
			}
		})
	}
}

func TestPromptHoldsTheTasksOwnWords(t *testing.T) {
	_, prompt := firstPrompt(t, "shop", `
[[task]]
id = "A"
title = "Serve {{.Name}}"
prompt = "Route /app to the new page."
check = "/app/bin/test src/app"
done_when = ["the old page is gone"]
`)
	assert.Contains(t, prompt, "## The task\n\nServe {{.Name}}\n\nRoute /app to the new page.\n")
	assert.Contains(t, prompt, "`./bin/test src/app`")
	assert.Contains(t, prompt, "\n- C8: the old page is gone\n")
}

func TestWithoutPath(t *testing.T) {
	for in, want := range map[string]string{
		"/app":                  ".",
		"at /app/main.go:3":     "at ./main.go:3",
		"/app:/app /app":        ".:. .",
		"cc -I/app/include":     "cc -I./include",
		"It is in /app.":        "It is in ..",
		"src/app/page.tsx":      "src/app/page.tsx",
		"go test ./app":         "go test ./app",
		"/apple /app.old /app2": "/apple /app.old /app2",
	} {
		assert.Equal(t, want, withoutPath(in, "/app"), in)
	}
}
