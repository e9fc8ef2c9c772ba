package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// CannotFail reports whether a command plainly exits 0 under `bash -eo pipefail`, whatever the
// files hold. False is no promise that it can fail.
func CannotFail(command string) bool {
	file, err := parse(command)
	return err == nil && allSucceed(file.Stmts)
}

func allSucceed(stmts []*syntax.Stmt) bool {
	errexit := true
	for i, stmt := range stmts {
		args := callArguments(stmt)
		if slices.Equal(args, []string{"exit", "0"}) {
			return true
		}
		stopsOnFailure := errexit || i == len(stmts)-1 || mayExit(stmt)
		if stopsOnFailure && !succeeds(stmt) {
			return false
		}
		if len(args) > 1 && args[0] == "set" {
			errexit = !slices.Equal(args, []string{"set", "+e"})
		}
	}
	return true
}

func succeeds(stmt *syntax.Stmt) bool {
	if stmt.Background {
		return true
	}
	if stmt.Negated || stdinFile(stmt) != dynamic {
		return false
	}
	switch cmd := stmt.Cmd.(type) {
	case *syntax.CallExpr:
		args := arguments(cmd)
		return len(args) > 0 && slices.Contains(alwaysSucceed, args[0]) || slices.Equal(args, []string{"exit", "0"})
	case *syntax.BinaryCmd:
		if cmd.Op == syntax.OrStmt {
			return succeeds(cmd.X) || succeeds(cmd.Y) && !mayExit(cmd.X)
		}
		return succeeds(cmd.X) && succeeds(cmd.Y)
	case *syntax.Block:
		return allSucceed(cmd.Stmts)
	case *syntax.Subshell:
		return allSucceed(cmd.Stmts)
	}
	return false
}

var alwaysSucceed = []string{"true", "/bin/true", "/usr/bin/true", ":", "echo", "printf", "set"}

func callArguments(stmt *syntax.Stmt) []string {
	if call, ok := stmt.Cmd.(*syntax.CallExpr); ok {
		return arguments(call)
	}
	return nil
}

// mayExit reports whether the statement can end the shell itself, which no `|| true` catches.
func mayExit(stmt *syntax.Stmt) bool {
	found := false
	syntax.Walk(stmt, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok {
			args := arguments(call)
			found = found || len(args) > 0 && (args[0] == "exit" || args[0] == "exec") && !slices.Equal(args, []string{"exit", "0"})
		}
		_, subshell := node.(*syntax.Subshell)
		return !subshell
	})
	return found
}
