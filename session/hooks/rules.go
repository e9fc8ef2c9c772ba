package hooks

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pawl-run/pawl/shared/glob"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/plan"
)

// Plan is what hooks need of a plan.
type Plan struct {
	ID    string
	Brief string
	// Paths are where edits should be logged.
	Paths []string
	Rules []*plan.Rule
}

const maxRule = 4000

// dueRules counts the call against each rule that it meets, and returns those whose turn it is.
func (m *memory) dueRules(p Plan, c *call, files []string) (due []string) {
	for _, rule := range p.Rules {
		if meets(c, files, rule.When) && isDue(rule.Repeat, m.count(c, p.ID+" "+rule.ID)) {
			due = append(due, fmt.Sprintf("Rule %s of plan %s: %s", rule.ID, p.ID, text.Clip(rule.Text, maxRule)))
		}
	}
	return due
}

func meets(c *call, files []string, when plan.When) bool {
	if when.Path != "" && !slices.ContainsFunc(files, func(file string) bool { return glob.Match(when.Path, file) }) {
		return false
	}
	holds := func(pattern, value string) bool {
		return pattern == "" || value != "" && matches("(?i)"+pattern, value)
	}
	return holds(when.Command, c.command()) && holds(when.Prompt, c.prompt()) && matches("^(?:"+when.Tool+")$", c.toolNames()...)
}

func matches(pattern string, values ...string) bool {
	compiled, err := regexp.Compile(pattern)
	return err == nil && slices.ContainsFunc(values, compiled.MatchString)
}

// isDue is true at a rule's first match, whatever its repeat.
func isDue(repeat string, earlier int) bool {
	every, _ := strconv.Atoi(strings.TrimPrefix(repeat, "every:"))
	return earlier == 0 || repeat == "always" || every > 0 && earlier%every == 0
}

// watched are those of the files that the call changes under the plan's paths.
func (p Plan) watched(c *call, files []string) []string {
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !c.edits() || !glob.MatchAny(p.Paths, file) })
}

func remindToLog(planID string, files []string) string {
	return fmt.Sprintf("You changed %s, and the log of plan %s does not say so. Run `pawl log %[2]s --what \"what you did\" "+
		"--next \"the next step, for a stranger\"`, and then end as you meant to.", text.Line(text.List(files, 5)), planID)
}
