//go:build bench

package bench

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/session/hooks"
	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/shared/proc"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
)

func hookBinary(b *testing.B) string {
	path := filepath.Join(b.TempDir(), "pawl")
	_, err := proc.Capture(b.Context(), proc.Command{Argv: []string{"go", "build", "-o", path, ".."}, Env: append(os.Environ(), "CGO_ENABLED=0")})
	require.NoError(b, err)
	return path
}

// hookedRepository has an active plan of 1,000 tasks and 20 rules, whose journal has 100,000 events.
func hookedRepository(b *testing.B) (*git.Repo, *plan.Plan, *state.Store) {
	repo, err := git.Init(b.Context(), b.TempDir())
	require.NoError(b, err)
	var file strings.Builder
	file.WriteString("paths = ['src']\n")
	for n := range 20 {
		fmt.Fprintf(&file, "[[rule]]\nid = 'R%d'\nwhen = { tool = 'Edit|Write', path = 'src/p%[1]d/**' }\nrepeat = 'always'\ntext = %q\n", n, strings.Repeat("Take care. ", 50))
	}
	for n := range 1000 {
		fmt.Fprintf(&file, "[[task]]\nid = 'T%d'\ntitle = 'Write part %[1]d'\nfiles = ['src/p%[1]d']\ncheck = 'test -d src/p%[1]d'\n", n)
	}
	require.NoError(b, os.WriteFile(filepath.Join(repo.Root, "plan.toml"), []byte(file.String()), 0o600))
	require.NoError(b, errors.Join(repo.Configure(b.Context(), "user.name", "Bench"), repo.Configure(b.Context(), "user.email", "bench@example.com")))
	require.NoError(b, repo.CommitAll(b.Context(), "Start"))
	source := plan.Discover(repo.Root)[0]
	p, problems := plan.Load(source, plan.Options{})
	require.NotNil(b, p, problems)
	store, err := state.Open(journal.DirOf(repo.CommonDir, source.ID), source.Name)
	require.NoError(b, err)
	b.Cleanup(func() { _ = store.Close() })
	events := []journal.Event{{Type: journal.LifecycleChanged, Lifecycle: journal.Active}}
	for n := range 100_000 {
		events = append(events, journal.Event{Type: journal.Logged, Task: fmt.Sprint("T", n%1000), Log: &journal.Log{What: "wrote a part", Next: "the next"}})
	}
	require.NoError(b, store.Record(events...))
	require.NoError(b, store.Sync())
	return repo, p, store
}

// BenchmarkHookCall times the whole process, from its start until it has been waited for, in turn with the quickest call of git.
//
// It misses its target. On two AMD EPYC cores git takes 1.1 to 1.3 ms, an empty Go program 0.9 ms, and a call that does
// nothing 2.5 to 2.7 ms. Half of a call's CPU time is the start of the process and of Go's runtime. A third goes to the
// packages that Go initialises first, none of which takes more than 3%, and a sixth is the answer.
func BenchmarkHookCall(b *testing.B) {
	binary := hookBinary(b)
	repo, p, store := hookedRepository(b)
	run := b.TempDir()
	require.NoError(b, hooks.Begin(run, hooks.Task{Plan: hooks.Plan{ID: p.ID, Paths: p.Paths, Rules: p.Rules}, Protected: []string{".pawl"}}, hooks.Places{Worktree: repo.Root}))
	grow := func() { require.NoError(b, store.Record(journal.Event{Type: journal.Noticed, Text: "one more"})) }
	timed := func(argv []string, stdin, want string) (milliseconds float64) {
		start := time.Now()
		out, err := proc.Capture(b.Context(), proc.Command{
			Argv: argv, Dir: repo.Root, Env: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + run}, Stdin: strings.NewReader(stdin),
		})
		milliseconds = time.Since(start).Seconds() * 1e3
		require.NoError(b, err)
		require.Contains(b, string(out), want)
		return milliseconds
	}

	const edit = `"tool_name":"Edit","tool_input":{"file_path":"src/p7/a.go"}`
	for _, c := range []struct {
		name, args, payload, want string
		before                    func()
		rounds                    int
	}{
		{"one that does nothing", "none", edit, "", func() {}, 200},
		{"edit", "pre-tool-use", edit, "Rule R7", func() {}, 200},
		{"edit after a journal append", "pre-tool-use", edit, "Rule R7", grow, 200},
		{"edit in a run", "pre-tool-use --run " + run, edit, "Rule R7", func() {}, 200},
		{"guarded command", "pre-tool-use --never-delete", `"tool_name":"Bash","tool_input":{"command":"go test ./... | tail"}`, "", func() {}, 200},
		{"stop", "stop", `"stop_hook_active":false`, "", func() {}, 200},
		{"start", "session-start", `"source":"startup"`, "# Plan", func() {}, 200},
		{"start after a journal append", "session-start", `"source":"startup"`, "# Plan", grow, 5},
	} {
		var calls, baselines []float64
		for range c.rounds {
			c.before()
			calls = append(calls, timed(append([]string{binary, "hook"}, strings.Fields(c.args)...), `{"session_id":"s",`+c.payload+`}`, c.want))
			baselines = append(baselines, timed([]string{"git", "rev-parse", "HEAD"}, "", "\n"))
		}
		show(b, "hook, "+c.name+"; git rev-parse (ms)", median(calls), median(baselines), 2.0)
	}
}
