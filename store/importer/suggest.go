package importer

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pawl-run/pawl/shared/shell"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/importer/internal/draft"
	"github.com/pawl-run/pawl/store/plan"
)

// missingProof asks for --check if an open task has nothing to prove it. The guesses come along, as they say what was passed over.
func missingProof(src plan.Source, d *draft.Plan, parsed *plan.Plan, root string) (problems plan.Problems) {
	var unproved []string
	for _, task := range d.Tasks {
		if isOpen(task) && task.Gate+task.Check+task.Manual == "" {
			unproved = append(unproved, task.ID)
		}
	}
	if len(unproved) == 0 || len(parsed.Checks) > 0 {
		return nil
	}
	for _, guess := range d.Guesses {
		problems = append(problems, plan.Problem{File: src.Name, Message: guess, Warning: true})
	}
	message := fmt.Sprintf("read as %s, but it has no usable check to prove %s; give one with --check 'COMMAND'", d.Format, text.List(unproved, 4))
	if command := suggestCheck(root); command != "" {
		message += "\n  the repository suggests: " + shell.Quote("--check", command)
	}
	if slices.Sort(d.Suggested); len(d.Suggested) > 0 {
		var flags []string
		for _, command := range slices.Compact(d.Suggested) {
			flags = append(flags, shell.Quote("--check", command))
		}
		message += "\n  the plan mentions: " + strings.Join(flags[:min(len(flags), 5)], " ")
	}
	return append(problems, plan.Problem{File: src.Name, Message: message})
}

// signs are the files that show how a repository is tested, the project's own entry points first.
var signs = []struct{ file, holding, command string }{
	{"Makefile", `(?m)^test *:`, "make test"},
	{"Makefile", `(?m)^check *:`, "make check"},
	{"justfile", `(?m)^test\b.*:`, "just test"},
	{"go.mod", "", "go test ./..."},
	{"Cargo.toml", "", "cargo test"},
	{"package.json", `"test"\s*:\s*"(?:[^e]|e[^c])`, "npm test"},
	{"uv.lock", "", "uv run pytest"},
	{"poetry.lock", "", "poetry run pytest"},
	{"pyproject.toml", "", "pytest"},
	{"pytest.ini", "", "pytest"},
	{"setup.py", "", "pytest"},
	{"gradlew", "", "./gradlew test"},
	{"pom.xml", "", "mvn test"},
	{"mix.exs", "", "mix test"},
	{"Package.swift", "", "swift test"},
	{".rspec", "", "bundle exec rspec"},
	{"Rakefile", "", "bundle exec rake test"},
	{"package.json", `"build"\s*:`, "npm run build"},
}

func suggestCheck(root string) string {
	has := func(file, holding string) bool {
		content, err := readText(filepath.Join(root, file))
		return err == nil && regexp.MustCompile(holding).MatchString(content)
	}
	manager := ""
	for _, lock := range [][2]string{{"pnpm-lock.yaml", "pnpm run"}, {"yarn.lock", "yarn run"}, {"bun.lock", "bun run"}} {
		if has(lock[0], "") {
			manager = cmp.Or(manager, lock[1])
		}
	}
	for _, sign := range signs {
		if !has(sign.file, sign.holding) {
			continue
		}
		if script, ok := strings.CutPrefix(sign.command, "npm "); ok && manager != "" {
			return manager + " " + strings.TrimPrefix(script, "run ")
		}
		return sign.command
	}
	return ""
}
