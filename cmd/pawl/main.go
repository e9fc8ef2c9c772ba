// Command pawl runs a plan of coding tasks unattended, and lands only work that it has proved.
package main

import (
	"os"

	"github.com/pawl-run/pawl/cmd/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
