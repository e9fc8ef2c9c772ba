// Package infer works out, from the files that a commit tracks, how its projects get their dependencies and run
// their tests. It does no I/O.
package infer

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/pawl-run/pawl/shared/text"
)

// Checkout is all that inference knows of a commit, and of the machine.
type Checkout struct {
	// Files are the tracked paths, sorted.
	Files []string
	// Read returns the content of a tracked file, and "" for any other path.
	Read func(path string) string
	// Installed reports whether a program is on PATH.
	Installed func(program string) bool
	// ActiveVenv is true if the user has a virtualenv active, and OwnVenv if that one belongs to their checkout.
	ActiveVenv, OwnVenv bool
}

// Step sets up one project, with the members of its workspace. Paths are from the top of the repository.
type Step struct {
	// From is the file that calls for the step. The commands run in its folder, Dir.
	From, Dir string
	// Program is what the commands need. InPlaceOf is the missing one that the project calls for, if any.
	Program, InPlaceOf string
	// Commands are tried in turn until one succeeds. Each asks for less than the one before.
	Commands []string
	// Finish runs after that, and may fail.
	Finish string
	// Env is added to the environment of all of these, and the variables in Unset are taken from it.
	Env, Unset []string
	// Inputs are the files that say what to install. Copied are the sources of which the result holds a copy.
	Inputs, Copied []string
	// Essences stand, by path, for the inputs of which only a part says what to install.
	Essences map[string]string
	// Keep are the folders that the project's tools fill.
	Keep []string
	// Movable, if set, are those of them that the first command fills from nothing, as a lock file says.
	// A copy of all that the step left then serves another worktree, unless it holds the path of its own.
	Movable []string
	// NoLinks are variables that have the tool copy files from its store, where it would link to them.
	NoLinks []string
	// Rebuild makes again what the install built from the project's own sources. See IsBuilt.
	Rebuild string
	// Venv is the virtualenv that the step makes, if any.
	Venv string
	// Optional is true if work can go on after the step has failed.
	Optional bool
	// OnlyFetches is true if the step just fills a cache outside the worktree, as a gate would by itself.
	OnlyFetches bool
}

// ecosystem finds the projects of one language.
type ecosystem struct {
	steps func(Checkout) []Step
	// keep is the folder that its tools fill beside one of the markers.
	keep    string
	markers []string
}

var ecosystems = []ecosystem{
	{nodeSteps, "node_modules", []string{"package.json"}},
	{pythonSteps, ".venv", pinnedPython},
	{steps: goSteps},
	{cargoSteps, "target", []string{"Cargo.toml"}},
	{steps: jvmSteps},
}

// maxSideSteps bounds the time that a collection of many small projects takes to set up.
const maxSideSteps = 20

// Steps returns those for the top of the repository, and then those for the folders nearest to it.
// It says in leftOut what it passed over, but does not look whether a step's Program is installed.
func Steps(c Checkout) (steps []Step, leftOut []string) {
	var side []Step
	for _, eco := range ecosystems {
		for _, step := range eco.steps(c) {
			if step.Dir == "." {
				steps = append(steps, step)
			} else {
				step.Optional = true
				side = append(side, step)
			}
		}
	}
	slices.SortStableFunc(side, func(a, b Step) int { return shallowFirst(a.Dir, b.Dir) })
	if len(side) > maxSideSteps {
		var names []string
		for _, step := range side[maxSideSteps:] {
			names = append(names, step.From)
		}
		side = side[:maxSideSteps]
		leftOut = []string{fmt.Sprintf("only %d projects in subfolders are set up, and not %s", maxSideSteps, text.List(names, 5))}
	}
	return append(steps, side...), leftOut
}

// KeptAtTop returns the folders that tools fill at the top of a repository with those files. It reads none of them.
func KeptAtTop(files []string) (keep []string) {
	for _, eco := range ecosystems {
		if slices.ContainsFunc(eco.markers, func(marker string) bool { return slices.Contains(files, marker) }) {
			keep = append(keep, eco.keep)
		}
	}
	return keep
}

func shallowFirst(a, b string) int {
	depth := func(dir string) int { return strings.Count(path.Join("top", dir), "/") }
	return cmp.Or(cmp.Compare(depth(a), depth(b)), cmp.Compare(a, b))
}
