// Package adapter is the contract between sessions and the agent programs that pawl understands.
//
// To build another agent in:
//
//  1. Implement [Adapter] in a package beside this one, and add it to adapters in session/agent.go. Launch maps the
//     options or refuses them, Program.State names what the sandbox must leave open, Program.Resume words the command
//     for a person, and the decoder turns lines into events. Exit codes mislead in all five programs, so the decoder
//     must tell how a session ended.
//  2. Add it to programs in cmd/pawl/agents/programs_test.go, and its API to modelserver there if that is a new one.
//  3. Record its streams with `go test -tags integration ./cmd/pawl/agents -record`, and add its name to builtIn in
//     session/streams_test.go.
package adapter

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pawl-run/pawl/shared/sandbox"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/journal"
)

// Adapter knows one agent program. It starts and writes nothing itself.
type Adapter interface {
	Program() Program
	// Launch returns how to run the program unattended, with the prompt on stdin, or which option
	// it cannot honour. Options.Env is the caller's own copy, which it may change.
	Launch(Options) (Launch, error)
	// NewDecoder returns a decoder for the stdout of one process.
	NewDecoder() Decoder
}

// Program describes an executable.
type Program struct {
	// Install is the command that installs it.
	Name, Install string
	// ReportsCost says that its stream has a cost beside the tokens.
	ReportsCost bool
	// LimitsItself says that it keeps to MaxTurns and MaxCostUSD. Otherwise the session does the counting.
	LimitsItself bool
	// Forks says that it takes Options.Fork.
	Forks bool
	// Resume returns the shell line with which a person, in Options.Dir, goes on with the session Options.Fork that ran in
	// another folder, or "" if that cannot be found. Program and Fork need no quoting. It may keep a file in Options.Scratch.
	Resume func(program string, o Options) string
	// Inherited, unless nil, finds the usage of the session Options.Fork, which the fork's stream will count as its own.
	Inherited func(Options) journal.Usage
	// Login, unless nil, says in words which login the program will use. It shows no secret, and opens no file of logins.
	Login func(Options) string
	// Exits are the exit codes that explain what would otherwise be a crash.
	Exits map[int]journal.Ending
	// LoggedOut, unless nil, matches the line of stderr with which it gives up at its start for want of a login.
	LoggedOut *regexp.Regexp
	// Refusal, unless nil, explains why the program would refuse to run in env.
	Refusal func(env []string) error
	// State says where it keeps its own files, going by Options.Env. Caches follow XDG_CACHE_HOME, and need no entry.
	State func(Options) sandbox.State
	// Provider says which variables and hosts it needs in the strict sandbox, going by Options.Env and Model.
	Provider func(Options) sandbox.Provider
	// Retrying, unless nil, reads a line of stderr, for programs that tell of failed requests only there.
	Retrying func(line []byte) (Retry, bool)
}

// Options are what a session asks of its agent. Empty ones leave the program's defaults.
type Options struct {
	Model, Effort string
	MaxTurns      int
	MaxCostUSD    float64
	// ReadOnly leaves the model no tool that changes a file, but see RunsCommands.
	ReadOnly bool
	// Tools is an allowlist in pawl's names, or nil. See ToolList.
	Tools []string
	// Fork is the id of a session to go on from.
	Fork string
	// Args are the user's extra arguments.
	Args, Extensions []string
	MCP              []Server
	Env              []string
	// Hooks are only for an adapter that is Hooked.
	Hooks []Hook
	// Wrapped says that the user's own command starts the program, and may add arguments.
	Wrapped bool
	// Confined says that pawl's sandbox holds the program, and keeps a ReadOnly one from writing in Dir.
	Confined bool
	// Dir is where the program works, and Scratch the folder for Launch.Files.
	Dir, Scratch string
	// Checkout, if known, is the user's own checkout of the repository in Dir.
	Checkout string
}

// Server is an MCP server. It has either a URL or a Script, which is an executable that takes no arguments.
type Server struct {
	Name, Script, URL string
	// Tools, unless nil, are the only ones of it that the model may call.
	Tools []string
}

// RunsCommands reports whether a ReadOnly session has a shell all the same. What that writes is thrown away.
func (o Options) RunsCommands() bool { return slices.Contains(o.Tools, "bash") }

// ReadingTools are those of a ReadOnly session that names none.
func ReadingTools() []string { return []string{"read", "grep", "find", "ls"} }

// ToolList gives the allowed tools in a program's own names, with commas between, or "" where all are allowed.
// Names maps pawl's names to the program's. A tool that it lacks is left out.
func (o Options) ToolList(names map[string]string) string {
	tools := o.Tools
	if tools == nil && o.ReadOnly {
		tools = ReadingTools()
	}
	var own []string
	for _, tool := range tools {
		if name := names[tool]; name != "" && !slices.Contains(own, name) {
			own = append(own, name)
		}
	}
	if len(own) == 0 && tools != nil {
		return names["read"] // An empty list would lift the limit.
	}
	return strings.Join(own, ",")
}

// Getenv returns a variable of the session's environment.
func (o Options) Getenv(name string) string {
	for _, variable := range slices.Backward(o.Env) {
		if value, found := strings.CutPrefix(variable, name+"="); found {
			return value
		}
	}
	return ""
}

// Folder returns the value of a variable, or else the usual path below the home.
func (o Options) Folder(variable, usual string) string {
	return cmp.Or(o.Getenv(variable), filepath.Join(o.Getenv("HOME"), usual))
}

// Keychains returns the folder of the user's keychains on macOS, and nothing elsewhere. A program that keeps
// its login there writes it to renew that login, and loses the login if it cannot.
func (o Options) Keychains() []string {
	folder := filepath.Join(o.Getenv("HOME"), "Library", "Keychains")
	if _, err := os.Stat(folder); err != nil {
		return nil
	}
	return []string{folder}
}

// CheckEffort refuses a level that the program would pass over in silence.
func (o Options) CheckEffort(levels ...string) error {
	if o.Effort == "" || slices.Contains(levels, o.Effort) {
		return nil
	}
	return fmt.Errorf("it has no effort %q; choose among %s", o.Effort, text.List(levels, 0))
}

// Launch is a command line without its program, and what must exist while it runs.
type Launch struct {
	Args, Env []string
	Files     []File
}

// File is a file below Options.Scratch, or a symbolic link if LinkTo is set.
type File struct{ Path, Content, LinkTo string }

// Flag adds name and each value that is not empty to the arguments.
func (l *Launch) Flag(name string, values ...string) {
	for _, value := range values {
		if value != "" {
			l.Args = append(l.Args, name, value)
		}
	}
}

// Write adds a file, and returns its path.
func (l *Launch) Write(folder, name, content string) string {
	path := filepath.Join(folder, name)
	l.Files = append(l.Files, File{Path: path, Content: content})
	return path
}

// JSON encodes plain data, which cannot fail.
func JSON(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

// ReadSettings decodes one of a program's JSON files over what value holds, and reports whether it could.
// A file that is damaged is for the program to report.
func ReadSettings(path string, value any) bool {
	data, err := os.ReadFile(path)
	return err == nil && json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), value) == nil
}

// QuoteForSh makes one word that means the same to every sh.
func QuoteForSh(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
