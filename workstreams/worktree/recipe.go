package worktree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/shared/proc"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/config"
)

// recipe is how a checkout is made ready.
type recipe struct {
	setup        string
	inputs, keep []string
	// from names the files that the set-up was inferred from, and missing what was left out for want of a tool.
	from, missing []string
}

// tool is one way to install a project's dependencies.
type tool struct {
	// marker is the file at the top of a project that calls for the tool.
	marker, program, setup string
}

// ecosystem lists tools of which a project uses one: the first whose marker it has.
type ecosystem struct {
	tools        []tool
	inputs, keep []string
}

var ecosystems = []ecosystem{
	{
		tools: []tool{
			{"pnpm-lock.yaml", "pnpm", "pnpm install --frozen-lockfile"},
			{"bun.lock", "bun", "bun install --frozen-lockfile"},
			{"bun.lockb", "bun", "bun install --frozen-lockfile"},
			{".yarnrc.yml", "yarn", "yarn install --immutable"},
			{"yarn.lock", "yarn", "yarn install --frozen-lockfile"},
			{"package-lock.json", "npm", "npm ci --no-audit --no-fund"},
			{"npm-shrinkwrap.json", "npm", "npm ci --no-audit --no-fund"},
			{"package.json", "npm", "npm install --no-package-lock --no-audit --no-fund"},
		},
		inputs: []string{"**/package.json", "yarn.lock"},
		keep:   []string{"node_modules"},
	},
	{
		tools: []tool{
			{"uv.lock", "uv", "uv sync --frozen"},
			{"poetry.lock", "poetry", "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install --no-interaction"},
			{"requirements-dev.txt", "python3", "python3 -m venv --system-site-packages .venv && " +
				`for file in requirements.txt requirements-dev.txt; do [ ! -f "$file" ] || .venv/bin/pip install -q -r "$file"; done`},
			{"requirements.txt", "python3", "python3 -m venv --system-site-packages .venv && .venv/bin/pip install -q -r requirements.txt"},
		},
		inputs: []string{"pyproject.toml", "requirements*.txt"},
		keep:   []string{".venv"},
	},
	{tools: []tool{{"go.mod", "go", "go mod download"}}, inputs: []string{"go.sum"}},
	{
		tools:  []tool{{"Cargo.lock", "cargo", "cargo fetch --locked"}, {"Cargo.toml", "cargo", "cargo fetch"}},
		inputs: []string{"**/Cargo.toml"},
		keep:   []string{"target"},
	},
}

// recipeFor fills in what the settings leave open from the names at the top of a project.
func recipeFor(settings config.Worktree, topFiles []string) recipe {
	var r recipe
	var steps []string
	for _, eco := range ecosystems {
		i := slices.IndexFunc(eco.tools, func(t tool) bool { return slices.Contains(topFiles, t.marker) })
		if i < 0 {
			continue
		}
		tool := eco.tools[i]
		r.inputs, r.keep = slices.Concat(r.inputs, eco.inputs, []string{tool.marker}), append(r.keep, eco.keep...)
		if settings.Setup != nil {
			continue
		}
		if _, err := proc.LookPath(tool.program); err != nil {
			r.missing = append(r.missing, fmt.Sprintf("%s calls for `%s`, but %s is not installed", tool.marker, tool.setup, tool.program))
			continue
		}
		steps, r.from = append(steps, tool.setup), append(r.from, tool.marker)
	}
	r.setup = strings.Join(steps, "\n")
	if settings.Setup != nil {
		r.setup = *settings.Setup
	}
	if settings.SetupInputs != nil {
		r.inputs = settings.SetupInputs
	}
	if settings.Keep != nil {
		r.keep = settings.Keep
	}
	return r
}

// Describe says, a line each, how worktrees at that commit are made ready.
func (p *Pool) Describe(ctx context.Context, commit string) ([]string, error) {
	names, err := p.repo.TopFiles(ctx, commit)
	if err != nil {
		return nil, err
	}
	r := recipeFor(p.settings, names)
	var lines []string
	if r.setup != "" {
		origin := ""
		if len(r.from) > 0 {
			origin = " (inferred from " + strings.Join(r.from, ", ") + ")"
		}
		lines = append(lines, "worktree set-up"+origin+": "+strings.ReplaceAll(r.setup, "\n", "; "))
	}
	for _, missing := range r.missing {
		lines = append(lines, "worktree set-up left out: "+missing)
	}
	if len(r.keep) > 0 {
		lines = append(lines, "kept between tasks: "+text.List(r.keep, 8))
	}
	if len(p.copies) > 0 {
		lines = append(lines, "copied from your checkout, never committed: "+text.List(p.copies, 8))
	}
	if venv := findUserVenv(p.repo.Root); venv != nil {
		lines = append(lines, "your virtualenv points into your checkout; each worktree gets a stand-in that points into itself")
	}
	return lines, nil
}

// filesToCopy resolves `copy` and .worktreeinclude. Without the setting, local .env files are copied.
func filesToCopy(ctx context.Context, repo *git.Repo, settings config.Worktree) ([]string, error) {
	present := func(name string) string {
		// A folder named .env is a virtualenv.
		if info, err := os.Stat(filepath.Join(repo.Root, name)); err != nil || info.IsDir() {
			return ""
		}
		return name
	}
	globs := settings.Copy
	if globs == nil {
		for _, name := range []string{".env", ".env.local", ".env.test", ".env.development"} {
			if present(name) != "" {
				globs = append(globs, name)
			}
		}
	}
	return repo.UntrackedMatching(ctx, globs, present(".worktreeinclude"))
}
