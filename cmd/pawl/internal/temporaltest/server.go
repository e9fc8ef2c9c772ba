// Package temporaltest runs a real Temporal server on loopback, for tests and benchmarks.
package temporaltest

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/shared/proc"
)

const version = "1.7.0"

// program finds the temporal command, or installs conda-forge's build of it in the user's cache.
var program = sync.OnceValues(func() (string, error) {
	if path, err := proc.LookPath("temporal"); err == nil {
		return path, nil
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	prefix := filepath.Join(cache, "pawl-ci", "temporal-"+version)
	if err := os.MkdirAll(filepath.Dir(prefix), 0o700); err != nil {
		return "", err
	}
	lock := flock.New(prefix + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	path := filepath.Join(prefix, "bin", "temporal")
	if _, err := proc.LookPath(path); err == nil {
		return path, nil
	}
	install := []string{"micromamba", "create", "--yes", "--quiet", "--prefix", prefix, "--channel", "conda-forge", "temporalio-cli=" + version}
	if _, err := proc.Capture(context.Background(), proc.Command{Argv: install}); err != nil {
		return "", fmt.Errorf("the tests need temporal on PATH, or micromamba to install it: %w", err)
	}
	return path, nil
})

// Namespace is one that the server has beside "default".
const Namespace = "team"

// Server is `temporal server start-dev`, with its data in a file.
type Server struct {
	Address string

	tb   testing.TB
	home string
	stop func()
}

// Start returns a server that runs until the test ends.
func Start(tb testing.TB) *Server {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(tb, err)
	require.NoError(tb, listener.Close())
	s := &Server{Address: listener.Addr().String(), tb: tb, home: tb.TempDir()}
	tb.Cleanup(s.Stop)
	s.Restart()
	return s
}

func (s *Server) command(args ...string) proc.Command {
	path, err := program()
	require.NoError(s.tb, err)
	return proc.Command{Argv: append([]string{path}, args...), Env: []string{"HOME=" + s.home, "TEMPORAL_ADDRESS=" + s.Address}}
}

// Restart starts a server that was stopped, and waits until it serves.
func (s *Server) Restart() {
	_, port, _ := net.SplitHostPort(s.Address)
	command := s.command("server", "start-dev", "--ip", "127.0.0.1", "--port", port, "--headless", "--namespace", Namespace,
		"--db-filename", filepath.Join(s.home, "data"), "--sqlite-pragma", "synchronous=off")
	ctx, cancel := context.WithCancel(context.Background())
	gone := make(chan struct{})
	s.stop = func() {
		cancel()
		<-gone
	}
	go func() {
		defer close(gone)
		_, _ = proc.Supervise(ctx, proc.Job{Command: command}) // One that does not start never serves.
	}()
	probe := s.command("workflow", "list", "--namespace", Namespace, "--command-timeout", "5s")
	require.Eventually(s.tb, func() bool {
		_, err := proc.Capture(ctx, probe)
		return err == nil
	}, 2*time.Minute, 200*time.Millisecond, "the Temporal server never served")
}

// Stop ends the server, which keeps its data.
func (s *Server) Stop() {
	if s.stop != nil {
		s.stop()
	}
}

// Forget removes the data of a stopped server.
func (s *Server) Forget() {
	files, err := filepath.Glob(filepath.Join(s.home, "data*"))
	require.NoError(s.tb, err)
	require.NotEmpty(s.tb, files)
	for _, file := range files {
		require.NoError(s.tb, os.Remove(file))
	}
}

// Ask returns the output of a temporal command.
func (s *Server) Ask(args ...string) string {
	out, err := proc.Capture(s.tb.Context(), s.command(args...))
	require.NoError(s.tb, err)
	return string(out)
}
