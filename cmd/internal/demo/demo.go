// Package demo is the small project of `pawl demo`, and the scripted agent that works on it and on the
// project of docs/tutorial.md.
package demo

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/tools/txtar"

	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/shared/proc"
)

// The files are archives, so that their Go code is not taken for part of pawl.
//
//go:embed files/*.txtar
var archives embed.FS

// Opening takes the project's folder.
const Opening = `This demo made a small Go project in %s.
Its plan has two streams and a join. The driver, the worktrees and the gates are the real ones.
The agent is SCRIPTED: it writes prepared files, and calls no model. Watch it claim too much on "slug",
and skip a test on "minutes".
`

// Closing takes the project's folder and the path of pawl, both quoted for a shell.
const Closing = `
To look at the result:
  cd %[1]s
  git log --stat main..pawl/demo    # one commit per task; main is untouched
  %[2]s status
  %[2]s logs slug    # the wrong claim, the gate that caught it, and the retry
  %[2]s logs minutes    # the skipped test, which sent the work back although its gate passed
  cat .pawl/plans/demo/plan.toml`

// Create makes the project in a new temporary folder, with self as its agent, and returns the project's path.
// It points this process's state directory into that folder too, so that deleting it removes every trace.
func Create(ctx context.Context, self string) (string, error) {
	if _, err := proc.LookPath("go"); err != nil {
		return "", errors.New("the demo's gates are `go test`, and Go is not on PATH; install it from go.dev")
	}
	top, err := os.MkdirTemp("", "pawl-demo-")
	if err != nil {
		return "", err
	}
	dir := filepath.Join(top, "headlines")
	if _, err := unpack("project", dir); err != nil {
		return "", err
	}
	settings := fmt.Sprintf("agent = \"scripted\"\n\n[agents.scripted]\ncommand = [%q, \"demo\", \"agent\"]\n", self)
	if err := os.WriteFile(filepath.Join(dir, ".pawl", "config.toml"), []byte(settings), 0o600); err != nil {
		return "", err
	}
	repo, err := git.Init(ctx, dir)
	if err != nil {
		return "", err
	}
	return dir, errors.Join(
		repo.Configure(ctx, "user.name", "pawl demo"),
		repo.Configure(ctx, "user.email", "demo@localhost"),
		repo.Configure(ctx, "commit.gpgSign", "false"),
		repo.CommitAll(ctx, "Add the tests that the plan must make pass"),
		os.Setenv("XDG_STATE_HOME", filepath.Join(top, "state")),
	)
}

// cues are what a task's prompt must hold for the agent to mend its mistake: the test that failed, or a person's note.
var cues = map[string]string{
	"slug": "FAILED TestMake", "minutes": "TestToRead failed before the work", "discount": "before you divide",
}

// Agent plays one session.
func Agent(task string, prompt io.Reader, out io.Writer) error {
	brief, err := io.ReadAll(prompt)
	if err != nil {
		return err
	}
	if module, _ := os.ReadFile("go.mod"); !strings.Contains(string(module), "module example.com/") {
		return errors.New("this agent knows only the projects of the demo and the tutorial; choose another with --agent or --agent-cmd")
	}
	if cue := cues[task]; cue != "" && strings.Contains(string(brief), cue) {
		task += "-mended"
	}
	words, err := unpack(task, ".")
	if err != nil {
		return err
	}
	_, err = fmt.Fprint(out, "(scripted agent) ", words)
	return err
}

// unpack writes an archive's files below dir, and returns its comment.
func unpack(name, dir string) (string, error) {
	data, err := archives.ReadFile("files/" + name + ".txtar")
	if err != nil {
		return "", fmt.Errorf("the demo's agent has no script for %q", name)
	}
	archive := txtar.Parse(data)
	for _, file := range archive.Files {
		path := filepath.Join(dir, file.Name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o750), os.WriteFile(path, file.Data, 0o600)); err != nil {
			return "", err
		}
	}
	return string(archive.Comment), nil
}
