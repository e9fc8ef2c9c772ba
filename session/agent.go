package session

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pawl-run/pawl/session/internal/acp"
	"github.com/pawl-run/pawl/session/internal/adapter"
	"github.com/pawl-run/pawl/session/internal/claude"
	"github.com/pawl-run/pawl/session/internal/codex"
	"github.com/pawl-run/pawl/session/internal/gemini"
	"github.com/pawl-run/pawl/session/internal/opencode"
	"github.com/pawl-run/pawl/session/internal/pi"
	"github.com/pawl-run/pawl/shared/proc"
	"github.com/pawl-run/pawl/shared/sandbox"
	"github.com/pawl-run/pawl/shared/shell"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/config"
)

var adapters = map[string]adapter.Adapter{
	"claude": claude.Adapter{}, "codex": codex.Adapter{}, "gemini": gemini.Adapter{}, "opencode": opencode.Adapter{}, "pi": pi.Adapter{},
}

// Agent says what to run for a session. It is plain data that another machine could use.
type Agent struct {
	// Name selects a built-in adapter. Under any other name the agent is a plain command.
	Name, Model, Effort string
	// Protocol, if it is config.ACP, has Command spoken to in that protocol, whatever its Name. What is said here of a
	// built-in agent then holds for it, but for Extensions, and it is held to ReadOnly and Tools where it asks for permission.
	Protocol string `json:",omitempty"`
	// Profile names the one that chose this agent, if any did. It changes nothing.
	Profile string `json:",omitempty"`
	// Shell is a plain command line for bash. If it is set, Command and Args play no part.
	Shell string
	// Command is the program, which a built-in agent may leave empty. Args come last on its command line.
	Command, Args []string
	// Extensions are a built-in agent's plug-ins, named as that program names them.
	Extensions []string
	// MCP servers are given to a built-in agent: those that Tools name, or else all unless it is ReadOnly. Their Env may hold secrets.
	MCP map[string]config.MCPServer
	// MaxTurns and MaxCostUSD, unless zero, end a built-in agent's session as OutOfTurns and OverBudget.
	// MaxCostUSD holds only for an agent that reports its cost.
	MaxTurns   int
	MaxCostUSD float64
	// ReadOnly leaves a built-in agent no tool that writes, not even to $PAWL_REPORT, unless Tools has bash. Its answer
	// is Result.LastMessage. A plain command is only told, by PAWL_READ_ONLY=1.
	ReadOnly bool
	// Tools, unless nil, is an allowlist of read, grep, find, ls, bash, edit, write and web.
	// Claude Code and pi are held to it. The other programs know only ReadOnly, and whether bash is among them.
	// All are held to its entries mcp:SERVER and mcp:SERVER/TOOL.
	Tools []string
	// Fork is the program's own id of a session to go on from. See CanFork.
	Fork string
	// Confined gives the CommandLine that is run in pawl's sandbox. Run goes by its Spec instead.
	Confined bool
}

// State is where a built-in agent keeps its own files, given its environment. A plain command has none.
func (a Agent) State(env []string) sandbox.State {
	locate := a.traits().State
	if locate == nil {
		return sandbox.State{}
	}
	state := locate(adapter.Options{Env: env})
	// A relative path leads into the worktree.
	relative := func(path string) bool { return !filepath.IsAbs(path) }
	return sandbox.State{Folders: slices.DeleteFunc(state.Folders, relative), Files: slices.DeleteFunc(state.Files, relative)}
}

// Login says in words which account a built-in agent will use, given its environment and the user's checkout.
// It is "" for a plain command.
func (a Agent) Login(env []string, checkout string) string {
	describe := a.traits().Login
	if describe == nil {
		return ""
	}
	login := describe(adapter.Options{Env: env, Checkout: checkout})
	if len(a.Command) > 1 || filepath.Base(a.program()[0]) != a.traits().Name {
		login += " (unless your own command for it changes that)"
	}
	return login
}

// NeverWrites reports whether the agent has no business writing in its directory. A plain command is only asked not to.
func (a Agent) NeverWrites() bool {
	return a.ReadOnly && !slices.Contains(a.Tools, "bash") && a.adapter() != nil
}

// CanFork reports whether the agent can go on from a copy of one of its earlier sessions.
func (a Agent) CanFork() bool { return a.traits().Forks }

// Reports says what the agent's stream tells of a session's usage. A program that reports costs
// may still lack its model's prices, and the session's cost is then unknown.
func (a Agent) Reports() (tokens, cost bool) { return a.adapter() != nil, a.traits().ReportsCost }

// SpeaksACP reports whether pawl talks to the agent by the Agent Client Protocol, and so answers its requests for permission.
func (a Agent) SpeaksACP() bool { return a.Shell == "" && a.Protocol == config.ACP }

// TakesHooks reports whether a session of the agent can be given Spec.Hooks.
func (a Agent) TakesHooks() bool {
	hooked, ok := a.adapter().(adapter.Hooked)
	return ok && hooked.TakesHooks(slices.Concat(a.Command, a.Args))
}

// Resolve returns the agent of that name, or the configured one if name is empty.
func Resolve(cfg config.Config, name string) (Agent, error) {
	name = cmp.Or(name, cfg.Agent, config.DefaultAgent)
	settings, configured := cfg.Agents[name]
	if adapters[name] != nil || len(settings.Command) > 0 {
		agent := Agent{
			Name: name, Protocol: settings.Protocol, Model: cfg.Model, Command: settings.Command, Args: settings.Args,
			Extensions: settings.Extensions, MaxTurns: settings.MaxTurns, Confined: cfg.Sandbox,
		}
		if agent.adapter() != nil {
			agent.MCP = cfg.MCP
		}
		return agent, nil
	}
	if configured {
		return Agent{}, fmt.Errorf(`agent %q has no command; add command = ["program", "argument"] under [agents.%s]`, name, name)
	}
	known := slices.AppendSeq(slices.Collect(maps.Keys(adapters)), maps.Keys(cfg.Agents))
	slices.Sort(known)
	return Agent{}, fmt.Errorf("unknown agent %q (known: %s); define it under [agents.NAME] in .pawl/config.toml, or use --agent-cmd",
		name, text.List(slices.Compact(known), 0))
}

// adapter returns nil for a plain command.
func (a Agent) adapter() adapter.Adapter {
	if a.Shell != "" {
		return nil
	}
	if !a.SpeaksACP() {
		return adapters[a.Name]
	}
	if len(a.Command) > 0 {
		if known := adapters[filepath.Base(a.Command[0])]; known != nil {
			return acp.Adapter{Known: known.Program()}
		}
	}
	return acp.Adapter{}
}

// traits are all zero for a plain command.
func (a Agent) traits() adapter.Program {
	if builtIn := a.adapter(); builtIn != nil {
		return builtIn.Program()
	}
	return adapter.Program{}
}

func (a Agent) program() []string {
	if builtIn := a.adapter(); builtIn != nil && len(a.Command) == 0 && !a.SpeaksACP() {
		return []string{builtIn.Program().Name}
	}
	return a.Command
}

// CommandLine is what a session runs, less its hooks, as one would type it. WORKTREE and SCRATCH stand for the session's folders.
func (a Agent) CommandLine() string {
	if a.Shell != "" {
		return a.Shell
	}
	// What cannot be launched is for Check to report.
	launch, _, _ := a.launch(nil, folders{dir: "WORKTREE", scratch: "SCRATCH"})
	return shell.Quote(launch.Args...)
}

// Check reports what would keep every session from starting, and how to mend it.
// It looks for a relative path under root, of which a session's directory is taken to be a checkout.
func (a Agent) Check(root string) error {
	if a.Shell != "" {
		if err := shell.Check(a.Shell); err != nil {
			return fmt.Errorf("the agent command is not valid bash: %w; correct --agent-cmd", err)
		}
		if program := shell.Program(a.Shell); program != "" {
			return find(root, program, "install it, or correct --agent-cmd")
		}
		return nil
	}
	if len(a.program()) == 0 {
		return fmt.Errorf("agent %q has no command", a.Name)
	}
	program, builtIn := a.program()[0], a.adapter()
	mend := fmt.Sprintf("install it, or correct the command under [agents.%s]", a.Name)
	if len(a.Command) == 0 {
		mend = fmt.Sprintf("install it with `%s`, or choose another with --agent or --agent-cmd; %s",
			builtIn.Program().Install, describeInstalled())
	}
	if err := find(root, program, mend); err != nil {
		return err
	}
	if _, _, err := a.launch(os.Environ(), folders{root, root, root}); err != nil {
		return err
	}
	// A wrapper may run the program as another user or on another machine.
	if traits := a.traits(); traits.Refusal != nil && filepath.Base(program) == traits.Name {
		return traits.Refusal(os.Environ())
	}
	return nil
}

// describeInstalled says which built-in agents are on PATH. It starts none of them.
func describeInstalled() string {
	installed := slices.DeleteFunc(slices.Sorted(maps.Keys(adapters)), func(name string) bool {
		_, err := proc.LookPath(adapters[name].Program().Name)
		return err != nil
	})
	if len(installed) == 0 {
		return "no other agent that pawl knows is installed"
	}
	return fmt.Sprintf("installed here: %s (add --agent %s)", text.List(installed, 0), installed[0])
}

func find(root, program, mend string) error {
	path, problem := program, "was not found in PATH"
	if strings.Contains(program, "/") {
		if !filepath.IsAbs(program) {
			path = root + "/" + program
		}
		problem = "does not exist"
		if _, err := os.Stat(path); err == nil {
			problem, mend = "is not an executable file", "run `chmod +x "+shell.Quote(program)+"`"
		}
	}
	if _, err := proc.LookPath(path); err != nil {
		return &missingError{program: program, words: fmt.Sprintf("the agent program %q %s; %s", program, problem, mend)}
	}
	return nil
}
