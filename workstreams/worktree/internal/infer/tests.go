package infer

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/pawl-run/pawl/shared/lazy"
	"github.com/pawl-run/pawl/shared/shell"
	"github.com/pawl-run/pawl/shared/text"
)

// Tests is how one project's tests are run, in a worktree that its Steps have set up.
type Tests struct {
	// Command runs at the top of the repository. Program is what it needs installed.
	Command, Program string
	// From is the file that calls for it.
	From string
}

// runner returns the command for the project in dir, to be run there, or zero if dir has no tests of its kind.
type runner func(c Checkout, dir string) Tests

var (
	// entryPoints are a project's own word on how it is tested, so the first that applies stands for all its languages.
	entryPoints = []runner{
		makeTarget("test"),
		// A parameter with neither a star nor a default would need an argument.
		whereMatches("justfile Justfile .justfile", `(?m)^@?test( +(\*\S+|\S+=\S+))* *:($|[^=])`, "just test"),
	}
	// languages can be mixed in one folder, and a task may touch any of them, so all that apply are run.
	languages = []runner{
		whereMatches("go.mod", "", "go test ./..."),
		cargoTests,
		nodeTests,
		pythonTests,
		jvmTests,
		whereMatches("mix.exs", "", "mix test"),
		whereMatches("Package.swift", "", "swift test"),
		whereMatches(".rspec", "", "bundle exec rspec"),
	}
	// lastResorts serve where nothing else does: their files are also found in projects that are tested otherwise.
	lastResorts = []runner{
		makeTarget("check"),
		whereMatches("Rakefile", `(?i)test`, "bundle exec rake test"),
	}
	isManifest = oneOf(strings.Fields(makefiles + " justfile go.mod Cargo.toml package.json mix.exs Package.swift .rspec")...)
)

// maxSideTests is where a repository is a collection of projects, of which a task probably means only one.
const maxSideTests = 5

// FindTests returns those of the project at the top of the repository. Where that has none, it returns those of the
// outermost projects in subfolders. An entry point whose program is missing gives way to the languages' own commands.
func FindTests(c Checkout) ([]Tests, error) {
	if manifest := c.first(".", "package.json"); manifest != "" && !json.Valid([]byte(c.Read(manifest))) {
		return nil, errors.New("package.json is not valid JSON, so its test command cannot be read")
	}
	if found := c.testsIn("."); len(found) > 0 {
		return found, nil
	}
	var found []Tests
	var tested []string
	for _, dir := range c.projects(func(name string) bool {
		return isManifest(name) || isPythonManifest(name) || slices.Contains(jvmBuilds, name)
	}) {
		if dir == "." || slices.ContainsFunc(tested, func(outer string) bool { return isBelow(dir, outer) }) {
			continue
		}
		own := c.testsIn(dir)
		for _, tests := range own {
			tests.Command = "(" + shell.Quote("cd", "./"+dir) + " && " + tests.Command + ")"
			found = append(found, tests)
		}
		if len(own) > 0 {
			tested = append(tested, dir)
		}
	}
	if len(tested) > maxSideTests {
		return nil, fmt.Errorf("found no test command at the top of the repository, and too many projects to test them all: %s",
			text.List(tested, maxSideTests+1))
	}
	if len(found) == 0 {
		return c.applying([]runner{loosePythonTests}, "."), nil
	}
	return found, nil
}

func (c Checkout) testsIn(dir string) []Tests {
	entries, own := c.applying(entryPoints, dir), c.applying(languages, dir)
	if i := slices.IndexFunc(entries, func(t Tests) bool { return c.Installed(t.Program) }); i >= 0 {
		return entries[i : i+1]
	}
	if len(own) > 0 {
		return own
	}
	others := append(entries, c.applying(lastResorts, dir)...)
	return others[:min(len(others), 1)]
}

func (c Checkout) applying(runners []runner, dir string) (found []Tests) {
	for _, run := range runners {
		if tests := run(c, dir); tests.Command != "" {
			found = append(found, tests)
		}
	}
	return found
}

// whereMatches looks at the first of some files, whose names have spaces between them.
func whereMatches(names, pattern, command string) runner {
	content := lazy.Regexp(pattern)
	program, _, _ := strings.Cut(command, " ")
	return func(c Checkout, dir string) Tests {
		file := c.first(dir, strings.Fields(names)...)
		if file == "" || !content().MatchString(c.Read(file)) {
			return Tests{}
		}
		return Tests{Command: command, Program: program, From: file}
	}
}

// makefiles are in the order in which make looks for them.
const makefiles = "GNUmakefile makefile Makefile"

// makeTarget passes over a target that is named like a file or folder and is not phony: make would find it up to date,
// run nothing, and succeed.
func makeTarget(target string) runner {
	rule := whereMatches(makefiles, `(?m)^([\w.-]+ +)*`+target+`( +[\w.-]+)* *::?($|[^:=])`, "make "+target)
	phony := lazy.Regexp(`(?m)^\.PHONY *:(.*\\\r?\n)*(.*\s)?` + target + `(\s|$)`)
	return func(c Checkout, dir string) Tests {
		tests := rule(c, dir)
		if len(c.below(path.Join(dir, target))) > 0 && !phony().MatchString(c.Read(tests.From)) {
			return Tests{}
		}
		return tests
	}
}

var cargoWorkspace = lazy.Regexp(`(?m)^\s*\[workspace[\].]`)

func cargoTests(c Checkout, dir string) Tests {
	file := c.first(dir, "Cargo.toml")
	switch {
	case file == "":
		return Tests{}
	case cargoWorkspace().MatchString(c.Read(file)):
		return Tests{Command: "cargo test --workspace", Program: "cargo", From: file}
	}
	return Tests{Command: "cargo test", Program: "cargo", From: file}
}

func nodeTests(c Checkout, dir string) Tests {
	file := c.first(dir, "package.json")
	if file == "" {
		return Tests{}
	}
	pkg := c.nodePackage(dir)
	// `npm init` writes a script that only says so, and fails.
	if script := pkg.Scripts["test"]; strings.TrimSpace(script) == "" || strings.Contains(script, "no test specified") {
		return Tests{}
	}
	program := c.nodeInstall(pkg).program
	if program == "bun" { // `bun test` is Bun's own runner, whatever the script says.
		return Tests{Command: "bun run test", Program: program, From: file}
	}
	return Tests{Command: program + " test", Program: program, From: file}
}

// pytest is started as a module, which puts the project's folder on the search path.
const pytest = "python3 -m pytest"

func pythonTests(c Checkout, dir string) Tests {
	from := c.first(dir, "pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "requirements-dev.txt")
	if from == "" || !c.hasPythonTests(dir) {
		return Tests{}
	}
	settings := c.Read(from) + c.Read(path.Join(dir, "requirements.txt")) + c.Read(path.Join(dir, "requirements-dev.txt"))
	if c.has(dir, "manage.py") && !c.has(dir, "pytest.ini") && !strings.Contains(settings, "pytest") {
		return Tests{Command: "python3 manage.py test", Program: "python3", From: path.Join(dir, "manage.py")}
	}
	return Tests{Command: pytest, Program: "python3", From: from}
}

var isPytestFile = lazy.Regexp(`^(test_.*|.*_test)\.py$`)

// loosePythonTests serves a project with no manifest. It gets no virtualenv, so pytest is there only if the user has it.
func loosePythonTests(c Checkout, dir string) Tests {
	files := slices.DeleteFunc(c.named(dir, isPytestFile().MatchString), func(file string) bool {
		folder := path.Dir(file)
		return !c.mayBeProject(folder) && !oneOf("test", "tests")(strings.SplitN(folder, "/", 2)[0])
	})
	if len(files) == 0 {
		return Tests{}
	}
	slices.SortFunc(files, shallowFirst)
	first := files[0]
	if c.Installed("pytest") || !strings.Contains(c.Read(first), "unittest") {
		return Tests{Command: pytest, Program: "pytest", From: first}
	}
	command := "python3 -m unittest"
	if folder := path.Dir(first); folder != "." && !c.has(folder, "__init__.py") {
		command += " " + shell.Quote("discover", "-s", folder)
	}
	return Tests{Command: command, Program: "python3", From: first}
}

func jvmTests(c Checkout, dir string) Tests {
	from := c.first(dir, jvmBuilds...)
	if from == "" {
		return Tests{}
	}
	program, command := c.jvmTool(from)
	return Tests{Command: command + " test", Program: program, From: from}
}
