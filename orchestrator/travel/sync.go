// Package travel carries a plan's branch, journal and saved work between clones, through a git remote.
//
// The remote holds the branch under its own name, the saved work under its refs, and at
// refs/pawl/<plan>/journal a commit with the journal and a copy of the plan file.
package travel

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/state"
)

// Result is what a sync did for one plan.
type Result struct {
	Plan string `json:"plan"`
	// Sent and Received count events.
	Sent     int      `json:"sent"`
	Received int      `json:"received"`
	Notes    []string `json:"notes"`
}

// The files of the journal's commit.
const (
	journalFile   = "journal.jsonl"
	planFile      = "plan"
	narrativeFile = "PLAN.md"
)

// Plans lists the ids of the plans that have a journal here or on the remote.
func Plans(ctx context.Context, proj *project.Project, remote string) ([]string, error) {
	refs, err := proj.Repo.RemoteRefs(ctx, remote, "refs/pawl/*/journal")
	if err != nil {
		return nil, fmt.Errorf("cannot reach the remote %q; add it with `git remote add`, or name another with --remote (%w)", remote, err)
	}
	ids := journal.Known(proj.Repo.CommonDir)
	for ref := range refs {
		if parts := strings.Split(ref, "/"); len(parts) == 4 {
			ids = append(ids, parts[2])
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(ids))), nil
}

type trip struct {
	Result
	project *project.Project
	repo    *git.Repo
	remote  string
	dir     journal.Dir
	// theirs are the remote's refs of this plan.
	theirs map[string]string
}

func (t *trip) branch() string     { return "pawl/" + t.Plan }
func (t *trip) journalRef() string { return journal.RefsOf(t.Plan) + "/journal" }

// fetched is where a remote's ref is kept here. It overwrites nothing of this clone's.
func fetched(ref string) string { return "refs/pawl-fetched/" + strings.TrimPrefix(ref, "refs/") }

// Sync brings whichever side is behind up to the other. Where both have gone on, it changes neither.
func Sync(ctx context.Context, proj *project.Project, id, remote string) (Result, error) {
	t := &trip{Result: Result{Plan: id, Notes: []string{}}, project: proj, repo: proj.Repo, remote: remote, dir: journal.DirOf(proj.Repo.CommonDir, id)}
	unlock, err := t.dir.LockDriver(ctx)
	if err != nil {
		return t.Result, fmt.Errorf("%w %s; sync when it has ended", err, id)
	}
	defer unlock()
	ours, theirs, err := t.journals(ctx)
	if err != nil {
		return t.Result, err
	}
	count := func(data []byte) int { return bytes.Count(data, []byte("\n")) }
	switch {
	case bytes.HasPrefix(theirs, ours):
		t.Received = count(theirs) - count(ours)
		err = t.receive(ctx, theirs)
	case bytes.HasPrefix(ours, theirs):
		t.Sent = count(ours) - count(theirs)
		err = t.send(ctx, ours)
	default:
		shared := 0
		for ours[shared] == theirs[shared] {
			shared++
		}
		err = project.Refuse("the journals of plan %s have diverged after event %d: this clone and %s have both gone on. Nothing was changed or lost.\n"+
			"Theirs is at `git show %s:%s`. To go on from it, keep yours aside with `git branch -m %s %[6]s-mine` and `mv %s %[7]s.mine`, and sync again.",
			id, count(ours[:shared]), remote, fetched(t.journalRef()), journalFile, t.branch(), t.dir.JournalFile())
	}
	return t.Result, err
}

func (t *trip) journals(ctx context.Context) (ours, theirs []byte, err error) {
	if _, err := state.Open(t.dir, ""); err != nil {
		return nil, nil, err
	}
	if t.theirs, err = t.repo.RemoteRefs(ctx, t.remote, journal.RefsOf(t.Plan)+"/*", git.BranchRef(t.branch())); err != nil {
		return nil, nil, err
	}
	wanted := map[string]string{}
	for ref := range maps.Keys(t.theirs) {
		wanted[ref] = fetched(ref)
	}
	if err := t.repo.Fetch(ctx, t.remote, wanted); err != nil {
		return nil, nil, err
	}
	if commit := t.theirs[t.journalRef()]; commit != "" {
		theirs, err = t.repo.ReadFile(ctx, commit, journalFile)
	}
	ours, ownErr := t.dir.Bytes()
	return ours, theirs, errors.Join(err, ownErr)
}

// stoodAt reports whether the journal ever had the branch at a commit. Moving it on from there loses nothing.
func stoodAt(st *state.State, commit string) bool {
	return commit == "" || slices.Contains(st.Starts, commit) || slices.ContainsFunc(st.Steps, func(step state.Step) bool { return step.Commit == commit })
}

func (t *trip) note(format string, args ...any) {
	t.Notes = append(t.Notes, fmt.Sprintf(format, args...))
}
