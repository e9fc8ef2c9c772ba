// Package continuation knows how a plan was last run: which flags the journal keeps, and the command that they make.
// A flag is one word, "--name" or "--name=value". It does no I/O.
package continuation

import (
	"slices"
	"strings"

	"github.com/pawl-run/pawl/shared/shell"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/state"
)

// unkept are the flags that say what one run should do, rather than how the plan is run,
// --check, which the journal keeps as the run's checks, and --do, which is kept as the plan.
var unkept = []string{
	"--task", "--stream", "--max-tasks", "--adopt", "--update", "--wait", "--json", "--dry-run", "--check", "--do",
}

// Name is a flag without its value.
func Name(flag string) string {
	name, _, _ := strings.Cut(flag, "=")
	return name
}

// Keep returns what the journal keeps of a command line: its lasting flags, with no secret in them.
func Keep(line *journal.CommandLine, env []string) *journal.CommandLine {
	if line == nil {
		return nil
	}
	kept := new(journal.CommandLine)
	for _, flag := range line.Flags {
		name, value, hasValue := strings.Cut(flag, "=")
		switch {
		case slices.Contains(unkept, name):
		case !hasValue:
			kept.Flags = append(kept.Flags, flag)
		case name == "--git":
			kept.Flags = append(kept.Flags, name+"="+hideInURL(value, env))
		default:
			kept.Flags = append(kept.Flags, name+"="+hide(value, env))
		}
	}
	return kept
}

// Flags returns those with which a plan goes on. Reveal puts their secrets back.
func Flags(st *state.State) []string {
	if st.LastRun == nil {
		return nil
	}
	var flags []string
	if st.LastCommand != nil {
		flags = slices.Clone(st.LastCommand.Request.CommandLine.Flags)
	} else if st.LastRun.Request != nil {
		flags = flagsOf(st.LastRun.Request)
	}
	for _, check := range st.LastRun.Checks {
		flags = append(flags, "--check="+check)
	}
	return flags
}

// flagsOf recovers what it can for a run that kept no command line, as none of the first release did.
func flagsOf(request *journal.Request) (flags []string) {
	if request.Agent != "" {
		flags = append(flags, "--agent="+request.Agent)
	}
	if request.Command {
		flags = append(flags, "--agent-cmd="+reference("AGENT_COMMAND"))
	}
	if request.Profile != "" {
		flags = append(flags, "--profile="+request.Profile)
	}
	if request.Review {
		flags = append(flags, "--review")
	}
	for pair := range slices.Chunk(request.Remote.Flags("--remote"), 2) {
		flags = append(flags, pair[0]+"="+pair[1])
	}
	return flags
}

// Command is the shell command that goes on with a plan in the way it was last run. Extra words are added to it,
// and a flag among them takes the place of the last run's.
func Command(planID string, st *state.State, extra ...string) string {
	flags := slices.DeleteFunc(Flags(st), func(flag string) bool {
		return slices.ContainsFunc(extra, func(word string) bool { return Name(word) == Name(flag) })
	})
	return CommandWith(planID, append(flags, extra...))
}

// CommandWith is the shell command that runs a plan with those flags.
func CommandWith(planID string, flags []string) string {
	words := []string{"pawl", "run", argument(planID)}
	for _, flag := range flags {
		name, value, hasValue := strings.Cut(flag, "=")
		// A switch takes a value only with an equals sign.
		if !hasValue || value == "false" || name == "--review" || name == "--sandbox" {
			words = append(words, argument(flag))
		} else {
			words = append(words, argument(name), quoteWithReferences(value))
		}
	}
	return strings.Join(words, " ")
}

// argument quotes a word that is not a command's first.
func argument(word string) string { return strings.TrimPrefix(shell.Quote("pawl", word), "pawl ") }
