package infer

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"

	"github.com/pawl-run/pawl/shared/shell"
)

type nodeInstall struct{ marker, program, command string }

// nodeInstalls are in order of preference. Those with no command have only the unfrozen one.
var nodeInstalls = []nodeInstall{
	{"pnpm-lock.yaml", "pnpm", "pnpm install --frozen-lockfile"},
	{"bun.lock", "bun", "bun install --frozen-lockfile"},
	{"bun.lockb", "bun", "bun install --frozen-lockfile"},
	{".yarnrc.yml", "yarn", "yarn install --immutable"},
	{"yarn.lock", "yarn", "yarn install --frozen-lockfile"},
	{"package-lock.json", "npm", "npm ci --no-audit --no-fund"},
	{"npm-shrinkwrap.json", "npm", "npm ci --no-audit --no-fund"},
	{"pnpm-workspace.yaml", "pnpm", ""},
	{"package.json", "npm", "npm install --no-package-lock --no-audit --no-fund"},
	{"package.json", "pnpm", ""},
	{"package.json", "yarn", ""},
	{"package.json", "bun", ""},
}

// unfrozenInstalls do with a lock file that is missing, or that lags behind the manifests as it does in many a commit.
var unfrozenInstalls = map[string]string{
	"npm":  "npm install --no-audit --no-fund",
	"pnpm": "pnpm install --no-frozen-lockfile",
	"yarn": "YARN_ENABLE_IMMUTABLE_INSTALLS=false yarn install",
	"bun":  "bun install",
}

// noGitHooks keeps install scripts from changing the hooks and configuration that a worktree shares with the user.
var noGitHooks = []string{"HUSKY=0", "HUSKY_SKIP_INSTALL=1", "SKIP_INSTALL_SIMPLE_GIT_HOOKS=1"}

// pnpmNoLinks has the setting under both prefixes, as pnpm has changed from the first to the second.
var pnpmNoLinks = []string{"npm_config_package_import_method=clone-or-copy", "pnpm_config_package_import_method=clone-or-copy"}

type nodePackage struct {
	dir                           string
	Name, PackageManager          string
	Workspaces                    workspaceGlobs
	Scripts                       map[string]string
	Dependencies, DevDependencies map[string]string
}

// workspaceGlobs are written as a list, or as an object that has one.
type workspaceGlobs []string

func (w *workspaceGlobs) UnmarshalJSON(data []byte) error {
	var object struct{ Packages []string }
	if json.Unmarshal(data, &object) == nil {
		*w = object.Packages
		return nil
	}
	return json.Unmarshal(data, (*[]string)(w))
}

func (w workspaceGlobs) cover(dir string) (covered bool) {
	for _, pattern := range w {
		pattern, excludes := strings.CutPrefix(pattern, "!")
		if doublestar.MatchUnvalidated(path.Clean(pattern), dir) {
			if excludes {
				return false
			}
			covered = true
		}
	}
	return covered
}

// nodePackage returns as much as can be read. It is the package manager that says what is wrong with a manifest.
func (c Checkout) nodePackage(dir string) nodePackage {
	pkg := nodePackage{dir: dir}
	_ = json.Unmarshal([]byte(c.Read(path.Join(dir, "package.json"))), &pkg)
	var pnpm struct{ Packages []string }
	_ = yaml.Unmarshal([]byte(c.Read(path.Join(dir, "pnpm-workspace.yaml"))), &pnpm)
	pkg.Workspaces = append(pkg.Workspaces, pnpm.Packages...)
	return pkg
}

func (p nodePackage) needs() map[string]string {
	all := map[string]string{}
	maps.Copy(all, p.Dependencies)
	maps.Copy(all, p.DevDependencies)
	return all
}

// hasSideScript reports whether an install runs a script of the package that calls for no Rebuild.
// What that does may depend on any file, and only a step with a Rebuild follows those.
func (p nodePackage) hasSideScript() bool {
	return p.Scripts["preinstall"]+p.Scripts["dependencies"]+p.Scripts["preprepare"]+p.Scripts["postprepare"] != ""
}

func nodeSteps(c Checkout) (steps []Step) {
	isMember := map[string]bool{}
	for _, dir := range c.projects(oneOf("package.json", "pnpm-workspace.yaml")) {
		root := c.nodePackage(dir)
		if isMember[dir] || dir != "." && len(root.needs())+len(root.Workspaces) == 0 {
			continue
		}
		var packages []nodePackage
		for _, manifest := range c.named(dir, oneOf("package.json")) {
			if member := path.Dir(manifest); member != dir && root.Workspaces.cover(relative(dir, member)) {
				isMember[member], packages = true, append(packages, c.nodePackage(member))
			}
		}
		step := c.nodeStep(root, packages)
		inOthersWorkspace := slices.ContainsFunc(steps, func(outer Step) bool {
			return isBelow(dir, outer.Dir) && c.has(outer.Dir, "pnpm-workspace.yaml")
		})
		if step.Program == "pnpm" && inOthersWorkspace && !c.has(dir, "pnpm-workspace.yaml") {
			for i := range step.Commands {
				step.Commands[i] += " --ignore-workspace"
			}
		}
		steps = append(steps, step)
	}
	return steps
}

// nodeInstall chooses a project's package manager.
func (c Checkout) nodeInstall(root nodePackage) nodeInstall {
	possible := slices.DeleteFunc(slices.Clone(nodeInstalls), func(i nodeInstall) bool { return !c.has(root.dir, i.marker) })
	declared, _, _ := strings.Cut(root.PackageManager, "@")
	return possible[max(0, slices.IndexFunc(possible, func(i nodeInstall) bool { return i.program == declared }))]
}

func (c Checkout) nodeStep(root nodePackage, members []nodePackage) Step {
	install := c.nodeInstall(root)
	inputs := []string{".npmrc", ".yarnrc", ".pnpmfile.cjs", ".patch", ".prisma"}
	for _, other := range nodeInstalls {
		inputs = append(inputs, other.marker)
	}
	step := Step{
		From: path.Join(root.dir, install.marker), Dir: root.dir, Program: install.program, Env: noGitHooks,
		Inputs:  c.named(root.dir, endsIn(inputs...)),
		Rebuild: c.installScripts(install.program, root, members),
	}
	step.Essences = c.nodeEssences(root, members)
	var folders []string
	packages := append([]nodePackage{root}, members...)
	for _, pkg := range packages {
		step.Keep = append(step.Keep, path.Join(pkg.dir, "node_modules"))
		folders = append(folders, relative(root.dir, path.Join(pkg.dir, "node_modules")))
		for _, version := range pkg.needs() {
			// npm links to a folder that is named so, and the others copy it.
			if local, ok := strings.CutPrefix(version, "file:"); ok && install.program != "npm" {
				step.Copied = append(step.Copied, c.below(path.Join(pkg.dir, local))...)
			}
		}
	}
	if install.program == "npm" && install.marker != "package.json" && (step.Rebuild != "" || !slices.ContainsFunc(packages, nodePackage.hasSideScript)) {
		step.Movable = step.Keep
	}
	if install.program == "pnpm" {
		step.NoLinks = pnpmNoLinks
	}
	if install.command != "" {
		step.Commands = []string{install.command}
	}
	if install.command == "" || install.marker != "package.json" {
		step.Commands = append(step.Commands, unfrozenInstalls[install.program])
	}
	if slices.Sort(step.Copied); len(step.Copied) > 0 {
		step.Commands[0] = "rm -rf -- " + shell.Quote(folders...) + "\n" + step.Commands[0]
	}
	return step
}

// installScripts returns a command that runs the scripts that an install does, each member after those that it needs.
func (c Checkout) installScripts(program string, root nodePackage, members []nodePackage) string {
	var lines []string
	seen := map[string]bool{}
	var visit func(nodePackage)
	visit = func(pkg nodePackage) {
		if seen[pkg.dir] {
			return
		}
		seen[pkg.dir] = true
		needs := pkg.needs()
		for _, member := range members {
			if _, needed := needs[member.Name]; needed {
				visit(member)
			}
		}
		in := "cd " + shell.Quote("./"+relative(root.dir, pkg.dir))
		if c.has(pkg.dir, "binding.gyp") && pkg.Scripts["install"] == "" {
			lines = append(lines, "("+in+"; npm exec -c 'node-gyp rebuild')")
		}
		for _, script := range []string{"install", "postinstall", "prepublish", "prepare"} {
			if pkg.Scripts[script] != "" {
				lines = append(lines, "("+in+"; "+program+" run "+script+")")
			}
		}
	}
	for _, pkg := range append(slices.Clip(members), root) {
		visit(pkg)
	}
	return strings.Join(lines, "\n")
}

// IsBuilt reports whether a path that a step with a Rebuild left is its scripts' output, and not the package manager's.
func IsBuilt(left string) bool {
	return !slices.ContainsFunc(strings.Split(left, "/"), func(name string) bool {
		return oneOf("node_modules", ".yarn", ".pnpm-store", ".husky")(name) || strings.HasPrefix(name, ".pnp.") || IsLockFile(name)
	})
}
