// Command pawl-remote is pawl with a way to other machines: it runs a worker, and takes over any command that has --remote.
package main

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/pawl-run/pawl/cmd/internal/cli"
	"github.com/pawl-run/pawl/orchestrator/remote"
)

func main() {
	args := os.Args[1:]
	// A worker's sessions call this program as pawl.
	calledAsPawl := filepath.Base(os.Args[0]) == "pawl"
	own, words := []string{"worker", "help", "--help", "-h", "--version"}, cli.FromCommand(args)
	if !calledAsPawl && (len(words) == 0 || slices.Contains(own, words[0])) {
		os.Exit(cli.Execute(newRoot(), args))
	}
	os.Exit(cli.MainWithWorkers(args, remote.Connect))
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use: "pawl-remote",
		Long: `pawl-remote runs sessions and gates on other machines. Start a worker on each, and then the run:

  pawl-remote worker --address HOST:PORT --git URL
  pawl run PLAN --remote HOST:PORT --git URL

HOST:PORT is a Temporal server, and URL a git remote that all of them may fetch from and push to.`,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	root.AddCommand(workerCommand())
	return root
}
