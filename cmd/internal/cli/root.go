// Package cli is pawl's command line: flags and wiring, and no rules of the domain.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/pawl-run/pawl/cmd/internal/hookcall"
	"github.com/pawl-run/pawl/orchestrator/driver"
	"github.com/pawl-run/pawl/orchestrator/interactive"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/shared/debuglog"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/outbox"
	"github.com/pawl-run/pawl/store/plan"
)

// Main runs a command line, and returns its exit code.
func Main(args []string) int { return MainWithWorkers(args, nil) }

// MainWithWorkers is Main for the program that can serve --remote.
func MainWithWorkers(args []string, connect driver.Connector) int {
	// A hook logs nothing, as its stderr is the agent's to read.
	if call := FromCommand(args); hookcall.Is(call) {
		hookcall.Serve(call, interactive.ActivePlans)
		return driver.ExitDone
	}
	root := newRoot()
	if err := misnamed(root, FromCommand(args)); err != nil {
		fmt.Fprintln(os.Stderr, "pawl:", text.Clean(err.Error()))
		return driver.ExitEnvironment
	}
	root.PersistentPreRunE = func(cmd *cobra.Command, words []string) error {
		if err := refuseInSession(cmd, words); err != nil {
			return err
		}
		return routeRemote(cmd, withDebug(args), connect)
	}
	return Execute(root, args)
}

// Execute runs a command line, with pawl's way of handling signals, errors, exit codes and --debug.
func Execute(root *cobra.Command, args []string) int {
	began := time.Now()
	addDebug(root, args)
	code := execute(root, args)
	debuglog.Log("pawl ended", "took", time.Since(began).Round(time.Millisecond), "exit", code)
	return code
}

func execute(root *cobra.Command, args []string) int {
	ctx, stop := withSignals()
	defer stop()
	root.Version, root.SilenceUsage, root.SilenceErrors = version(), true, true
	root.SetFlagErrorFunc(usageError)
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	var code exitCode
	var problems plan.Problems
	switch {
	case err == nil:
		return driver.ExitDone
	case errors.As(err, &code):
		return int(code)
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case errors.As(err, &problems):
		root.PrintErrln(text.Clean(err.Error()))
		root.PrintErrf("pawl: the plan is invalid (%s), so nothing was done\n",
			text.Count(len(problems.Errors()), "problem"))
		return driver.ExitNo
	}
	root.PrintErrln("pawl:", text.Clean(err.Error()))
	return driver.ExitCode(err)
}

// exitCode ends a command that has already said all there is to say.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit %d", int(c)) }

func exitWith(code int) error {
	if code == 0 {
		return nil
	}
	return exitCode(code)
}

// withSignals ends the context at the first signal. A second Ctrl-C ends the process at once, which loses nothing either.
func withSignals() (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // nohup asks that the run go on.
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		select {
		case received := <-signals:
			signal.Reset(syscall.SIGINT)
			cancel(driver.Interruption(128 + received.(syscall.Signal)))
		case <-ctx.Done():
		}
	}()
	return ctx, func() { cancel(nil) }
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
}

// arguments accepts between least and most arguments.
func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return fmt.Errorf("usage: %s", cmd.UseLine())
		}
		return nil
	}
}

// family is a command that only holds others. Without this, cobra answers a mistyped verb with help and success.
func family(use, short string, members ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Annotations: openToSessions, RunE: func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return cmd.Help()
		}
		return usageError(cmd, fmt.Errorf("unknown command %q", args[0]))
	}}
	cmd.AddCommand(members...)
	return cmd
}

// openToSessions marks the commands that an agent may use: those that only read, or that post to its outbox.
var openToSessions = map[string]string{"sessions": "allowed"}

func inSession() bool { return os.Getenv(outbox.Variable) != "" }

func refuseInSession(cmd *cobra.Command, _ []string) error {
	if !inSession() || cmd.Annotations["sessions"] != "" || cmd.Name() == "help" {
		return nil
	}
	return project.Refuse("`%s` is not for use inside a session: pawl gates and lands your work after you end; "+
		"if you cannot go on, use `pawl task block --reason …`", cmd.CommandPath())
}
