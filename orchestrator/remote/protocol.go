// Package remote runs a plan's sessions and gates on other machines. Temporal queues them, and notices a dead worker.
// It carries only ids: requests, work and logs travel as commits through a git remote.
//
// A job is one session or gate run, and a try is one worker's go at it.
// The git remote has these refs below refs/pawl-remote:
//
//	id                        tells this remote from others, and names its task queues
//	tips/RUN                  a recent base, so that git knows how little it need send
//	jobs/RUN/JOB/request      what the driver asks
//	jobs/RUN/JOB/TRY          that try's checkpoint, and in the end its result
//	jobs/RUN/JOB/TRY-late     its result instead, if it had been given up for dead
//	jobs/RUN/JOB/fault        why a worker last could not do the job
//
// Tries sort by their start.
//
// Temporal does not hand out waiting jobs strictly in order, so an urgent task can wait behind the few that are on offer.
// What a worker's sandbox refuses to a gate or a set-up is only in that job's log, and in its reason if it fails.
//
// # What bounds a large run
//
// This is worked out, not measured. Take 100 workers of nine sessions, with sessions of 10 minutes and gates of 2. They
// would finish 1.5 tasks a second, and these would bind, in this order:
//
//   - The plan must have 900 tasks ready at once, and the provider must allow as many sessions.
//   - A task with a gate of its own runs it four times: before the work, in the screen, on the stack and in the closing
//     sweep. That takes 720 gate slots.
//   - The git remote gets up to 90 checkpoint pushes a second, among some 2,000 refs.
//   - The driver makes one push and one fetch at a time. Two cores pass 5 tasks a second, even while they play every
//     other part.
//   - Temporal gets 450 heartbeats and 6 workflows a second, which is too much for its development server.
//
// Beyond that, split the work into plans. Each has its own driver and landing queue, and they can share the workers.
package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pawl-run/pawl/orchestrator/internal/work"
	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/store/config"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
)

// format is that of requests and records. Drivers and workers of different releases work together while it is the same.
const format = 1

// strictFormat is that of a request for the strict sandbox. A worker of an earlier release would pass over a new field,
// but it refuses a new format.
const strictFormat = 2

const (
	idRef      = "refs/pawl-remote/id"
	tipRefs    = "refs/pawl-remote/tips/"
	jobRefs    = "refs/pawl-remote/jobs/"
	requestRef = "request"
	faultRef   = "fault"
	lateSuffix = "-late"

	requestFile = "request.json"
	recordFile  = "record.json"
)

// jobInput is all that Temporal is told of a job.
type jobInput struct {
	// Job has the form RUN/JOB, and Request is a commit.
	Job     string `json:"job"`
	Request string `json:"request"`
	Queue   string `json:"queue"`
}

// progress is what a try tells Temporal, in each heartbeat and as its result.
type progress struct {
	// Count is Temporal's number of the try.
	Count  int32          `json:"count"`
	Worker journal.Worker `json:"worker"`
	Try    string         `json:"try"`
	// Begun is true once an attempt's session has started.
	Begun bool `json:"begun,omitempty"`
	// Commit holds the newest record that was pushed.
	Commit string `json:"commit,omitempty"`
	// CutOff is true while the worker cannot use the git remote.
	CutOff bool `json:"cut_off,omitempty"`
	// Returned is true once the try has given the job back.
	Returned bool `json:"returned,omitempty"`

	// These pass from try to try.
	// Losses counts those that ended in silence, and Faulty names the last worker that could not do the job.
	Losses int    `json:"losses,omitempty"`
	Faulty string `json:"faulty,omitempty"`
}

// request asks for one of three things. Its commit's parents are the commits that it names.
type request struct {
	Format  int           `json:"format"`
	Attempt *work.Attempt `json:"attempt,omitempty"`
	Consult *work.Attempt `json:"consult,omitempty"`
	Gate    *work.Gate    `json:"gate,omitempty"`
	// Worktree and Sandbox are the only settings that a worker takes from a run.
	Worktree config.Worktree `json:"worktree"`
	Sandbox  bool            `json:"sandbox,omitempty"`
}

// requestUnder returns r with what it carries of a run's settings.
func requestUnder(settings config.Config, r request) request {
	r.Format, r.Worktree, r.Sandbox = format, settings.Worktree, settings.Sandbox
	if settings.SandboxStrict {
		r.Format = strictFormat
	}
	return r
}

func (r *request) session() *work.Attempt {
	if r.Attempt != nil {
		return r.Attempt
	}
	return r.Consult
}

// commits lists those that the request needs, the one to check out first.
func (r *request) commits() []string {
	switch s := r.session(); {
	case s == nil:
		return slices.Compact([]string{r.Gate.Commit, cmp.Or(r.Gate.Tip, r.Gate.Commit)})
	case s.Work == "":
		return []string{s.Base}
	default:
		return []string{s.Base, s.Work}
	}
}

// check refuses a request whose names would not be safe in a path or on git's command line.
func (r *request) check() error {
	s := r.session()
	switch {
	case s == nil && r.Gate == nil:
		return fmt.Errorf("the request asks for nothing")
	case s != nil && (!isName(s.Task) || !isName(s.Role)), !allIDs(r.commits()):
		return fmt.Errorf("the request has a name or a commit id that no run would give")
	}
	return nil
}

// record is what a try has to show. Its commit also holds the logs, and has the work as its first parent.
type record struct {
	Format int            `json:"format"`
	Worker journal.Worker `json:"worker"`
	// Logs counts the chunks of each log. A push so adds only what a log has gained.
	Logs map[string]int `json:"logs,omitempty"`

	// Task, Number and Work are set for an attempt. Strays are further commits that its session left.
	Task   string   `json:"task,omitempty"`
	Number int      `json:"number,omitempty"`
	Work   string   `json:"work,omitempty"`
	Strays []string `json:"strays,omitempty"`

	// A result has one of the first three, a fault the last, and a checkpoint none.
	Outcome *work.Outcome    `json:"outcome,omitempty"`
	Answer  *work.Answer     `json:"answer,omitempty"`
	GateRun *journal.GateRun `json:"gate_run,omitempty"`
	Error   string           `json:"error,omitempty"`
}

func (r *record) commits() []string {
	if r.Work == "" {
		return r.Strays
	}
	return append([]string{r.Work}, r.Strays...)
}

func chunkFile(log string, n int) string { return fmt.Sprintf("%s.%06d", log, n) }

func isName(text string) bool { return text != "" && plan.SafeID(text) == text }

func allIDs(commits []string) bool {
	return !slices.ContainsFunc(commits, func(commit string) bool { return !git.IsID(commit) })
}

func readMessage[T request | record](ctx context.Context, repo *git.Repo, commit, file string) (message T, err error) {
	if !git.IsID(commit) {
		return message, fmt.Errorf("%q is not a commit id", commit)
	}
	data, err := repo.ReadFile(ctx, commit, file)
	if err != nil {
		return message, err
	}
	if data == nil {
		return message, fmt.Errorf("commit %s with %s did not come through the git remote; "+
			"give the run and its workers the same --git", git.Short(commit), file)
	}
	var head struct{ Format int }
	if err := json.Unmarshal(data, &head); err == nil && head.Format != format && (file != requestFile || head.Format != strictFormat) {
		return message, fmt.Errorf("%s has format %d, and this pawl-remote reads %d; "+
			"give the run and its workers the same release", file, head.Format, format)
	}
	if err := json.Unmarshal(data, &message); err != nil {
		return message, fmt.Errorf("%s in commit %s: %w", file, git.Short(commit), err)
	}
	return message, nil
}

func readRecord(ctx context.Context, repo *git.Repo, commit string) (record, error) {
	r, err := readMessage[record](ctx, repo, commit, recordFile)
	if err == nil && (!allIDs(r.commits()) || r.Work != "" && !isName(r.Task)) {
		return record{}, fmt.Errorf("%s in commit %s has a name or a commit id that no worker would give",
			recordFile, git.Short(commit))
	}
	return r, err
}

// jobState is the commit of each of a job's refs, by the last part of its name.
type jobState map[string]string

// tries lists those that were not late, the oldest first.
func (s jobState) tries() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s)), func(name string) bool {
		return name == requestRef || name == faultRef || strings.HasSuffix(name, lateSuffix)
	})
}

// newestWork returns the last try that pushed any work, and its record. Its name is empty if there is none.
func (s jobState) newestWork(ctx context.Context, repo *git.Repo) (try string, r record, err error) {
	for _, try := range slices.Backward(s.tries()) {
		if r, err := readRecord(ctx, repo, s[try]); err != nil || r.Work != "" {
			return try, r, err
		}
	}
	return "", record{}, nil
}

func (r *record) wasInterrupted() bool {
	session := r.session()
	return session != nil && session.Ending == journal.Interrupted
}

func (r *record) session() *journal.Session {
	switch {
	case r.Outcome != nil:
		return r.Outcome.Session
	case r.Answer != nil:
		return &r.Answer.Session
	}
	return nil
}
