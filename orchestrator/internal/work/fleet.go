package work

import (
	"context"
	"errors"

	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/store/config"
	"github.com/pawl-run/pawl/store/journal"
)

// Fleet is the executor of other machines. Its sessions outlive the driver, so Recover waits for one as Attempt does.
// Attempt and Recover may return both an outcome and an error.
type Fleet interface {
	Executor
	// Seen is how many workers have lately asked for a session, as far as can be told.
	Seen(ctx context.Context) int
	// Close is called once no other call is under way.
	Close()
}

// ErrWaited means that what a fleet needs has been away for longer than the settings allow.
var ErrWaited = errors.New("that is beyond --max-wait; the same command continues")

// Connector joins a run to its workers. The context is the run's.
type Connector func(context.Context, Link) (Fleet, error)

// Link is what a fleet knows of its run.
type Link struct {
	journal.Meeting
	Repo     *git.Repo
	Plan     string
	Settings config.Config
	// Open are the attempts that an earlier driver left with workers.
	Open []Attempt
	// Say tells whoever watches, and Notice also the journal. Any goroutine may call them.
	Say    func(line string)
	Notice func(task, text string)
}
