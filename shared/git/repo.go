// Package git is the one place that runs the git program, as typed operations.
// Every call runs without hooks or prompts, and has a time limit.
// A Repo may be used from several goroutines; a Worktree may not.
package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pawl-run/pawl/shared/debuglog"
	"github.com/pawl-run/pawl/shared/proc"
	"github.com/pawl-run/pawl/shared/text"
)

// callLimit is long enough for a first checkout of a very large repository.
const callLimit = 15 * time.Minute

// settings override the user's configuration where it would make pawl's own calls run
// foreign code, see only part of a tree, give up on a lock that is held for a moment, or lose what the journal names.
var settings = []string{
	"-c", "core.hooksPath=/dev/null",
	"-c", "core.fsmonitor=false",
	"-c", "core.splitIndex=false",
	"-c", "core.ignoreStat=false",
	"-c", "core.safecrlf=false",
	"-c", "core.fsync=loose-object,reference",
	"-c", "core.fsyncMethod=batch",
	"-c", "core.filesRefLockTimeout=5000",
	"-c", "core.packedRefsTimeout=10000",
	"-c", "reftable.lockTimeout=10000",
	"-c", "worktree.useRelativePaths=false",
	"-c", "submodule.recurse=false",
	"-c", "gc.auto=0",
	"-c", "maintenance.auto=false",
}

// locationVariables tell git which repository to use. They are set inside hooks and aliases.
var locationVariables = []string{
	"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX", "GIT_NAMESPACE",
	"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES",
}

// WithoutLocation returns env less the variables that would send git to another repository.
func WithoutLocation(env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(locationVariables, name)
	})
}

// Repo is a repository, seen from one of its checkouts.
type Repo struct {
	// Root is the top of the checkout that the repository was opened from.
	Root string
	// CommonDir is the git directory that all of the repository's worktrees share.
	CommonDir string

	env   []string
	trees sync.Map // commit id to tree id
	sizes sync.Map // blob id to size
	// config is what was last read of the user's configuration, and identity what Committer first found.
	config   atomic.Pointer[configuration]
	identity atomic.Pointer[identity]
}

// Open finds the repository that holds dir.
func Open(ctx context.Context, dir string) (*Repo, error) {
	if _, err := proc.LookPath("git"); err != nil {
		return nil, errors.New("git is not installed, or not on PATH; install git 2.38 or later")
	}
	repo := at(dir)
	out, err := repo.run(ctx, "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir")
	if err != nil {
		return nil, fmt.Errorf("%s is not in a git repository's working tree; go to one, or run `git init` (%w)", dir, err)
	}
	paths := strings.Split(out, "\n")
	if len(paths) != 2 {
		return nil, fmt.Errorf("git did not name the repository at %q; pawl needs git 2.38 or later, and a path without line breaks", dir)
	}
	repo.Root, repo.CommonDir = paths[0], paths[1]
	return repo, nil
}

// Init makes dir a new repository whose first branch is main.
func Init(ctx context.Context, dir string) (*Repo, error) {
	if _, err := at(dir).run(ctx, "init", "--quiet", "--initial-branch=main"); err != nil {
		return nil, err
	}
	return Open(ctx, dir)
}

func at(dir string) *Repo {
	return &Repo{Root: dir, env: append(WithoutLocation(os.Environ()),
		"GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0", "GIT_NO_REPLACE_OBJECTS=1", "LC_ALL=C",
		"GIT_LITERAL_PATHSPECS=0", "GIT_GLOB_PATHSPECS=0", "GIT_NOGLOB_PATHSPECS=0", "GIT_ICASE_PATHSPECS=0")}
}

// Error is a git call that failed.
type Error struct {
	Command string
	Code    int
	Stderr  string
}

func (e *Error) Error() string {
	if e.Stderr == "" {
		return fmt.Sprintf("git %s: exit %d", e.Command, e.Code)
	}
	return fmt.Sprintf("git %s: %s", e.Command, text.Clip(text.Line(e.Stderr), 600))
}

// exitedWith tells the exit codes by which git answers "no" from real failures.
func exitedWith(err error, code int) bool {
	var failure *Error
	return errors.As(err, &failure) && failure.Code == code
}

// call is one git command, where it differs from a plain one in the user's checkout.
type call struct {
	dir     string
	options []string // before the command's name
	env     []string
	stdin   string
	// stdout, if set, gets the output, which is then not returned.
	stdout io.Writer
}

// cleanUp are the commands that may hold a lock which others need, and so must be left to release it when pawl dies.
// All others are killed: git spins for ever on a SIGTERM that comes just as it installs its handler.
var cleanUp = []string{"update-ref", "reflog", "worktree", "merge", "fetch", "push", "clone", "checkout", "config", "commit", "gc", "repack"}

func (r *Repo) run(ctx context.Context, args ...string) (string, error) {
	return r.runWith(ctx, call{}, args...)
}

// runWith returns stdout less its last newline, also when the command failed.
func (r *Repo) runWith(ctx context.Context, c call, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	if slices.Contains(runsHooks, args[0]) {
		config, err := r.configuration(ctx)
		if err != nil {
			return "", err
		}
		c.options, c.env = slices.Concat(config.hooksOff, c.options), append(slices.Clip(c.env), offVariable+"=false")
	}
	command := proc.Command{
		Argv:       slices.Concat([]string{"git"}, settings, c.options, args),
		Dir:        r.Root,
		Env:        slices.Concat(r.env, c.env),
		Disposable: !slices.Contains(cleanUp, args[0]),
	}
	if debuglog.On() {
		command.LogAs = slices.Concat([]string{"git"}, withoutSettings(c.options), args)
	}
	if c.dir != "" {
		command.Dir = c.dir
	}
	if c.stdin != "" {
		command.Stdin = strings.NewReader(c.stdin)
	}
	var stdout strings.Builder
	err := proc.Stream(ctx, command, cmp.Or[io.Writer](c.stdout, &stdout))
	out := strings.TrimSuffix(stdout.String(), "\n")
	var exit *proc.ExitError
	switch {
	case err == nil:
		return out, nil
	case ctx.Err() != nil:
		return out, fmt.Errorf("git %s: %w", args[0], ctx.Err())
	case errors.As(err, &exit):
		return out, &Error{Command: args[0], Code: exit.Code, Stderr: exit.Stderr}
	default:
		return out, fmt.Errorf("git %s: %w", args[0], err)
	}
}

// withoutSettings leaves out each `-c name=value`. In the debug log they would bury the command's name.
func withoutSettings(options []string) (rest []string) {
	for i, option := range options {
		if option != "-c" && (i == 0 || options[i-1] != "-c") {
			rest = append(rest, option)
		}
	}
	return rest
}

// fields splits the output of a -z command.
func fields(out string) []string {
	return slices.DeleteFunc(strings.Split(out, "\x00"), func(field string) bool { return field == "" })
}

func lines(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == '\n' })
}

func nulJoined(items []string) string { return strings.Join(items, "\x00") + "\x00" }

// literal turns paths into pathspecs that match nothing else.
func literal(paths []string) []string {
	pathspecs := make([]string, len(paths))
	for i, path := range paths {
		pathspecs[i] = ":(literal)" + path
	}
	return pathspecs
}

// IsID reports whether text is a whole object id, and so neither an option, a ref nor a path.
func IsID(text string) bool {
	return (len(text) == 40 || len(text) == 64) && strings.Trim(text, "0123456789abcdef") == ""
}

// Short abbreviates an object id for people.
func Short(id string) string { return id[:min(len(id), 10)] }
