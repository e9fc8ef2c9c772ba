//go:build integration && linux

// Package agents tests pawl with the real agent programs, against a scripted model server.
//
// The tests are part of `make test-integration`, and need Linux with user namespaces. They install the pinned versions
// under ~/.cache/pawl-ci/agents. Each program runs with a cleared environment, a throwaway home, a dummy key and only
// loopback.
package agents

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	// A change to the program that these tests build must spoil go test's cached result.
	_ "github.com/pawl-run/pawl/cmd/internal/cli"
	"github.com/pawl-run/pawl/shared/proc"
)

// stageVariable tells this binary which of its parts to play.
const stageVariable = "PAWL_TEST_STAGE"

// TestMain installs what is needed, and then starts itself again where there is only loopback
// and nothing of the caller's environment; and once more, to be a user other than root.
func TestMain(m *testing.M) {
	flag.Parse()
	var code int
	var err error
	switch os.Getenv(stageVariable) {
	case "":
		code, err = installAndIsolate()
	case "isolated":
		if err = raiseLoopback(); err == nil {
			code, err = again(append(os.Environ(), stageVariable+"=test"), "--map-user=1000", "--map-group=1000")
		}
	case "mcp":
		err = serveMCP(os.Stdin, os.Stdout)
	case "test":
		code = m.Run()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func installAndIsolate() (int, error) {
	own, err := os.MkdirTemp("", "pawl-agents-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(own)
	path, err := install(own)
	if err != nil {
		return 0, err
	}
	if _, err := output("", "go", "build", "-o", own, "github.com/pawl-run/pawl/cmd/pawl"); err != nil {
		return 0, err
	}
	for _, tool := range []string{"git", "unshare", "bwrap"} {
		if err := link(own, tool); err != nil {
			return 0, err
		}
	}
	path = append(path, own, "/usr/bin", "/bin")
	return again([]string{stageVariable + "=isolated", "PATH=" + strings.Join(path, ":"), "HOME=" + own}, "--map-root-user", "--net")
}

// link makes a tool available without the rest of its folder, which may hold the user's own agents.
func link(bin, tool string) error {
	path, err := proc.LookPath(tool)
	if err != nil {
		return fmt.Errorf("the tests need %s: %w", tool, err)
	}
	return os.Symlink(path, filepath.Join(bin, tool))
}

// again runs this binary in new namespaces.
func again(env []string, namespaces ...string) (int, error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	exit, err := proc.Supervise(context.Background(), proc.Job{
		Command: proc.Command{Argv: slices.Concat([]string{"unshare"}, namespaces, []string{self}, os.Args[1:]), Env: env},
		Stdout:  os.Stdout, Stderr: os.Stderr,
	})
	return exit.Code, err
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	request, err := unix.NewIfreq("lo")
	if err == nil {
		request.SetUint16(unix.IFF_UP)
		err = unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
	}
	return errors.Join(err, unix.Close(socket))
}
