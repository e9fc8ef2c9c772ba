package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/pawl-run/pawl/shared/paths"
)

const systemTemp = "/tmp"

// longestTemp leaves most of the 104 bytes of a unix socket's path to the programs that make one.
const longestTemp = 24

// MakeTemp creates a private temporary folder with a short path, free of links.
func (p *Policy) MakeTemp() (dir string, err error) {
	parents := []string{paths.Real(os.TempDir()), paths.Real(systemTemp)}
	guarded := slices.ContainsFunc(p.Guarded, func(place Place) bool { return within(parents[0], paths.Real(place.Path)) })
	if guarded || len(parents[0]) > longestTemp || !filepath.IsAbs(parents[0]) {
		slices.Reverse(parents)
	}
	for _, parent := range parents {
		if dir, err = os.MkdirTemp(parent, "pawl-"); err == nil {
			return filepath.Abs(dir)
		}
	}
	return "", fmt.Errorf("cannot make a temporary folder for the sandbox: %w; set TMPDIR to a place that you can write", err)
}

// TempVariables send temporary files to dir. TMPPREFIX is zsh's.
func TempVariables(dir string) []string {
	return []string{"TMPDIR=" + dir, "TMP=" + dir, "TEMP=" + dir, "GOTMPDIR=" + dir, "TMPPREFIX=" + dir + "/zsh"}
}
