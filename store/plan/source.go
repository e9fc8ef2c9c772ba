package plan

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pawl-run/pawl/shared/paths"
	"github.com/pawl-run/pawl/shared/text"
)

const (
	fileName = "plan.toml"
	plansDir = ".pawl/plans"

	smallestPlan = `  [[task]]
  id = "T1"
  title = "Reject empty e-mail addresses at sign-up"
  hints = ["signup/**"]
  check = "go test ./signup"`
)

// ErrNotFound is wrapped by Locate's error where nothing matched.
var ErrNotFound = errors.New("no plan")

// Source is a plan file that has been found but not read.
type Source struct {
	// ID is safe as a ref and as a file name. Files in different folders can have the same one.
	ID string
	// Path is absolute.
	Path string
	// Name is the path for people: from the root where the file is inside it, and absolute otherwise.
	Name string
	// Tag selects a part of a file in another tool's format.
	Tag string
}

// Discover returns the plans in their usual places: .pawl/plans/*/plan.toml, then plan.toml in the root.
func Discover(root string) []Source {
	var sources []Source
	// A folder that is absent or unreadable offers no plans.
	entries, _ := os.ReadDir(filepath.Join(root, plansDir))
	for _, entry := range entries {
		sources = addIfPresent(sources, root, filepath.Join(root, plansDir, entry.Name(), fileName))
	}
	return addIfPresent(sources, root, filepath.Join(root, fileName))
}

// Locate finds the plan that a command line means: by id, as a file, as a folder that holds
// a plan, or, for an empty arg, as the only one among Discover's and the one in cwd.
func Locate(root, cwd, arg string) (Source, error) {
	known := addIfPresent(Discover(root), root, filepath.Join(cwd, fileName))
	if arg == "" {
		return onlyPlan(known)
	}
	if i := slices.IndexFunc(known, func(s Source) bool { return s.ID == cleanID(arg) }); i >= 0 {
		return known[i], nil
	}
	path := arg
	if !filepath.IsAbs(arg) {
		path = filepath.Join(cwd, arg)
	}
	beside := []string{path + ".toml", filepath.Join(root, arg+".toml")}
	for _, candidate := range slices.Concat(filesFor(path), beside, filesFor(filepath.Join(root, planrailsDir, arg))) {
		if isFile(candidate) || isBacklog(candidate) {
			return unlessIDTaken(sourceAt(root, candidate), known)
		}
	}
	return Source{}, notFound(arg, known)
}

func onlyPlan(known []Source) (Source, error) {
	switch len(known) {
	case 0:
		return Source{}, fmt.Errorf("%w found in %s or %s/; %s", ErrNotFound, fileName, plansDir, howToStart)
	case 1:
		return known[0], nil
	}
	return Source{}, fmt.Errorf("there are %d plans, so name one: %s", len(known), listPlans(known))
}

const howToStart = "run one task with `pawl run --do \"what to do\"`, name a plan file, or write " + fileName + " like this:\n\n" + smallestPlan

func notFound(arg string, known []Source) error {
	if len(known) == 0 {
		return fmt.Errorf("%w %q: it is no id, file or folder with a %s; %s", ErrNotFound, arg, fileName, howToStart)
	}
	ids := make([]string, len(known))
	for i, source := range known {
		ids[i] = source.ID
	}
	return fmt.Errorf("%w %q%s; give a plan file, or choose from: %s", ErrNotFound, arg, didYouMean(arg, ids), listPlans(known))
}

func listPlans(known []Source) string {
	names := make([]string, len(known))
	for i, source := range known {
		names[i] = fmt.Sprintf("%s (%s)", source.ID, text.Line(source.Name))
	}
	return text.List(names, 20)
}

// unlessIDTaken keeps a file from using the branch and journal of a plan that its id would name.
// Another tool's file is let through, to be given another id: that plan was most likely imported from it.
func unlessIDTaken(source Source, known []Source) (Source, error) {
	i := slices.IndexFunc(known, func(s Source) bool { return strings.EqualFold(s.ID, source.ID) })
	if i >= 0 && !sameFile(known[i].Path, source.Path) && !source.Foreign() {
		return Source{}, fmt.Errorf("%q and %q would both be plan %s, and share its branch and journal; rename one",
			source.Name, known[i].Name, source.ID)
	}
	return source, nil
}

func addIfPresent(sources []Source, root, path string) []Source {
	if !isFile(path) {
		return sources
	}
	if source := sourceAt(root, path); !slices.Contains(sources, source) {
		return append(sources, source)
	}
	return sources
}

func sourceAt(root, path string) Source {
	// The root comes from git with its links resolved, and the working directory may not.
	// A plan that is linked into the repository keeps the name it has there.
	if _, inside := relative(root, path); !inside {
		root, path = paths.Real(root), filepath.Join(paths.Real(filepath.Dir(path)), filepath.Base(path))
	}
	source := Source{ID: idOfPath(path), Path: path, Name: path}
	if name, inside := relative(root, path); inside {
		source.Name = name
	}
	return source
}

func relative(root, path string) (name string, inside bool) {
	name, err := filepath.Rel(root, path)
	return name, err == nil && filepath.IsLocal(name)
}

// isFile is true of pipes and devices too, so that Load can say what is wrong with them.
func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
