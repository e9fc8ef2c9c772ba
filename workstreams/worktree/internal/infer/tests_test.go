package infer

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWhichCommandRunsTheTests(t *testing.T) {
	const (
		tested      = `{"scripts": {"test": "vitest"}}`
		placeholder = `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`
	)
	for name, tc := range map[string]struct {
		files         files
		missing, want string
	}{
		"nothing":                   {files{"README.md main.c": ""}, "", ""},
		"go":                        {files{"go.mod": ""}, "", "go test ./..."},
		"a make target comes first": {files{"go.mod": "", "Makefile": "build:\ntest: build\n"}, "", "make test"},
		"a target with CRLF":        {files{"Makefile": "test:\r\n\tsh t.sh\r\n"}, "", "make test"},
		"a variable is no target":   {files{"go.mod": "", "Makefile": "test := x\ntest-all:\n"}, "", "go test ./..."},
		"make is missing":           {files{"go.mod": "", "Makefile": "test:\n"}, "make", "go test ./..."},
		"only make, and missing":    {files{"Makefile": "test:\n"}, "make", "make test"},
		"make check yields":         {files{"go.mod": "", "Makefile": "check:\n"}, "", "go test ./..."},
		"make check alone":          {files{"Makefile": "check: all\n"}, "", "make check"},
		"just":                      {files{"justfile": "test *args:\n  go test\n"}, "", "just test"},
		"another recipe of just":    {files{"justfile": "test-e2e:\n"}, "", ""},
		"cargo":                     {files{"Cargo.toml": "[package]"}, "", "cargo test"},
		"a cargo workspace":         {files{"Cargo.toml": "[workspace]\n"}, "", "cargo test --workspace"},
		"npm":                       {files{"package.json": tested}, "", "npm test"},
		"pnpm":                      {files{"package.json": tested, "pnpm-lock.yaml": ""}, "", "pnpm test"},
		"bun":                       {files{"package.json": tested, "bun.lock": ""}, "", "bun run test"},
		"the script of npm init":    {files{"package.json": placeholder}, "", ""},
		"a build is no test":        {files{"package.json": `{"scripts": {"build": "tsc"}}`}, "", ""},
		"python":                    {files{"pyproject.toml tests/test_a.py": ""}, "", "python3 -m pytest"},
		"python with no tests":      {files{"pyproject.toml shop.py": ""}, "", ""},
		"django":                    {files{"requirements.txt manage.py shop/tests.py": ""}, "", "python3 manage.py test"},
		"django with pytest":        {files{"manage.py shop/tests.py": "", "requirements.txt": "pytest-django"}, "", "python3 -m pytest"},
		"loose python":              {files{"shop.py tests/test_shop.py": ""}, "", "python3 -m pytest"},
		"loose unittest":            {files{"test_shop.py": "import unittest"}, "pytest", "python3 -m unittest"},
		"unittest in a folder":      {files{"tests/test_shop.py": "import unittest"}, "pytest", "python3 -m unittest discover -s tests"},
		"python that is only data":  {files{"testdata/test_a.py": ""}, "", ""},
		"loose python beside go":    {files{"go.mod scripts/test_a.py": ""}, "", "go test ./..."},
		"maven":                     {files{"pom.xml core/pom.xml": ""}, "", "mvn test"},
		"a gradle wrapper":          {files{"build.gradle gradlew": ""}, "", "./gradlew test"},
		"elixir":                    {files{"mix.exs": ""}, "", "mix test"},
		"swift":                     {files{"Package.swift": ""}, "", "swift test"},
		"rspec comes before rake":   {files{".rspec": "", "Rakefile": "Rake::TestTask.new"}, "", "bundle exec rspec"},
		"rake":                      {files{"Rakefile": "Rake::TestTask.new"}, "", "bundle exec rake test"},
		"rake with no tests":        {files{"Rakefile": "task :build"}, "", ""},
		"two languages":             {files{"go.mod": "", "package.json": tested}, "", "go test ./... && npm test"},
		"the top hides subfolders":  {files{"go.mod": "", "web/package.json": tested}, "", "go test ./..."},
		"subfolders": {
			files{"api/go.mod api/tools/go.mod examples/go.mod": "", "web/package.json": tested},
			"", "(cd ./api && go test ./...) && (cd ./web && npm test)",
		},
		"make would run nothing":    {files{"go.mod test/a.go": "", "Makefile": ".PHONY: test-all\ntest:\n"}, "", "go test ./..."},
		"a phony target":            {files{"go.mod test/a.go": "", "Makefile": ".PHONY: a \\\n\ttest\ntest:\n"}, "", "make test"},
		"one rule for two targets":  {files{"GNUmakefile": "check test: all\n"}, "", "make test"},
		"an assignment with colons": {files{"Makefile": "test ::= 1\n"}, "", ""},
		"a recipe with an argument": {files{"Justfile": "test name:\n"}, "", ""},
	} {
		var commands []string
		found, err := FindTests(tc.files.checkout(tc.missing))
		require.NoError(t, err, name)
		for _, tests := range found {
			commands = append(commands, tests.Command)
		}
		assert.Equal(t, tc.want, strings.Join(commands, " && "), name)
	}
}

func TestWhyNoTestCommandCanBeChosen(t *testing.T) {
	for want, f := range map[string]files{
		"too many projects to test them all: a, b,": {"a/go.mod b/go.mod c/go.mod d/go.mod e/go.mod f/go.mod": ""},
		"package.json is not valid JSON":            {"go.mod": "", "package.json": `{"scripts": {"test": "jest",}}`},
	} {
		_, err := FindTests(f.checkout())
		assert.ErrorContains(t, err, want)
	}
}
