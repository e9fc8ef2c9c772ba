package plan

import (
	"cmp"
	"slices"

	"github.com/pawl-run/pawl/store/internal/tomlfile"
)

// Options adjust how a plan is read.
type Options struct {
	// ExtraChecks are gate ids or commands from --check. They are appended to the plan's Checks.
	ExtraChecks []string
	// Lenient accepts a plan with no tasks, and tasks with no proof, for commands that only read.
	Lenient bool
}

// Load reads and checks a plan file, as Parse does.
func Load(src Source, opts Options) (*Plan, Problems) {
	data, err := tomlfile.Read(src.Path)
	if err != nil {
		return nil, Problems{{File: src.Name, Message: err.Error()}}
	}
	return Parse(src, data, opts)
}

// Parse returns the plan with its text trimmed and its globs normalised, and all of its problems.
// The plan is nil if any problem is more than a warning.
func Parse(src Source, data []byte, opts Options) (*Plan, Problems) {
	c := checker{plan: &Plan{ID: src.ID, Path: src.Path}, src: src, opts: opts}
	top, problems := tomlfile.Decode(data, c.plan)
	for _, p := range problems {
		c.problems = append(c.problems, Problem{File: src.Name, Line: p.Line, Message: p.Message})
	}
	if top != nil {
		c.check(top)
	}
	slices.SortStableFunc(c.problems, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
	if len(c.problems.Errors()) > 0 {
		return nil, c.problems
	}
	return c.plan, c.problems
}
