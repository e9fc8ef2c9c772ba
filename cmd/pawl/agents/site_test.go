//go:build integration && linux

package agents

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/cmd/pawl/agents/modelserver"
	"github.com/pawl-run/pawl/shared/proc"
	"github.com/pawl-run/pawl/store/journal"
)

// site is a user with one agent program, and a repository whose plan has the one task T.
type site struct {
	program
	t                *testing.T
	server           *modelserver.Server
	root, home, repo string
	environment      []string
}

func forEachProgram(t *testing.T, test func(*testing.T, program)) {
	t.Parallel()
	for _, p := range programs {
		t.Run(p.name, func(t *testing.T) {
			t.Parallel()
			test(t, p)
		})
	}
}

func programNamed(name string) program {
	for _, p := range programs {
		if p.name == name {
			return p
		}
	}
	panic("no program " + name)
}

func newSite(t *testing.T, p program, turns ...modelserver.Turn) *site {
	root := t.TempDir()
	s := &site{program: p, t: t, server: modelserver.Start(t, turns...), root: root, home: root + "/home", repo: root + "/repo"}
	s.environment = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + s.home, "TMPDIR=" + root + "/tmp", "SHELL=/bin/bash", "GIT_CONFIG_NOSYSTEM=1"}
	for _, variable := range p.env {
		s.environment = append(s.environment, strings.ReplaceAll(variable, "SERVER", s.server.URL))
	}
	for name, content := range p.home {
		s.put("home/"+name, strings.ReplaceAll(content, "SERVER", s.server.URL))
	}
	s.put("tmp/.keep", "")
	s.put("home/.gitconfig", "[user]\nname = Tester\nemail = tester@example.com\n")
	s.put("repo/.pawl/plans/greet/plan.toml", `task = [{ id = "T", title = "Say hello", files = ["hello.txt"], check = "grep hello hello.txt" }]`)
	s.put("repo/README", "A greeting is missing.\n")
	s.configure("")
	s.exits(0, "sh", "-c", "git init -q -b main && git add -A && git commit -q -m start")
	return s
}

func (s *site) put(name, content string) {
	path := filepath.Join(s.root, name)
	require.NoError(s.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(s.t, os.WriteFile(path, []byte(content), 0o600))
}

// configure writes pawl's settings, of which more continues the chosen profile.
func (s *site) configure(more string) {
	s.put("home/.config/pawl/config.toml",
		fmt.Sprintf("profile = 'test'\nretries = 0\ntimeout = '5m'\n[profiles.test]\nagent = %q\nmodel = %q\n%s", s.name, s.model, more))
}

// exits runs a command in the repository, and requires its exit code.
func (s *site) exits(code int, argv ...string) (stdout, stderr string) {
	s.t.Helper()
	var out, errOut strings.Builder
	exit, err := proc.Supervise(s.t.Context(), proc.Job{
		Command: proc.Command{Argv: argv, Dir: s.repo, Env: s.environment}, Stdout: &out, Stderr: &errOut,
	})
	require.NoError(s.t, err)
	if !assert.Equal(s.t, code, exit.Code, "%s\n%s%s", argv, &out, &errOut) {
		logs, _ := output(s.repo, "find", ".git/pawl", "-name", "std*.log", "-exec", "tail", "-c", "3000", "{}", "+")
		s.t.Fatal(logs)
	}
	return out.String(), errOut.String()
}

func (s *site) status() string {
	var status struct{ Tasks []struct{ Status string } }
	out, _ := s.exits(0, "pawl", "status", "--json")
	require.NoError(s.t, json.Unmarshal([]byte(out), &status))
	return status.Tasks[0].Status
}

type attempt struct {
	Session journal.Session
	Folder  string
}

// onlyAttempt requires that task T had one session.
func (s *site) onlyAttempt() attempt {
	var attempts []attempt
	out, _ := s.exits(0, "pawl", "logs", "T", "--json")
	require.NoError(s.t, json.Unmarshal([]byte(out), &attempts))
	require.Len(s.t, attempts, 1)
	return attempts[0]
}

// assertSent looks in the path and body of the last request, which holds the whole conversation.
func (s *site) assertSent(want string) {
	s.t.Helper()
	requests := s.server.Requests()
	require.NotEmpty(s.t, requests)
	last := requests[len(requests)-1]
	assert.True(s.t, strings.Contains(last.Path+last.Body, want), "the last request lacks %s; it ends: %s", want, last.Body[max(0, len(last.Body)-1500):])
}
