package paths

import (
	"errors"
	"os"
	"path/filepath"
)

// State is where pawl keeps worktrees and locks for this user, with links resolved. It need not exist.
func State() (string, error) {
	base := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(base) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", errors.New("neither XDG_STATE_HOME nor HOME is set, so there is no place for worktrees; set one")
		}
		base = filepath.Join(home, ".local", "state")
	}
	return Real(filepath.Join(base, "pawl")), nil
}
