package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/pawl-run/pawl/orchestrator/internal/work"
	"github.com/pawl-run/pawl/store/journal"
)

// shelf is where a try keeps its logs and refs in the worker's clone. It is cleared once they are pushed,
// so one that is found at a start belongs to a worker that died.
type shelf struct {
	*station `json:"-"`
	name     string
	Job      string  `json:"job"`
	Request  request `json:"request"`
	// last is the newest commit that was pushed. As the next one's parent, it tells git which chunks the remote has.
	last string
	// chunks counts those of each log that lie in the parcel's folder, and chunked the bytes in them.
	chunks  map[string]int
	chunked map[string]int64
}

const labelFile = "label.json"

func (s *station) shelf(name, job string) *shelf {
	return &shelf{station: s, name: name, Job: job, chunks: map[string]int{}, chunked: map[string]int64{}}
}

func (s *station) shelves() (names []string) {
	entries, _ := os.ReadDir(string(journal.DirOf(s.project.Repo.CommonDir, "")))
	for _, entry := range entries {
		if entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names
}

func (s *shelf) say(line string) { s.Say(s.Job + ": " + line) }

func (s *shelf) folder() journal.Dir { return journal.DirOf(s.project.Repo.CommonDir, s.name) }

// label says whose work the shelf holds, for after the worker's death.
func (s *shelf) label() error {
	data, err := json.Marshal(s)
	if err := errors.Join(err, os.MkdirAll(string(s.folder()), 0o700)); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(string(s.folder()), labelFile), data, 0o600)
}

// clear leaves what it cannot remove to the next start.
func (s *shelf) clear() {
	if s.project.Repo.DeleteRefsBelow(s.windingUp, journal.RefsOf(s.name)) == nil {
		_ = os.RemoveAll(string(s.folder()))
	}
}

func (s *shelf) logDir() string {
	switch r := s.Request; {
	case r.Attempt != nil:
		return s.folder().Attempt(r.Attempt.Task, r.Attempt.Number)
	case r.Consult != nil:
		return s.folder().Consultation(r.Consult.Role, r.Consult.Task, r.Consult.Started)
	default:
		return filepath.Dir(s.folder().GateLog("any"))
	}
}

func (s *shelf) parcelDir() string { return filepath.Join(string(s.folder()), "parcel") }

// chunkLogs makes a chunk of what each log has gained.
func (s *shelf) chunkLogs() error {
	entries, _ := os.ReadDir(s.logDir())
	for _, entry := range entries {
		name := entry.Name()
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && info.Size() > s.chunked[name] && isLog(name) {
			err := copyRange(filepath.Join(s.parcelDir(), chunkFile(name, s.chunks[name])), filepath.Join(s.logDir(), name), s.chunked[name], info.Size())
			if err != nil {
				return err
			}
			s.chunks[name], s.chunked[name] = s.chunks[name]+1, info.Size()
		}
	}
	return nil
}

func copyRange(to, from string, start, end int64) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, io.NewSectionReader(source, start, end-start))
	return errors.Join(err, target.Close())
}

// commit puts a record and the logs into a commit.
func (s *shelf) commit(ctx context.Context, r record) (string, error) {
	if err := s.chunkLogs(); err != nil {
		return "", err
	}
	r.Format, r.Logs = format, s.chunks
	data, err := json.Marshal(r)
	if err := errors.Join(err, os.MkdirAll(s.parcelDir(), 0o700), os.WriteFile(filepath.Join(s.parcelDir(), recordFile), data, 0o600)); err != nil {
		return "", err
	}
	parents := r.commits()
	if s.last != "" {
		parents = append(parents, s.last)
	}
	return s.project.Repo.CommitFolder(ctx, s.parcelDir(), "Record of "+s.Job, parents...)
}

// commitBare is commit without the logs.
func (s *shelf) commitBare(ctx context.Context, r record) (string, error) {
	r.Format = format
	data, err := json.Marshal(r)
	if err != nil {
		return "", err
	}
	return s.project.Repo.CommitFiles(ctx, map[string][]byte{recordFile: data}, "Record of "+s.Job, r.commits()...)
}

func (s *shelf) push(ctx context.Context, ref, commit string) error {
	err := s.project.Repo.Send(ctx, s.Git, map[string]string{jobRefs + s.Job + "/" + ref: commit})
	if err == nil {
		s.last = commit
	}
	return err
}

// recordOf words an attempt's outcome for the driver, whose repository it will be in.
func (s *shelf) recordOf(ctx context.Context, outcome work.Outcome) (record, error) {
	a := s.Request.Attempt
	r := record{Task: a.Task, Number: a.Number, Work: outcome.Snapshot, Outcome: &outcome}
	for i, notice := range outcome.Notices {
		outcome.Notices[i] = "on worker " + s.Name + ": " + strings.ReplaceAll(notice, journal.RefsOf(s.name), journal.RefsOf(a.Plan))
	}
	// Every stray has a notice.
	for n := range outcome.Notices {
		stray, err := s.project.Repo.Resolve(ctx, fmt.Sprint(journal.AttemptRef(s.name, a.Task, a.Number), "-left-", n+1))
		if err != nil {
			return r, fmt.Errorf("%w: %w", work.ErrUnsaved, err)
		}
		if stray != "" {
			r.Strays = append(r.Strays, stray)
		}
	}
	return r, nil
}

// handInLeftovers pushes, as late results, what sessions had done when an earlier worker in this folder died.
func (s *station) handInLeftovers(names []string) {
	for _, name := range names {
		left := s.shelf(name, "")
		if err := left.handInLate(s.stopping); err != nil {
			left.say("what the last worker left is kept for the next start: " + err.Error())
		} else {
			left.clear()
		}
	}
}

func (s *shelf) handInLate(ctx context.Context) error {
	// A label is written before the session starts, so without a whole one there is no work.
	if data, err := os.ReadFile(filepath.Join(string(s.folder()), labelFile)); err != nil || json.Unmarshal(data, s) != nil || s.Request.Attempt == nil {
		return nil
	}
	executor, err := s.executor(ctx, s.Request, s.name)
	if err != nil {
		return err
	}
	outcome, err := executor.Recover(ctx, *s.Request.Attempt)
	if err != nil || outcome.Snapshot == "" {
		return err
	}
	r, err := s.recordOf(ctx, outcome)
	if err != nil {
		return err
	}
	r.Worker.Name = s.Name
	commit, err := s.commitBare(ctx, r)
	if err == nil {
		err = s.gitRemote.use(ctx, func(ctx context.Context) error { return s.push(ctx, s.name+lateSuffix, commit) })
	}
	if err == nil {
		s.say("what the last worker left is pushed, as a late result")
	}
	return err
}
