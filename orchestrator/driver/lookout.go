package driver

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/pawl-run/pawl/store/journal"
)

// lookout reports changes to what is the user's, with the tasks whose sessions ran meanwhile.
type lookout struct {
	// changes is nil where there is nothing to watch.
	changes func(context.Context) ([]string, error)
	// suspects are the tasks that had a session since the last look.
	suspects map[string]bool
	// due is set when a session ends.
	due, looking bool
	// rested is when the next look may start. A look scans the whole checkout, and sessions may end in quick succession.
	rested time.Time
}

func (l *lookout) began(task string) { l.suspects[task] = true }

// lookAround starts a look if one is due, and reports whether one is under way.
func (d *driver) lookAround() bool {
	if time.Now().After(d.lookout.rested) {
		d.look()
	}
	return d.lookout.looking
}

func (d *driver) look() {
	l := &d.lookout
	if l.changes == nil || !l.due || l.looking {
		return
	}
	l.due, l.looking = false, true
	suspects := l.suspects
	l.suspects = map[string]bool{}
	for id := range d.dispatcher.sessions {
		l.began(id)
	}
	d.beside(func() func() {
		began := time.Now()
		changes, err := l.changes(context.WithoutCancel(d.ctx))
		const restPerLook = 20
		rested := time.Now().Add(restPerLook * time.Since(began))
		return func() {
			l.looking, l.rested = false, rested
			if err != nil {
				changes = []string{"your checkout could not be read: " + err.Error()}
			}
			maps.Copy(suspects, l.suspects)
			for _, change := range changes {
				d.record(journal.Event{
					Type: journal.Noticed, Tasks: slices.Sorted(maps.Keys(suspects)), Text: change + "; if that was not you, a session did it",
				})
			}
		}
	})
}
