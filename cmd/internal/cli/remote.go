package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/pawl-run/pawl/orchestrator/driver"
	"github.com/pawl-run/pawl/shared/paths"
	"github.com/pawl-run/pawl/shared/proc"
	"github.com/pawl-run/pawl/store/journal"
)

// remoteProgram alone links Temporal, which would slow every other command's start.
const remoteProgram = "pawl-remote"

func remoteFlags(cmd *cobra.Command, meeting *journal.Meeting) {
	cmd.Flags().StringVar(&meeting.Address, "remote", "", "run sessions and gates on workers, through the Temporal server at `HOST:PORT`")
	MeetingFlags(cmd, meeting)
}

// MeetingFlags are those, beside the server's address, on which a run and its workers must agree.
func MeetingFlags(cmd *cobra.Command, meeting *journal.Meeting) {
	flags := cmd.Flags()
	flags.StringVar(&meeting.Git, "git", "", "the git remote's `URL`, through which commits and logs travel to and from workers")
	flags.StringVar(&meeting.AgentQueue, "agent-queue", "", "the `NAME` of the task queue for sessions (default: one for each git remote)")
	flags.StringVar(&meeting.GateQueue, "gate-queue", "", "the `NAME` of the task queue for gates (default: one for each git remote)")
}

type connectorKey struct{}

func connectorOf(cmd *cobra.Command) driver.Connector {
	connect, _ := cmd.Context().Value(connectorKey{}).(driver.Connector)
	return connect
}

// routeRemote lets a command with --remote go on only in the program that can serve it, which takes over this process.
func routeRemote(cmd *cobra.Command, args []string, connect driver.Connector) error {
	flags := cmd.Flags()
	if flags.Lookup("agent-queue") == nil || !flags.Changed("remote") && !flags.Changed("git") && !flags.Changed("agent-queue") && !flags.Changed("gate-queue") {
		return nil
	}
	if flags.Lookup("remote").Value.String() == "" || flags.Lookup("git").Value.String() == "" {
		return usageError(cmd, errors.New("a run on workers needs both --remote HOST:PORT and --git URL"))
	}
	if connect != nil {
		cmd.SetContext(context.WithValue(cmd.Context(), connectorKey{}, connect))
		return nil
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	self = paths.Real(self)
	for _, name := range []string{filepath.Join(filepath.Dir(self), remoteProgram), remoteProgram} {
		if path, err := proc.LookPath(name); err == nil && paths.Real(path) != self {
			return fmt.Errorf("start %s: %w", path, proc.Become(path, args))
		}
	}
	return fmt.Errorf("--remote needs %s, which is neither beside pawl nor on PATH; `make install` installs both", remoteProgram)
}
