package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/shared/proc"
)

var programs = map[string]func(){"pawl": main}

func TestMain(m *testing.M) { testscript.Main(m, programs) }

// TestScript runs testdata/script/*.txtar, each in a folder $WORK of its own.
//
// A script starts in $WORK/shop, so its plan.toml is the plan "shop". The agent is testdata/scripted.sh,
// which plays $WORK/agent.sh if the script has one. Beside testscript's commands there are:
//
//	repo                     make the current folder a repository, with all of its files committed on main
//	claude                   let the scripted agent stand in for Claude Code too (see testdata/claude.sh)
//	github [VERB ...]        start a GitHub on loopback, or act on it (see gitHub)
//	linear [VERB ...]        start a Linear on loopback, or act on it (see linear)
//	exits N COMMAND...       run a command, which must exit with N
//	await FILE [REGEXP]      wait until a file exists, and matches
//	tasks ID:STATUS:N...     assert every task's status and number of attempts
//	follow REGEXP [N]        paste the command that bare `pawl` advises, which must match, and exit with N or else 0
//	prompt ID FILE           write the prompt that the dry run on stdout shows for a task
//
// $RUNNER is a small test runner for gates (see testdata/runner.sh), and $ACP has the words of an agent that speaks the Agent Client Protocol.
// The condition [sandbox] holds where the machine has one. On Linux, `without-landlock PROGRAM...` runs a program as if it had none.
func TestScript(t *testing.T) {
	shared := sharedEnvironment(t)
	agent, err := filepath.Abs("testdata/scripted.sh")
	require.NoError(t, err)
	testscript.Run(t, testscript.Params{
		Dir:   "testdata/script",
		Setup: func(env *testscript.Env) error { return setUp(env, shared, agent) },
		Condition: func(name string) (bool, error) {
			if name != "sandbox" {
				return false, fmt.Errorf("unknown condition %q", name)
			}
			_, err := proc.Sandbox(t.Context())
			return err == nil, nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"repo": command(0, repo), "exits": command(2, exits), "await": command(1, await),
			"follow": command(1, follow), "tasks": command(1, tasks), "prompt": command(2, prompt), "github": command(0, gitHub), "linear": command(0, linear),
			"claude": command(0, func(ts *testscript.TestScript, _ []string) { playClaude(ts, agent) }),
		},
	})
}

// tools is all that a script's PATH holds, so that no test can start a real agent.
var tools = strings.Fields("pawl git go bash sh basename cat chmod cmp cp cut date dirname env find grep head ls mkdir mv " +
	"ln ps rm rmdir sed sleep sort tail test touch tr uname wc without-landlock")

func sharedEnvironment(t *testing.T) []string {
	bin := t.TempDir()
	for _, tool := range tools {
		if path, err := proc.LookPath(tool); err == nil {
			require.NoError(t, os.Symlink(path, filepath.Join(bin, tool)))
		}
	}
	cache, err := proc.Capture(t.Context(), proc.Command{Argv: []string{"go", "env", "GOCACHE"}})
	require.NoError(t, err)
	return []string{
		"PATH=" + bin, "GOCACHE=" + strings.TrimSpace(string(cache)), "GOTOOLCHAIN=local", "GOPROXY=off",
		"GIT_CONFIG_NOSYSTEM=1", "GORACE=atexit_sleep_ms=0", "IS_SANDBOX=1", "LC_ALL=C",
	}
}

const gitConfig = `[user]
	name = Tester
	email = tester@example.com
[init]
	defaultBranch = main
`

func setUp(env *testscript.Env, shared []string, agent string) error {
	home := filepath.Join(env.WorkDir, "home")
	settings := filepath.Join(home, ".config", "pawl")
	env.Cd = filepath.Join(env.WorkDir, "shop")
	env.Vars = append(env.Vars, shared...)
	env.Vars = append(env.Vars, "HOME="+home, "XDG_CONFIG_HOME="+filepath.Dir(settings), "XDG_STATE_HOME="+filepath.Join(home, "state"),
		"RUNNER="+filepath.Join(filepath.Dir(agent), "runner.sh"), "ACP="+filepath.Join(filepath.Dir(agent), "../../../session/testdata/acp.sh"),
		"GIT_CEILING_DIRECTORIES="+env.WorkDir, "JOURNAL="+filepath.Join(env.Cd, ".git", "pawl", "shop", "journal.jsonl"))
	return errors.Join(
		os.MkdirAll(env.Cd, 0o700),
		os.MkdirAll(settings, 0o700),
		os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(gitConfig), 0o600),
		os.WriteFile(filepath.Join(settings, "config.toml"),
			fmt.Appendf(nil, "agent = \"scripted\"\n[agents.scripted]\ncommand = [\"bash\", %q]\n", agent), 0o600),
	)
}

func command(leastArgs int, do func(*testscript.TestScript, []string)) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated || len(args) < leastArgs {
			ts.Fatalf("the command cannot be negated, and needs at least %d arguments", leastArgs)
		}
		do(ts, args)
	}
}

func repo(ts *testscript.TestScript, _ []string) {
	ts.Check(ts.Exec("sh", "-c", "git init -q --template= && git add -A && git commit -q --allow-empty -m Start"))
}

func exits(ts *testscript.TestScript, args []string) {
	code := 0
	var exit interface{ ExitCode() int }
	if err := ts.Exec(args[1], args[2:]...); errors.As(err, &exit) {
		code = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit %d, want %s", code, args[0])
	}
}

func await(ts *testscript.TestScript, args []string) {
	pattern, err := regexp.Compile("(?m)" + strings.Join(args[1:], " "))
	ts.Check(err)
	poll, deadline := time.Tick(10*time.Millisecond), time.After(2*time.Minute)
	for {
		content, err := os.ReadFile(ts.MkAbs(args[0]))
		if err == nil && pattern.Match(content) {
			return
		}
		select {
		case <-poll:
		case <-deadline:
			ts.Fatalf("gave up waiting (%v):\n%s", err, content)
		}
	}
}

func tasks(ts *testscript.TestScript, want []string) {
	var status struct {
		Tasks []struct {
			ID, Status string
			Attempts   int
		}
	}
	ts.Check(ts.Exec("pawl", "status", "--json"))
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &status))
	var got []string
	for _, task := range status.Tasks {
		got = append(got, fmt.Sprintf("%s:%s:%d", task.ID, task.Status, task.Attempts))
	}
	if strings.Join(got, " ") != strings.Join(want, " ") {
		ts.Fatalf("tasks are %v, want %v", got, want)
	}
}

func follow(ts *testscript.TestScript, args []string) {
	ts.Check(ts.Exec("pawl"))
	advised := regexp.MustCompile(`(?m)^  Next.*:\n    (.*)$`).FindAllStringSubmatch(ts.ReadFile("stdout"), -1)
	pattern, err := regexp.Compile("^" + args[0] + "$")
	ts.Check(err)
	if len(advised) != 1 || !pattern.MatchString(advised[0][1]) {
		ts.Fatalf("want one command, which matches %s", pattern)
	}
	exits(ts, []string{append(args, "0")[1], "bash", "-c", advised[0][1]})
}

func prompt(ts *testscript.TestScript, args []string) {
	_, rest, opened := strings.Cut(ts.ReadFile("stdout"), "===== "+args[0]+": prompt =====\n")
	shown, _, closed := strings.Cut(rest, "===== "+args[0]+": end of prompt =====\n")
	if !opened || !closed {
		ts.Fatalf("stdout shows no prompt for %s", args[0])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(shown), 0o600))
}

func playClaude(ts *testscript.TestScript, agent string) {
	path := filepath.Join(ts.Getenv("XDG_CONFIG_HOME"), "pawl", "config.toml")
	ts.Check(os.WriteFile(path, fmt.Appendf([]byte(ts.ReadFile(path)), "[agents.claude]\ncommand = [\"bash\", %q]\n", agent), 0o600))
}
