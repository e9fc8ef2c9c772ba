package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

var builtins = strings.Fields(`. : [ alias bg bind break builtin caller cd command compgen complete compopt continue
	declare dirs disown echo enable eval exec exit export false fc fg getopts hash help history jobs kill let local
	logout mapfile popd printf pushd pwd read readarray readonly return set shift shopt source suspend test times
	trap true type typeset ulimit umask unalias unset wait`)

// Program returns the program that a command line starts first, looking past assignments, env and
// exec. It returns "" unless that is certain: for a builtin, a compound command, a name that is
// computed, or a PATH or folder that the line itself changes.
func Program(command string) string {
	file, err := parse(command)
	if err != nil || len(file.Stmts) == 0 {
		return ""
	}
	call := firstCall(file.Stmts[0])
	if call == nil || slices.ContainsFunc(call.Assigns, func(a *syntax.Assign) bool { return a.Name.Value == "PATH" }) {
		return ""
	}
	args := arguments(call)
	for len(args) > 0 {
		switch word := args[0]; {
		case word == "exec", path.Base(word) == "env", strings.Contains(word, "=") && !strings.HasPrefix(word, "PATH=") && word[0] != '-':
			args = args[1:]
		case word == dynamic, strings.HasPrefix(word, "-"), strings.HasPrefix(word, "PATH="), slices.Contains(builtins, word):
			return ""
		default:
			return word
		}
	}
	return ""
}

func firstCall(stmt *syntax.Stmt) *syntax.CallExpr {
	switch cmd := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		return cmd
	case *syntax.BinaryCmd:
		// The left side of || may be missing on purpose.
		if cmd.Op != syntax.OrStmt {
			return firstCall(cmd.X)
		}
	}
	return nil
}
