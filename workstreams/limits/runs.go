package limits

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/gofrs/flock"
)

func runLock(stateDir string, n int) string { return filepath.Join(stateDir, "runs", strconv.Itoa(n)) }

// TakeRunSlot takes one of the user's places for an active run, until release is called or the process dies.
// Release is nil if all are taken.
func TakeRunSlot(stateDir string, maxRuns int) (release func(), err error) {
	if err := os.MkdirAll(filepath.Dir(runLock(stateDir, 1)), 0o700); err != nil {
		return nil, fmt.Errorf("cannot make pawl's state folder: %w; set XDG_STATE_HOME to a place that you can write", err)
	}
	for n := 1; n <= maxRuns; n++ {
		lock := flock.New(runLock(stateDir, n))
		if taken, err := lock.TryLock(); err != nil {
			return nil, err
		} else if taken {
			return func() { _ = lock.Unlock() }, nil
		}
	}
	return nil, nil
}

// ActiveRuns counts the places that are taken.
func ActiveRuns(stateDir string, maxRuns int) (active int) {
	for n := 1; n <= maxRuns; n++ {
		lock := flock.New(runLock(stateDir, n), flock.SetFlag(os.O_RDONLY))
		if free, err := lock.TryRLock(); err == nil && !free {
			active++
		}
		_ = lock.Unlock()
	}
	return active
}
