package cli

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/pawl-run/pawl/cmd/internal/debugview"
	"github.com/pawl-run/pawl/shared/debuglog"
)

const debugVariable = "PAWL_DEBUG"

// addDebug gives every command --debug, which outranks the variable. The log starts before root's own preparations.
func addDebug(root *cobra.Command, args []string) {
	byVariable := isOn(os.Getenv(debugVariable))
	// The log is this process's alone. In a session or a gate that runs pawl, it would change what they print.
	_ = os.Unsetenv(debugVariable)
	flags := root.PersistentFlags()
	byFlag := flags.Bool("debug", false, "log each git call, process and decision on stderr (or set PAWL_DEBUG=1)")
	prepare := root.PersistentPreRunE
	root.PersistentPreRunE = func(cmd *cobra.Command, words []string) error {
		if *byFlag || byVariable && !flags.Changed("debug") {
			startDebug(cmd, args)
		}
		if prepare == nil {
			return nil
		}
		return prepare(cmd, words)
	}
}

func isOn(value string) bool {
	return !slices.Contains([]string{"", "0", "false", "no", "off"}, strings.ToLower(strings.TrimSpace(value)))
}

func startDebug(cmd *cobra.Command, args []string) {
	log := debugview.New(os.Stderr, os.Environ())
	cmd.Root().SetErr(log) // Whoever passes the log on passes on the lines between its records too.
	debuglog.Start(log)
	debuglog.Hide(os.Getenv("PAWL_WEBHOOK"))
	dir, _ := os.Getwd()
	command := append([]string{cmd.Root().Name()}, args...)
	debuglog.Log("pawl started", "version", version(), "pid", os.Getpid(), "command", command, "dir", dir)
}

// withDebug returns the arguments for a program that takes over this process, and does not inherit the variable.
func withDebug(args []string) []string {
	if !debuglog.On() {
		return args
	}
	return append([]string{"--debug"}, FromCommand(args)...)
}

// FromCommand returns a command line from the command's name on, which only --debug may stand before.
func FromCommand(args []string) []string {
	for len(args) > 0 && isDebugFlag(args[0]) {
		args = args[1:]
	}
	return args
}

func isDebugFlag(word string) bool { return word == "--debug" || strings.HasPrefix(word, "--debug=") }
