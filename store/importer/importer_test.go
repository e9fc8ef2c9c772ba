package importer

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/store/importer/internal/formats"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
)

var lenient = Options{Options: plan.Options{Lenient: true}}

// inputOf is a file with no others around it.
func inputOf(name, content string) formats.Input {
	absent := func(string) (string, error) { return "", fs.ErrNotExist }
	empty := func(string) ([]string, error) { return nil, nil }
	return formats.Input{Name: name, Content: content, Beside: absent, InRoot: absent, List: empty}
}

func read(name, content string, opts Options) (*Import, error) {
	return convert(plan.Source{ID: "shop", Name: name, Path: name}, inputOf(name, content), opts)
}

func mustRead(t *testing.T, name, content string) *Import {
	t.Helper()
	result, err := read(name, content, lenient)
	require.NoError(t, err)
	return result
}

func load(t *testing.T, path, tag string) *Import {
	t.Helper()
	result, err := Load(plan.Source{ID: "shop", Name: filepath.Base(path), Path: path, Tag: tag}, lenient)
	require.NoError(t, err)
	return result
}

// outline writes each task as its id, then * if it is ticked, ? if it only verifies, ! if it is manual, and <what it comes after.
func outline(p *plan.Plan) string {
	var words []string
	for _, task := range p.Tasks {
		word := task.ID
		for i, marked := range []bool{task.Imported, task.AllowEmpty, task.NeedsPerson()} {
			if marked {
				word += "*?!"[i : i+1]
			}
		}
		words = append(words, strings.TrimSuffix(word+"<"+strings.Join(task.After, ","), "<"))
	}
	return strings.Join(words, " ")
}

var samples = []struct{ file, format, outline string }{
	{"checklist.md", "a checklist", "T1* T2<T1 T3?<T2"},
	{"ralphex.md", "ralphex", "1* 2a<1 3?<2a"},
	{"speckit.md", "spec-kit", "T001* T002<T001 T003<T001 T004<T001,T002 T005a<T001,T003 T006<T002,T003,T004,T005a"},
	{"kiro.md", "Kiro", "1.1* 1.2<1.1 3.1<1.1 2?<1.2,3.1"},
	{"prd.json", "Ralph prd.json", "US-001* US-004 US-003<US-004"},
	{"taskmaster.json", "Task Master", "1* 2 3<1,2"},
	{"beads.jsonl", "beads", "s-b* s-c s-a<s-b,s-c s-e"},
	{"ralphy.yaml", "ralphy YAML", "T1* T2<T1 T3<T1 T4<T2,T3"},
	{"planrails/state.json", "planrails", "T1* T2<T1 T3!<T2"},
	{"planrails-md/PLAN.md", "planrails Markdown", "T1* T2<T1 T3!<T2"},
	{"gsd.md", "a GSD plan", "1 T2!<1"},
	{"cursor.md", "a Cursor plan", "cart* totals<cart"},
	{"bmad.md", "a BMAD story", "T1* T2<T1"},
	{"steps.md", "a plan in steps", "1* 2<1"},
	{"superpowers.md", "a superpowers plan", "1* 2?<1"},
	{"openspec/tasks.md", "OpenSpec", "1.1* 1.2<1.1 2.1?<1.2"},
	{"backlog/tasks/shop-2 - Add-the-cart.md", "Backlog.md", "SHOP-2*"},
}

func TestEachFormatHoweverItIsSaved(t *testing.T) {
	savings := map[string]func(string) string{
		"as it is":          func(s string) string { return s },
		"BOM and CRLF":      func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
		"no last newline":   strings.TrimSpace,
		"trailing spaces":   strings.NewReplacer("\n", "  \n").Replace,
		"stars":             strings.NewReplacer("- [", "* [", "[x]", "[X]").Replace,
		"numbers":           strings.NewReplacer("\n- [", "\n1) [").Replace,
		"pasted":            strings.NewReplacer("- [ ]", "•\u00a0[\u00a0]", "- [x] ", "-[x]").Replace,
		"whole numbers":     strings.NewReplacer(`"id": 1,`, `"id": 1.0,`).Replace,
		"other letter case": strings.NewReplacer("### Task", "### TASK", "Success criteria", "SUCCESS CRITERIA:", "title", "Title", `"done"`, `"Done"`).Replace,
	}
	for _, sample := range samples {
		for name, save := range savings {
			t.Run(sample.file+"/"+name, func(t *testing.T) {
				dir := t.TempDir()
				require.NoError(t, os.CopyFS(dir, os.DirFS("testdata")))
				path := filepath.Join(dir, sample.file)
				data, err := os.ReadFile(path)
				require.NoError(t, err)
				require.NoError(t, os.WriteFile(path, []byte(save(string(data))), 0o600))
				result := load(t, path, "")
				assert.Equal(t, sample.format, result.Format)
				assert.Equal(t, sample.outline, outline(result.Plan))
				assert.Contains(t, result.Plan.Narrative+string(plan.Format(result.Plan)), "Prices are in cents.")
			})
		}
	}
}

func TestATaskKeepsItsOwnText(t *testing.T) {
	ralphex := load(t, "testdata/ralphex.md", "").Plan
	assert.Contains(t, ralphex.Task("2a").Prompt, "#### Rounding\n\n- [ ] round half up")
	assert.NotContains(t, ralphex.Narrative+ralphex.Task("1").Prompt, "round half up")
	assert.Equal(t, []string{"cart/total.go"}, ralphex.Task("2a").Hints)
	assert.Empty(t, ralphex.Task("2a").Files)
	assert.Equal(t, "This task is part of: Implementation Plan > Build the cart\n\n- Keep it small", load(t, "testdata/kiro.md", "").Plan.Task("1.2").Prompt)
	assert.Equal(t, "Steps:\n- [ ] Model them\n- [ ] Test them", load(t, "testdata/taskmaster.json", "").Plan.Task("2").Prompt)
	long := strings.Repeat("word ", 100) + "end"
	assert.Equal(t, long, mustRead(t, "a.md", "- [ ] "+long).Plan.Tasks[0].Prompt)
}

func TestTags(t *testing.T) {
	assert.Equal(t, "Add search", load(t, "testdata/taskmaster.json", "search").Plan.Task("1").Title)
	assert.Equal(t, "s-e", outline(load(t, "testdata/beads.jsonl", "search").Plan))
	assert.Equal(t, "s-b* s-c s-a<s-b,s-c", outline(load(t, "testdata/beads.jsonl", "s-pay").Plan))
	for file, want := range map[string]string{"taskmaster.json": "master and search", "beads.jsonl": "an epic's id or a label", "kiro.md": "this is Kiro"} {
		_, err := Load(plan.Source{Path: "testdata/" + file, Tag: "other"}, lenient)
		assert.ErrorContains(t, err, want)
	}
}

func TestMarkdownStructure(t *testing.T) {
	for content, want := range map[string]string{
		"- [ ] a\n- [x] b\n- [ ] c":                                    "T1 T2*<T1 T3<T1,T2",
		"- [ ] a\n\n**Acceptance criteria:**\n- [ ] b":                 "T1",
		"- [ ] a\n- Success criteria\n  - [ ] b":                       "T1",
		"## Add success metrics\n- [ ] a":                              "T1",
		"## Success criteria\n- [ ] a\n### Phase 1\n- [ ] b":           "T1",
		"- [ ] a\n\n> - [ ] quoted\n\n- [x](link) b\n- [] c":           "T1 T2<T1",
		"---\ntitle: x\nlist:\n- [ ] no\n---\n- [ ] a":                 "T1",
		"\x1b[1m- [ ] a\x1b[0m\n- [ ] b":                               "T1 T2<T1",
		"    - [ ] a\n    - [ ] b":                                     "T1 T2<T1",
		"<details>\n<summary>More</summary>\n- [ ] a\n</details>":      "T1",
		"- [ ] a\n  ~~~\n  - [ ] no\n  ~~~\n- [ ] b":                   "T1 T2<T1",
		"- [ ] 2 factor login\n- [ ] T1000 support\n- [ ] c":           "T1 T2<T1 T3<T2",
		"- [ ] T001 a\n- [ ] T001 b":                                   "T001 T001-2<T001",
		"- [ ] T001 a (depends on T002)\n- [ ] T002 b":                 "T002 T001<T002",
		"## Task 1 - a\ntext\n## Task 2. b\n- [x] c":                   "1 2*<1",
		"# Task 7: the title\n- [ ] a\n- [ ] b":                        "T1 T2<T1",
		"- [ ] Manual test on a phone\n- [ ] Add manual sorting":       "T1! T2<T1",
		"- [ ] Validate e-mail addresses\n- [ ] Verify and add a test": "T1 T2<T1",
	} {
		assert.Equal(t, want, outline(mustRead(t, "a.md", content).Plan), content)
	}
	assert.Contains(t, mustRead(t, "a.md", "- [ ] a\n```\n- [ ] b\n").Guesses[0], "fence on line 2 is never closed")
}

func TestValidationCommands(t *testing.T) {
	fenced := func(script string) string { return "```bash\n" + script + "\n```" }
	for _, c := range []struct{ section, checks, guess string }{
		{"- `go vet ./...`\n- Tests: `go test ./...`\n- make lint", "go vet ./...|go test ./...|make lint", ""},
		{fenced("cd bot && npm test\ncd bot && tsc # types"), "cd bot && npm test|cd bot && tsc", ""},
		{fenced("cd bot\nnpm test \\\n  --silent"), "cd bot && npm test \\\n--silent", ""},
		{fenced("$ go test ./...\nok"), "go test ./...", ""},
		{fenced("# manual\n./try.sh\n\nmake"), "make", `says "manual"`},
		{"- Manual smoke in `npm test`: look", "", `says "Manual"`},
		{"- `npm run dev`", "", "never ends"},
		{"- `jest --watch`", "", "never ends"},
		{"- `shellcheck *.sh || true`", "", "hides its own failure"},
		{"- `gofmt -w .`", "", "edits files"},
		{"- `echo ok`", "", "cannot fail"},
		{"- `pytest <file>`", "", "placeholder"},
		{"- make sure that it looks right", "", "not plainly one command"},
		{"- test it", "", "not plainly one command"},
		{"- Look at `README.md`", "", "not plainly one command"},
	} {
		result := mustRead(t, "a.md", "## Validation commands\n"+c.section+"\n### Task 1: a\n- `make other`")
		assert.Equal(t, c.checks, strings.Join(result.Plan.Checks, "|"), c.section)
		assert.Equal(t, c.guess == "", len(result.Guesses) == 0, c.section)
		assert.Contains(t, strings.Join(result.Guesses, "\n"), c.guess)
	}
}

func TestFilesInProse(t *testing.T) {
	for prose, want := range map[string][]string{
		"Edit `a/b.go:12`, (c/d.ts) and **e/f.py**.":              {"a/b.go", "c/d.ts", "e/f.py"},
		"修改app/[id]/$x.tsx并 README.md, src/ and ./x/*.sh":         {"app/[id]/$x.tsx", "**/README.md", "src", "x/*.sh"},
		"e.g. user.id and/or Next.js, https://a.io/b.js, ../x.go": nil,
	} {
		assert.Equal(t, want, filesIn(prose))
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	for _, c := range [][3]string{
		{"a.md", "# Notes\n```\n- [ ] no\n```\n## Success criteria\n- [ ] no", "- [ ] Reject empty"},
		{"a.md", "", "### Task 1:"},
		{"a.md", strings.Repeat("> ", 70) + "x", "a.md:1: lists are nested deeper than the limit of 64"},
		{"a.md", strings.Repeat("- [ ] a\n", 20_001), "a.md:20001: the plan has 20001 tasks"},
		{"a.md", "- [ ] T001 a\n- [ ] T002 b, after T003\n- [ ] T003 c, after T002", "a.md:3: "},
		{"a.md", "|id|status|proof|evidence|\n|-|-|-|-|\n|T1|todo|", "a.md:3: this row has 2 cells"},
		{"a.json", `{"name": "x"}`, `"userStories"`},
		{"a.json", "{\n\"userStories\": [\n{},]}", "a.json:3: this is not valid JSON"},
		{"a.json", `{"userStories": [{"id": "A", "title": "a", "passes": "maybe"}]}`, "story A: passes is"},
		{"a.json", `{"tasks": [{"id": 1, "title": "a", "dependencies": [9]}]}`, `task 1 depends on "9", which does not exist`},
		{"a.json", `{"tasks": [{"id": 1}]}`, "task 1 has no title"},
		{"a.jsonl", "{\"id\": \"a\", \"title\": \"a\"}\n<<<<<<< HEAD", "a.jsonl:2: this is not valid JSON"},
		{"a.yaml", "name: x", "- title:"},
		{"a.yaml", "tasks:\n- title: a\n---\ntasks:\n- title: b", "a second YAML document"},
		{"a.yaml", "tasks:\n- title: a\n- title: b\n  parallel_group: x", "a.yaml:3: parallel_group"},
	} {
		_, err := read(c[0], c[1], lenient)
		assert.ErrorContains(t, err, c[2])
	}
}

func TestAsksForACheckAndNamesThoseThatThePlanMentions(t *testing.T) {
	_, err := Load(plan.Source{Path: "testdata/prd.json"}, Options{Root: t.TempDir()})
	assert.ErrorContains(t, err, "give one with --check 'COMMAND'\n  the plan mentions: --check 'make test'")
}

func TestPlanrailsBringsItsGatesRulesAndMemory(t *testing.T) {
	result := load(t, "testdata/planrails/state.json", "")
	assert.Equal(t, &plan.Gate{
		ID: "G1", Run: "go test ./cart", Kind: plan.Runtime, Question: "do the tests pass", StdoutMatches: "^ok", Timeout: time.Minute,
		KnownFail: &plan.KnownFail{Run: "go test ./nothing", Why: "no such package", Exit: 1},
	}, result.Plan.Gate("G1"))
	assert.Equal(t, "Never use floats.", result.Plan.Rules[0].Text)
	assert.Len(t, result.Plan.Conditions, 1)
	assert.Equal(t, []string{"cart/total.go"}, result.Plan.Task("T2").Files)
	assert.Contains(t, result.Guesses[0], `"never-ran"`)
	past := applied(state.New(), result)
	assert.Equal(t, time.Date(2026, 1, 2, 4, 30, 0, 0, time.UTC), past.Task("T1").LastLog.At)
	assert.Equal(t, "R1", past.Learning("L2").Ref)
	assert.Equal(t, []string{"decimals: slow"}, past.Decision("D1").Rejected)
	assert.Equal(t, journal.Owner, past.Decision("D1").By)

	again, err := Load(plan.Source{Path: "testdata/planrails/state.json"}, Options{Past: past})
	require.NoError(t, err)
	assert.Empty(t, again.Events)
}

func TestPlanrailsMarkdownBringsItsProofsAndMemory(t *testing.T) {
	result := load(t, "testdata/planrails-md/PLAN.md", "")
	assert.Equal(t, "go test ./cart | tail -1", result.Plan.Task("T2").Check)
	assert.NotContains(t, result.Plan.Narrative, "Edit this table")
	past := applied(state.New(), result)
	assert.Equal(t, journal.Log{What: "the cart; did: added it", Next: "totals"}, past.Task("T1").LastLog.Log)
	assert.Equal(t, "T2 — finish the totals", past.Logs[1].Next)
	assert.Equal(t, "use integers", past.Learning("L1").Rule)
	assert.Equal(t, "floats drift", past.Decision("D1").Why)
}

func applied(past *state.State, result *Import) *state.State {
	for _, event := range result.Events {
		past.Apply(&event)
	}
	return past
}

// FuzzReaders holds that any text is either refused with problems, or gives a plan that reads the same a second time.
func FuzzReaders(f *testing.F) {
	for _, sample := range samples {
		data, err := os.ReadFile("testdata/" + sample.file)
		require.NoError(f, err)
		f.Add(string(data))
	}
	f.Fuzz(func(t *testing.T, content string) {
		for _, name := range []string{"a.md", "a.json", "a.jsonl", "a.yaml"} {
			result, err := read(name, strings.ToValidUTF8(content, "?"), lenient)
			if err != nil {
				require.IsType(t, plan.Problems{}, err)
				continue
			}
			require.NotEmpty(t, result.Plan.Tasks)
			again, err := read(name, strings.ToValidUTF8(content, "?"), Options{Options: lenient.Options, Past: applied(state.New(), result), Live: true})
			require.NoError(t, err)
			require.Equal(t, outline(result.Plan), outline(again.Plan))
			require.Empty(t, again.Events)
		}
	})
}
