package hooks

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/pawl-run/pawl/shared/shell"
)

func refuseDeletion(c *call) string {
	var what string
	if c.Tool == "Bash" {
		what = deleter(c.command(), 0)
	} else if len(c.patched("Delete File")) > 0 {
		what = "Delete File"
	}
	if what == "" {
		return ""
	}
	return "`" + what + "` deletes, and this project never does. Move the files aside instead, for example with " +
		"`mkdir -p \"$(git rev-parse --git-common-dir)/trash\"` and `mv` to there."
}

// maxNesting bounds how far a script inside a script is followed.
const maxNesting = 8

// deleter names the first command in a script that deletes files. A script that cannot be read has none.
func deleter(script string, nesting int) (found string) {
	// Check also bounds the parser's recursion.
	if nesting > maxNesting || shell.Check(strings.Map(plainSpace, script)) != nil {
		return ""
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return ""
	}
	for node := range syntax.Preorder(file) {
		if stmt, ok := node.(*syntax.Stmt); ok && found == "" {
			if call, ok := stmt.Cmd.(*syntax.CallExpr); ok {
				args := make([]string, len(call.Args))
				for i, word := range call.Args {
					args[i] = unquoted(word.Parts)
				}
				found = deletingCall(args, hereText(stmt), nesting)
			}
		}
	}
	return found
}

// plainSpace keeps Check from minding the odd spaces that bash takes for letters.
func plainSpace(r rune) rune {
	if r >= 0x80 {
		return '_'
	}
	return r
}

// unquoted puts "$_" for what is known only when the command runs.
func unquoted(parts []syntax.WordPart) string {
	var word strings.Builder
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			word.WriteString(part.Value)
		case *syntax.SglQuoted:
			word.WriteString(part.Value)
		case *syntax.DblQuoted:
			word.WriteString(unquoted(part.Parts))
		default:
			word.WriteString("$_")
		}
	}
	return word.String()
}

func hereText(stmt *syntax.Stmt) string {
	for _, redirect := range stmt.Redirs {
		if redirect.Hdoc != nil {
			return unquoted(redirect.Hdoc.Parts)
		}
		if redirect.Op == syntax.WordHdoc {
			return unquoted(redirect.Word.Parts)
		}
	}
	return ""
}

// wrappers run the rest of their arguments. Each has its options that take a value.
var wrappers = map[string]string{
	"sudo": "-u -g -h -p -C -D", "doas": "-u", "env": "-u -C", "xargs": "-I -L -n -P -d -a -s -E", "timeout": "-k -s", "nice": "-n",
	"stdbuf": "-i -o -e", "exec": "-a", "command": "", "builtin": "", "nohup": "", "setsid": "", "time": "", "busybox": "", "npx": "-p",
}

func deletingCall(args []string, stdin string, nesting int) string {
	if len(args) == 0 || nesting > maxNesting {
		return ""
	}
	name, args := path.Base(strings.ReplaceAll(args[0], `\`, "")), args[1:]
	looksUp := name == "command" && len(args) > 0 && strings.EqualFold(args[0], "-v")
	if valued, ok := wrappers[name]; ok && !looksUp {
		return deletingCall(pastOptions(args, valued), stdin, nesting+1)
	}
	switch name {
	case "rm", "rmdir", "unlink", "shred", "rimraf":
		return name
	case "eval":
		return deleter(strings.Join(args, " "), nesting+1)
	case "bash", "sh", "dash", "zsh", "ksh":
		if i := slices.IndexFunc(args, func(arg string) bool { return hasOption([]string{arg}, "c") }); i >= 0 && i+1 < len(args) {
			stdin = args[i+1]
		}
		return deleter(stdin, nesting+1)
	case "find":
		var found string
		runs := func(arg string) bool { return strings.HasPrefix(arg, "-exec") || strings.HasPrefix(arg, "-ok") }
		for i, arg := range args {
			if arg == "-delete" {
				return "find -delete"
			} else if runs(arg) {
				action := args[i+1:]
				if end := slices.IndexFunc(action, runs); end >= 0 {
					action = action[:end]
				}
				found = cmp.Or(found, deletingCall(action, "", nesting+1))
			}
		}
		return found
	case "git":
		args = pastOptions(args, "-C -c --git-dir --work-tree")
		harmless := slices.Contains(args, "--cached") || slices.Contains(args, "--dry-run") || hasOption(args, "n")
		if len(args) > 0 && (args[0] == "rm" || args[0] == "clean") && !harmless {
			return "git " + args[0]
		}
	}
	return ""
}

// pastOptions also passes assignments and durations.
func pastOptions(args []string, valued string) []string {
	for len(args) > 0 && (strings.IndexAny(args[0], "-0123456789") == 0 || strings.Contains(args[0], "=")) {
		if slices.Contains(strings.Fields(valued), args[0]) && len(args) > 1 {
			args = args[1:]
		}
		args = args[1:]
	}
	return args
}

// hasOption looks for a short option, alone or in a cluster.
func hasOption(args []string, letter string) bool {
	return slices.ContainsFunc(args, func(arg string) bool {
		return strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.Contains(arg, letter)
	})
}
