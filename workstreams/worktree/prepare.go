package worktree

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/shared/glob"
	"github.com/pawl-run/pawl/shared/logfile"
	"github.com/pawl-run/pawl/shared/proc"
	"github.com/pawl-run/pawl/shared/sandbox"
	"github.com/pawl-run/pawl/shared/text"
)

const setUpLimit = 30 * time.Minute

// SetUpError means that a commit could be checked out, but not made ready.
type SetUpError struct {
	Reason string
	// Tail is the end of the set-up command's output.
	Tail string
}

func (e *SetUpError) Error() string { return e.Reason }

// staleStamp equals no real stamp, not even the empty one of a commit that needs no set-up.
const staleStamp = "stale"

// setUpRecord is what is remembered of a worktree's set-up.
type setUpRecord struct {
	// Stamp stands for the command and its inputs. It is empty unless the set-up succeeded.
	Stamp string `json:"stamp"`
	// Left are the paths that the set-up created. They are kept, and are no part of anyone's work.
	Left []string `json:"left"`
	// Folders are the empty ones that it created. They are made again, since what is put into them is work.
	Folders []string `json:"folders"`
	// Keep are the globs that the recipe asked to keep.
	Keep []string `json:"keep"`
}

func (s *Slot) readSetUp() (record setUpRecord) {
	if data, err := os.ReadFile(filepath.Join(s.side, "setup.json")); err == nil && json.Unmarshal(data, &record) != nil {
		return setUpRecord{} // A torn record only costs another set-up.
	}
	return record
}

func (s *Slot) writeSetUp(record setUpRecord) error {
	data, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(s.side, "setup.json"), data, 0o600)
}

// Prepare makes the worktree a clean checkout of commit, copies the user's files in, and runs
// the set-up if it is due, with its output in the file log.
func (s *Slot) Prepare(ctx context.Context, commit, log string) error {
	if err := s.enterSandbox(); err != nil {
		return err
	}
	record := s.readSetUp()
	fresh, err := s.tree.Reset(ctx, commit, slices.Concat(s.pool.settings.Keep, record.Keep, record.Left))
	if errors.Is(err, git.ErrSubmodule) {
		return &SetUpError{Reason: err.Error()}
	}
	if err != nil {
		return err
	}
	if fresh {
		record = setUpRecord{}
		if err := s.writeSetUp(record); err != nil {
			return err
		}
	}
	recipe, stamp, err := s.recipe(ctx)
	if err != nil {
		return err
	}
	if stamp != record.Stamp || !s.hasAll(record.Left) || !slices.Equal(recipe.keep, record.Keep) {
		err = s.setUp(ctx, commit, recipe, stamp, log)
	} else {
		err = errors.Join(s.guardSubmodules(ctx), s.furnish(record.Folders))
	}
	if err != nil {
		return err
	}
	return s.standInForVenv()
}

func (s *Slot) hasAll(paths []string) bool {
	return !slices.ContainsFunc(paths, func(path string) bool {
		_, err := os.Lstat(filepath.Join(s.Dir, path))
		return err != nil
	})
}

// recipe follows what the worktree tracks now, so that a plan may create the project that it then builds.
// The stamp is empty where there is nothing to set up.
func (s *Slot) recipe(ctx context.Context) (r recipe, stamp string, err error) {
	if r = recipeFor(s.pool.settings, s.list(".")); r.setup == "" && len(r.keep) == len(s.pool.settings.Keep) {
		return r, "", nil // Nothing on disk calls for a set-up, so nothing that is tracked does.
	}
	entries, err := s.tree.Tracked(ctx)
	if err != nil {
		return r, "", err
	}
	paths := make([]string, len(entries))
	for i, entry := range entries {
		_, paths[i], _ = strings.Cut(entry, "\t")
	}
	if r = recipeFor(s.pool.settings, paths); r.setup == "" {
		return r, "", nil
	}
	hash := sha256.New()
	fmt.Fprintln(hash, r.setup)
	for i, path := range paths {
		if glob.MatchAny(r.inputs, path) {
			fmt.Fprintln(hash, entries[i])
		}
	}
	for _, path := range s.pool.copies {
		if glob.MatchAny(r.inputs, path) {
			content, _ := os.ReadFile(filepath.Join(s.pool.repo.Root, path))
			fmt.Fprintln(hash, path, sha256.Sum256(content))
		}
	}
	return r, hex.EncodeToString(hash.Sum(nil)), nil
}

func (s *Slot) setUp(ctx context.Context, commit string, recipe recipe, stamp, log string) error {
	record := setUpRecord{Keep: recipe.keep}
	if err := s.writeSetUp(record); err != nil {
		return err
	}
	// What an earlier set-up left goes, so that this one's result depends on this commit alone.
	if _, err := s.tree.Reset(ctx, commit, recipe.keep); err != nil {
		return err
	}
	if err := s.removeKeptLinks(ctx); err != nil {
		return err
	}
	if err := errors.Join(s.guardSubmodules(ctx), s.furnish(nil)); err != nil || recipe.setup == "" {
		return err
	}
	if err := s.runSetUp(ctx, recipe, log); err != nil {
		return err
	}
	// A set-up that rewrites a tracked file must not pass for the agent's work, or change what a gate judges.
	if err := s.tree.Overlay(ctx, commit); err != nil {
		return err
	}
	if err := s.noteLeftovers(ctx, &record); err != nil {
		return err
	}
	record.Stamp = stamp
	return s.writeSetUp(record)
}

func (s *Slot) runSetUp(ctx context.Context, recipe recipe, path string) error {
	confinement, err := s.Confine(sandbox.State{}, s.Dir)
	if err != nil {
		return err
	}
	env := slices.Concat(s.environment(""), s.pool.offlineVariables(), []string{"CI=true"})
	log, err := logfile.Create(path, env)
	if err != nil {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, setUpLimit)
	defer cancel()
	exit, err := proc.Supervise(limited, proc.Job{
		Command: proc.Command{Argv: []string{"bash", "-eo", "pipefail", "-c", recipe.setup}, Dir: s.Dir, Env: env},
		Stdout:  log, Stderr: log, Hold: s.Hold(), Confinement: confinement,
	})
	if err := errors.Join(err, log.Close(), ctx.Err()); err != nil {
		return err
	}
	outcome := fmt.Sprintf("failed with exit %d", exit.Code)
	if exit.Stopped {
		outcome = "timed out after " + setUpLimit.String()
	} else if exit.Code == 0 {
		return nil
	}
	tail := text.Tail(text.Clean(log.Tail()), 30, 3000)
	return &SetUpError{
		Reason: fmt.Sprintf("the worktree set-up `%s` %s%s", text.Line(recipe.setup), outcome, s.pool.Sandbox.Hint(tail)),
		Tail:   tail,
	}
}
