package shell

import (
	"slices"
	"strings"
)

// interpreter describes a program whose first operand is the script that it runs.
type interpreter struct {
	shell bool
	// noScript holds the short options after which operands are data: inline code, a module, a syntax check.
	noScript string
	// valued lists the options that take the next word.
	valued string
}

var (
	posixShell   = interpreter{shell: true, noScript: "n", valued: "-o -O --rcfile"}
	nodeLike     = interpreter{noScript: "cep", valued: "-r --require --import --loader"}
	longNoScript = []string{"--check", "--eval", "--print", "--test", "--version"}

	interpreters = map[string]interpreter{
		"bash": posixShell, "sh": posixShell, "dash": posixShell, "ksh": posixShell, "zsh": posixShell,
		"node": nodeLike, "tsx": nodeLike, "ts-node": nodeLike,
		"python":  {noScript: "cm", valued: "-W -X"},
		"ruby":    {noScript: "ceS", valued: "-I -r"},
		"perl":    {noScript: "ceE", valued: "-I"},
		"php":     {noScript: "lr", valued: "-c -d"},
		"lua":     {noScript: "e", valued: "-l"},
		"Rscript": {noScript: "e"},
	}
)

// wrapper describes a program that runs the rest of its arguments as a command.
type wrapper struct {
	subcommand string
	valued     string
	// operands is how many come before the command.
	operands int
	// looksUp lists the options with which the command is not run.
	looksUp string
}

var wrappers = map[string]wrapper{
	"exec": {valued: "-a"}, "command": {looksUp: "vV"}, "nohup": {}, "time": {}, "setsid": {}, "xvfb-run": {},
	"env":     {valued: "-u --unset"},
	"nice":    {valued: "-n"},
	"stdbuf":  {valued: "-i -o -e"},
	"timeout": {valued: "-k -s --kill-after --signal", operands: 1},
	"xargs":   {valued: "-I -L -n -P"},
	"npx":     {valued: "-p --package"},
	"uv":      {subcommand: "run", valued: "--with --python --group --extra"},
	"poetry":  {subcommand: "run"},
	"pipenv":  {subcommand: "run"},
	"bundle":  {subcommand: "exec"},
}

func (w wrapper) unwrap(args []string) []string {
	if w.subcommand != "" {
		if len(args) == 0 || args[0] != w.subcommand {
			return nil
		}
		args = args[1:]
	}
	operands := w.operands
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case hasShortOption(arg, w.looksUp):
			return nil
		case takesValue(arg, w.valued):
			i++
		case strings.HasPrefix(arg, "-"), strings.Contains(arg, "="):
		case operands > 0:
			operands--
		case arg == dynamic && i+1 < len(args):
			// Most often an assignment such as CI=$CI.
		default:
			return args[i:]
		}
	}
	return nil
}

// takesValue also knows `-eo pipefail`, where the option that takes a value ends a cluster.
func takesValue(arg, valued string) bool {
	options := strings.Fields(valued)
	return slices.Contains(options, arg) || isCluster(arg) && slices.Contains(options, "-"+arg[len(arg)-1:])
}

func hasShortOption(arg, letters string) bool {
	return isCluster(arg) && strings.ContainsAny(arg, letters)
}

// isCluster tells short options such as -euo from one with its value attached, such as -Itest or -Werror.
func isCluster(arg string) bool {
	return len(arg) > 1 && arg[0] == '-' && arg[1] != '-' && (len(arg) == 2 || !strings.ContainsRune("IMWXr", rune(arg[1])))
}

// operand returns the first argument that is no option, or dynamic.
func operand(args []string) string {
	for _, arg := range args {
		if !strings.HasPrefix(arg, "-") {
			return arg
		}
	}
	return dynamic
}

// optionValues returns what is given for an option as `-f x`, `-fx`, `--file x` or `--file=x`.
func optionValues(args []string, short string, long ...string) []string {
	var values []string
	for i, arg := range args {
		name, value, attached := strings.Cut(arg, "=")
		switch {
		case arg == short || slices.Contains(long, arg):
			values = append(values, args[i+1:min(i+2, len(args))]...)
		case attached && slices.Contains(long, name):
			values = append(values, value)
		case strings.HasPrefix(arg, short):
			values = append(values, arg[len(short):])
		}
	}
	return values
}
