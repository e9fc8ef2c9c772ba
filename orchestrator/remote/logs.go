package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/pawl-run/pawl/shared/git"
)

// promptLog is the one file that a later try replaces.
const promptLog = "prompt.md"

// isLog tells the files that travel. A name from a worker can so lead to no other file of the driver's.
func isLog(name string) bool {
	return filepath.Base(name) == name && (name == promptLog || strings.HasSuffix(name, ".log") || strings.HasSuffix(name, ".log.setup"))
}

// logCopier appends the logs of a job's tries, one after another, to the files in which a job on this machine has its own.
// They only ever grow, so a reader can follow them.
type logCopier struct {
	repo *git.Repo
	dir  string
	// try is the one that is being copied, and copied how far.
	try    string
	copied map[string]int64
}

// catchUp copies what is new in the tries before one, and then in a commit of that one.
func (c *logCopier) catchUp(ctx context.Context, refs jobState, try, commit string) error {
	r, err := readRecord(ctx, c.repo, commit)
	if err != nil {
		return err
	}
	return c.catchUpTo(ctx, refs, try, commit, r)
}

func (c *logCopier) catchUpTo(ctx context.Context, refs jobState, try, commit string, r record) error {
	for _, earlier := range refs.tries() {
		if earlier >= c.try && earlier < try {
			// An earlier try's logs are of interest, and nothing depends on them.
			_ = c.catchUp(ctx, nil, earlier, refs[earlier])
		}
	}
	if try < c.try {
		return nil
	}
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return err
	}
	if try != c.try {
		c.try, c.copied = try, map[string]int64{}
	}
	for name, size := range r.Logs {
		if isLog(name) && size > c.copied[name] {
			if err := c.copy(ctx, commit, name, r.Worker.Name); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *logCopier) copy(ctx context.Context, commit, name, worker string) error {
	flags, first := os.O_WRONLY|os.O_CREATE|os.O_APPEND, c.copied[name] == 0
	if first && name == promptLog {
		flags |= os.O_TRUNC
	}
	file, err := os.OpenFile(filepath.Join(c.dir, name), flags, 0o600)
	if err != nil {
		return err
	}
	if info, err := file.Stat(); err == nil && first && info.Size() > 0 {
		fmt.Fprintf(file, "\n[pawl: worker %s goes on from here]\n", worker)
	}
	rest := &skipper{to: file, skip: c.copied[name]}
	err = c.repo.CopyFile(ctx, rest, commit, name)
	c.copied[name] += rest.written
	return errors.Join(err, file.Close())
}

// skipper drops the start of a stream.
type skipper struct {
	to            io.Writer
	skip, written int64
}

func (s *skipper) Write(p []byte) (int, error) {
	dropped := min(s.skip, int64(len(p)))
	n, err := s.to.Write(p[dropped:])
	s.skip, s.written = s.skip-dropped, s.written+int64(n)
	return int(dropped) + n, err
}
