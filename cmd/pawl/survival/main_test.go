// Package survival tests the built program under kills, signals and other faults. The product has no hooks for it.
//
// After the faults, a test compares git, the journal and a ledger that the scripted agents keep, and the user's files byte
// for byte. `make soak TESTFLAGS=-seed=2` picks other random instants. The scripts cmd/pawl/testdata/script/fault_* cover
// the faults that need no kill.
//
// One known effect is left: a git that is at work while the repository is moved may make a stray .git folder in the former
// place. pawl writes nothing there.
package survival

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/pawl-run/pawl/shared/proc"
)

// toolbox is the whole PATH of a run: pawl and a few tools, and so no real agent.
var toolbox string

func TestMain(m *testing.M) {
	var err error
	if toolbox, err = os.MkdirTemp("", "pawl-survival-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(toolbox)
	m.Run()
}

const module = "../../.."

var fillToolbox = sync.OnceValue(func() error {
	for _, tool := range strings.Fields("bash sh git cat chmod cksum cp cut grep head ln ls mkdir mkfifo mv rm sleep sort tr yes") {
		path, err := proc.LookPath(tool)
		if err != nil {
			return err
		}
		if err := os.Symlink(path, filepath.Join(toolbox, tool)); err != nil {
			return err
		}
	}
	// Go keeps a test's result until a folder that it read changes, and knows nothing of the build below.
	err := filepath.WalkDir(module, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == ".git" && entry.IsDir() {
			return fs.SkipDir
		}
		return err
	})
	if err != nil {
		return err
	}
	_, err = proc.Capture(context.Background(), proc.Command{
		Argv: []string{"go", "build", "-buildvcs=false", "-o", filepath.Join(toolbox, "pawl"), "./cmd/pawl"},
		Dir:  module, Env: append(os.Environ(), "CGO_ENABLED=0"),
	})
	if err != nil {
		return fmt.Errorf("build pawl: %w", err)
	}
	return nil
})
