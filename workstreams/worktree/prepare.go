package worktree

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/shared/glob"
	"github.com/pawl-run/pawl/shared/logfile"
	"github.com/pawl-run/pawl/shared/proc"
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

// setUpRecord is what is remembered of a worktree's set-up.
type setUpRecord struct {
	// Stamp stands for the command and its inputs. It is empty unless the set-up succeeded.
	Stamp string `json:"stamp"`
	// Left are the paths that the set-up created. They are kept, and are no part of anyone's work.
	Left []string `json:"left"`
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
	record := s.readSetUp()
	fresh, err := s.tree.Reset(ctx, commit, keepPatterns(slices.Concat(s.pool.settings.Keep, record.Keep), record.Left))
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
	if err := s.copyFiles(); err != nil {
		return err
	}
	recipe := s.recipe()
	stamp, err := s.stamp(ctx, recipe)
	if err != nil {
		return err
	}
	if stamp != record.Stamp || !s.hasAll(record.Left) || !slices.Equal(recipe.keep, record.Keep) {
		if err := s.setUp(ctx, commit, recipe, stamp, log); err != nil {
			return err
		}
	}
	return s.standInForVenv()
}

// keepPatterns turns globs and literal paths into patterns of .gitignore.
func keepPatterns(globs, paths []string) []string {
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)
	var patterns []string
	for _, pattern := range globs {
		patterns = append(patterns, "/"+pattern)
	}
	for _, path := range paths {
		patterns = append(patterns, "/"+escape.Replace(path))
	}
	return patterns
}

func (s *Slot) hasAll(paths []string) bool {
	return !slices.ContainsFunc(paths, func(path string) bool {
		_, err := os.Lstat(filepath.Join(s.Dir, path))
		return err != nil
	})
}

// stamp is empty where there is nothing to set up.
func (s *Slot) stamp(ctx context.Context, recipe recipe) (string, error) {
	if recipe.setup == "" {
		return "", nil
	}
	entries, err := s.tree.Tracked(ctx)
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	fmt.Fprintln(hash, recipe.setup)
	for _, entry := range entries {
		if _, path, _ := strings.Cut(entry, "\t"); glob.MatchAny(recipe.inputs, path) {
			fmt.Fprintln(hash, entry)
		}
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

func (s *Slot) setUp(ctx context.Context, commit string, recipe recipe, stamp, log string) error {
	record := setUpRecord{Keep: recipe.keep}
	if err := s.writeSetUp(record); err != nil {
		return err
	}
	// What an earlier set-up left goes, so that this one's result depends on this commit alone.
	if _, err := s.tree.Reset(ctx, commit, keepPatterns(recipe.keep, nil)); err != nil {
		return err
	}
	if err := s.copyFiles(); err != nil || recipe.setup == "" {
		return err
	}
	if err := s.runSetUp(ctx, recipe, log); err != nil {
		return err
	}
	// A set-up that rewrites a tracked file must not pass for the agent's work, or change what a gate judges.
	if err := s.tree.Overlay(ctx, commit); err != nil {
		return err
	}
	left, err := s.tree.Untracked(ctx)
	if err != nil {
		return err
	}
	for _, path := range left {
		if !slices.Contains(s.pool.copies, path) {
			record.Left = append(record.Left, strings.TrimSuffix(path, "/"))
		}
	}
	record.Stamp = stamp
	return s.writeSetUp(record)
}

func (s *Slot) runSetUp(ctx context.Context, recipe recipe, path string) error {
	env := append(s.environment(""), "CI=true")
	log, err := logfile.Create(path, env)
	if err != nil {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, setUpLimit)
	defer cancel()
	exit, err := proc.Supervise(limited, proc.Job{
		Command: proc.Command{Argv: []string{"bash", "-eo", "pipefail", "-c", recipe.setup}, Dir: s.Dir, Env: env},
		Stdout:  log, Stderr: log, Hold: s.Hold(),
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
	return &SetUpError{
		Reason: fmt.Sprintf("the worktree set-up `%s` %s", text.Line(recipe.setup), outcome),
		Tail:   text.Tail(text.Clean(log.Tail()), 30, 3000),
	}
}

// copyFiles never writes through a link, nor over a file that the commit or a set-up put there.
func (s *Slot) copyFiles() error {
	if len(s.pool.copies) == 0 {
		return nil
	}
	root, err := os.OpenRoot(s.Dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, path := range s.pool.copies {
		err := copyFile(filepath.Join(s.pool.repo.Root, path), root, path)
		if err != nil && !errors.Is(err, os.ErrExist) && !errors.Is(err, os.ErrNotExist) {
			return &SetUpError{Reason: fmt.Sprintf("cannot copy %s into the worktree: %v", path, err)}
		}
	}
	return nil
}

func copyFile(from string, root *os.Root, to string) error {
	info, err := os.Stat(from)
	if err != nil || !info.Mode().IsRegular() {
		return err
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	if err := root.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	target, err := root.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}
