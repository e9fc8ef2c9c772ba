package driver

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/pawl-run/pawl/session"
	"github.com/pawl-run/pawl/shared/text"
)

func (d *driver) describeSandbox(agents []session.Agent, sandbox string) string {
	line := "sandbox (" + sandbox + "): sessions, gates and set-up are confined to their worktree, a temporary folder and pawl's caches"
	var state []string
	for _, agent := range agents {
		own := agent.State(os.Environ())
		state = slices.Concat(state, own.Folders, own.Files)
	}
	if slices.Sort(state); len(state) > 0 {
		line += "; sessions may also write " + text.List(slices.Compact(state), 0)
	}
	return line + "; sandbox_paths in the settings adds " + cmp.Or(text.List(d.Config.SandboxPaths, 0), "nothing yet")
}

func (d *driver) describeAgents(agents []session.Agent, sandbox string) (lines []string) {
	for _, agent := range agents {
		line := "agent: " + agent.CommandLine()
		if d.remote() {
			line = "agent: each worker's own, or else " + cmp.Or(agent.Shell, agent.Name)
		}
		if !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	switch {
	case d.remote() && d.Config.Sandbox:
		return append(lines, "agents run WITHOUT PERMISSION PROMPTS, on the workers, each in its worker's sandbox")
	case d.remote():
		return append(lines, "agents run WITHOUT PERMISSION PROMPTS, on the workers")
	case sandbox != "":
		return append(lines, d.describeSandbox(agents, sandbox),
			"agents run WITHOUT PERMISSION PROMPTS: they can still read whatever you can, and use the network")
	}
	return append(lines, "agents run WITHOUT PERMISSION PROMPTS: they can do whatever you can on this machine")
}

// notes say what the worktrees will and will not hold.
func (d *driver) notes(s site, found footing, uncommitted []string) ([]string, error) {
	notes, err := s.pool.Describe(d.ctx, found.start)
	if err != nil {
		return nil, err
	}
	uncommitted = slices.DeleteFunc(uncommitted, func(path string) bool {
		return path == s.plan.Source.Name || strings.HasPrefix(path, ".pawl/") || slices.Contains(s.pool.Private(), path)
	})
	if len(uncommitted) > 0 {
		notes = append(notes, "uncommitted changes in your checkout are not included, and are left as they are: "+text.List(uncommitted, 5))
	}
	if d.Config.Sandbox && !d.remote() {
		filters, err := s.branch.Repo.Filters(d.ctx)
		if err != nil {
			return nil, err
		}
		// Git LFS loads no code from a worktree.
		if filters = slices.DeleteFunc(filters, func(name string) bool { return name == "lfs" }); len(filters) > 0 {
			notes = append(notes, "your git filters ("+text.List(filters, 5)+") run OUTSIDE the sandbox, in the worktree; one that loads code from there runs the agent's")
		}
	}
	if found.base != "" && len(d.store.Steps) > 0 {
		// A base that is gone has nothing to be behind of.
		if ahead, _ := s.branch.Repo.History(d.ctx, found.start, found.base); len(ahead) > 0 && ahead[len(ahead)-1].Tree != d.store.Steps[len(d.store.Steps)-1].Tree {
			notes = append(notes, fmt.Sprintf("%s has %s that %s lacks; to build on them, merge or rebase and run with --adopt",
				found.base, text.Count(len(ahead), "commit"), d.plan.Branch()))
		}
	}
	return notes, nil
}
