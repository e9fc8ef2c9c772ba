package worktree

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/store/config"
)

const untracked = "git ls-files --others | xargs"

func TestSetUpRunsOnlyWhenDue(t *testing.T) {
	s := newSite(t, "echo 1 > lock; echo .env > .gitignore; echo 1 > .env")
	slot := s.slot(config.Worktree{Setup: new("printf x >> ../runs; cp lock installed"), SetupInputs: []string{"lock", ".env"}})
	runs := func(script string) int { return len(s.in(slot, "cmp lock installed; cat ../runs; "+script)) }
	assert.Equal(t, 1, runs(""))
	s.sh("echo b > a; save")
	assert.Equal(t, 1, runs(""), "another file changed")
	s.sh("echo 2 > lock; save")
	assert.Equal(t, 2, runs("rm installed"), "an input changed")
	assert.Equal(t, 3, runs("echo 3 | tee installed > lock"), "its result was removed")
	assert.Equal(t, "lock", s.saved(slot))
	assert.Equal(t, "lock", s.saved(slot), "again, as after a crash")
	assert.Equal(t, 4, runs(""), "a session changed an input")
	s.sh("echo 2 > .env")
	assert.Equal(t, 5, runs(""), "an input that is copied changed")
}

func TestWhatSetUpLeavesIsKeptAndIsNotWork(t *testing.T) {
	s := newSite(t, "printf 'deps/\n.env\nsecret/\n' > .gitignore; mkdir config secret; touch config/.env; echo key > secret/k")
	slot := s.slot(config.Worktree{
		Setup: new("printf x >> ../runs; echo rewritten > a; mkdir deps gen empty; touch deps/d gen/g 'odd [1]'"),
		Copy:  []string{"config/.env", "secret"},
	})
	assert.Equal(t, "a", s.in(slot, "cat a; touch deps/cache {gen,empty,config}/work; echo x | tee gen/g > secret/k; git add -f deps"))
	assert.Equal(t, "config/work empty/work gen/work", s.saved(slot))
	assert.Equal(t, "config/.env deps/cache deps/d gen/g odd [1] secret/k\nkey\nx", s.in(slot, untracked+"; test -d empty; cat secret/k ../runs"))
}

func TestAFailingSetUpIsNamedAndTriedAgain(t *testing.T) {
	s := newSite(t, "")
	slot := s.slot(config.Worktree{Setup: new("test ! -e half; touch half; echo no network >&2; test -e ../mended | cat")})
	var failure *SetUpError
	require.ErrorAs(t, s.tryPrepare(slot), &failure)
	assert.Contains(t, failure.Reason, "failed with exit 1")
	assert.Contains(t, failure.Tail, "no network")
	require.NoError(t, os.WriteFile(filepath.Join(slot.Dir, "../mended"), nil, 0o600))
	assert.Equal(t, "half", s.in(slot, untracked))
}

func TestSetUpFollowsNoLinkThatASessionLeft(t *testing.T) {
	s := newSite(t, "echo deps > .gitignore; mkdir deps; touch deps/mine")
	slot := s.slot(config.Worktree{Setup: new("rm -f deps/*"), SetupInputs: []string{"a"}, Keep: []string{"deps"}})
	s.in(slot, "ln -s '"+s.repo.Root+"/deps' deps")
	s.sh("echo b > a; save")
	s.in(slot, "true")
	assert.Equal(t, "mine", s.sh("ls deps"))
}

func TestKeep(t *testing.T) {
	s := newSite(t, "")
	slot := s.slot(config.Worktree{Keep: []string{"{x,y}/cache", "**/*.o"}})
	s.in(slot, "mkdir -p {x,y,z}/cache; touch {x,y,z}/cache/f x/work z/m.o")
	assert.Equal(t, "x/work z/cache/f", s.saved(slot))
	assert.Equal(t, "x/cache/f y/cache/f z/m.o", s.in(slot, untracked))
}

func TestCopiesAreFreshAndNeverSaved(t *testing.T) {
	s := newSite(t, "")
	s.sh("mkdir x y z; echo secret | tee {x,y,z}/key .env included > tool; chmod +x tool; echo included > .worktreeinclude")
	slot := s.slot(config.Worktree{Copy: []string{"{x,y}/key", "tool"}})
	assert.Equal(t, "included tool x/key y/key", s.in(slot, untracked+"; test -x tool; echo spoilt > x/key; touch x/work; save"))
	assert.Equal(t, "x/work", s.saved(slot))
	assert.Equal(t, "secret", s.in(slot, "cat x/key"))
}

func TestLocalEnvFilesAreCopiedByDefault(t *testing.T) {
	s := newSite(t, "touch .env.test")
	s.sh("mkdir .env; touch .env/pyvenv.cfg .env.local")
	assert.Equal(t, []string{".env.local"}, s.pool(config.Worktree{}).Private())
	assert.Empty(t, s.pool(config.Worktree{Copy: []string{}}).Private())
}

// installFakes puts programs on PATH that run script.
func installFakes(t *testing.T, rest, script string, programs ...string) {
	bin := t.TempDir()
	for _, program := range programs {
		require.NoError(t, os.WriteFile(filepath.Join(bin, program), []byte("#!/bin/sh\n"+script), 0o700))
	}
	t.Setenv("PATH", bin+":"+rest)
}

func TestInference(t *testing.T) {
	installFakes(t, "/nowhere", "", "npm", "pnpm", "bun", "yarn", "uv", "poetry", "python3", "go", "cargo")
	for files, want := range map[string]struct{ setup, keep string }{
		"package.json pnpm-lock.yaml package-lock.json": {"pnpm install --frozen-lockfile", "node_modules"},
		"package.json bun.lock":                         {"bun install --frozen-lockfile", "node_modules"},
		"package.json bun.lockb":                        {"bun install --frozen-lockfile", "node_modules"},
		"package.json .yarnrc.yml yarn.lock":            {"yarn install --immutable", "node_modules"},
		"package.json yarn.lock":                        {"yarn install --frozen-lockfile", "node_modules"},
		"package.json package-lock.json":                {"npm ci", "node_modules"},
		"package.json npm-shrinkwrap.json":              {"npm ci", "node_modules"},
		"package.json":                                  {"npm install --no-package-lock", "node_modules"},
		"uv.lock requirements.txt":                      {"uv sync --frozen", ".venv"},
		"poetry.lock":                                   {"poetry install", ".venv"},
		"requirements.txt requirements-dev.txt":         {"in requirements.txt requirements-dev.txt", ".venv"},
		"requirements.txt":                              {"pip install -q -r requirements.txt", ".venv"},
		"go.mod":                                        {"go mod download", ""},
		"Cargo.toml Cargo.lock":                         {"cargo fetch --locked", "target"},
		"Cargo.toml go.mod uv.lock":                     {"uv sync --frozen\ngo mod download\ncargo fetch", ".venv target"},
	} {
		got := recipeFor(config.Worktree{}, strings.Fields(files))
		assert.Contains(t, got.setup, want.setup, files)
		assert.Equal(t, want.keep, strings.Join(got.keep, " "), files)
		assert.Subset(t, got.inputs, got.from, files)
	}
	assert.Zero(t, recipeFor(config.Worktree{}, []string{"Makefile", "web/package.json"}))
	none := config.Worktree{Setup: new(""), SetupInputs: []string{}, Keep: []string{}}
	assert.Equal(t, recipe{inputs: []string{}, keep: []string{}}, recipeFor(none, []string{"package.json"}))

	t.Setenv("PATH", "/nowhere")
	assert.Equal(t, recipe{
		inputs: []string{"go.sum", "go.mod"}, missing: []string{"go.mod calls for `go mod download`, but go is not installed"},
	}, recipeFor(config.Worktree{}, []string{"go.mod"}))
}

func TestAPlanMayCreateTheProjectThatItBuilds(t *testing.T) {
	s := newSite(t, "")
	installFakes(t, os.Getenv("PATH"), `mkdir -p node_modules; echo "$1" >> node_modules/runs; touch package-lock.json`, "npm")
	slot := s.slot(config.Worktree{})
	s.in(slot, "touch package.json; npm session")
	assert.Equal(t, "package-lock.json package.json", s.saved(slot))

	s.sh("touch package.json; save")
	s.in(slot, "true")
	assert.Equal(t, "install", s.in(slot, "cat node_modules/runs"))
	s.sh("touch package-lock.json; save")
	assert.Equal(t, "install\nci", s.in(slot, "cat node_modules/runs"))

	lines, err := slot.pool.Describe(t.Context(), "HEAD")
	require.NoError(t, err)
	assert.Equal(t, []string{"worktree set-up (inferred from package-lock.json): npm ci --no-audit --no-fund", "kept between tasks: node_modules"}, lines)
}
