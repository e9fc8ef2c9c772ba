package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxNesting bounds how far `bash -c` inside `bash -c` is followed.
const maxNesting = 8

// Scripts returns the files that a command executes, as opposed to those it reads as data: clean
// paths relative to where it starts, in order of appearance. They need not exist. Paths that are
// computed, absolute or above the starting folder are left out.
func Scripts(command string) []string {
	finder := scriptFinder{dir: "."}
	finder.command(command)
	return finder.found
}

type scriptFinder struct {
	// dir is where the command has got to with cd, or dynamic once that is unknown.
	dir     string
	nesting int
	found   []string
}

func (f *scriptFinder) command(command string) {
	file, err := parse(command)
	if err != nil || f.nesting == maxNesting {
		return
	}
	f.nesting++
	f.subshell(file.Stmts)
	f.nesting--
}

func (f *scriptFinder) subshell(stmts []*syntax.Stmt) {
	dir := f.dir
	for _, stmt := range stmts {
		syntax.Walk(stmt, f.visit)
	}
	f.dir = dir
}

func (f *scriptFinder) visit(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.Subshell:
		f.subshell(node.Stmts)
		return false
	case *syntax.CmdSubst:
		f.subshell(node.Stmts)
		return false
	case *syntax.Stmt:
		if call, ok := node.Cmd.(*syntax.CallExpr); ok {
			f.call(arguments(call), stdinFile(node))
		}
	}
	return true
}

func stdinFile(stmt *syntax.Stmt) string {
	for _, redirect := range stmt.Redirs {
		if redirect.Op == syntax.RdrIn && redirect.N == nil {
			return literal(redirect.Word.Parts, false)
		}
	}
	return dynamic
}

func (f *scriptFinder) call(args []string, stdin string) {
	if len(args) == 0 {
		return
	}
	if strings.Contains(args[0], "/") {
		f.add(f.dir, args[0])
	}
	name, args := path.Base(args[0]), args[1:]
	if wrapper, ok := wrappers[name]; ok {
		f.call(wrapper.unwrap(args), stdin)
		return
	}
	if interpreter, ok := interpreters[strings.TrimRight(name, "0123456789.")]; ok {
		f.interpret(interpreter, args, stdin)
		return
	}
	switch name {
	case "cd", "pushd":
		f.dir = resolve(f.dir, operand(args))
	case "popd":
		f.dir = "."
	case "source", ".":
		f.add(f.dir, operand(args))
	case "make", "gmake":
		f.makefiles(args)
	}
}

func (f *scriptFinder) interpret(in interpreter, args []string, stdin string) {
	for i := 0; i < len(args); i++ {
		arg := args[i]
		switch {
		case arg == "-", in.shell && arg == "-s":
			f.add(f.dir, stdin)
			return
		case !strings.HasPrefix(arg, "-"):
			f.add(f.dir, arg)
			return
		case in.shell && hasShortOption(arg, "c"):
			f.command(operand(args[i+1:]))
			return
		case hasShortOption(arg, in.noScript), slices.Contains(longNoScript, arg):
			return
		case takesValue(arg, in.valued):
			i++
		}
	}
	f.add(f.dir, stdin)
}

func (f *scriptFinder) makefiles(args []string) {
	dir := f.dir
	for _, folder := range optionValues(args, "-C", "--directory") {
		dir = resolve(dir, folder)
	}
	files := optionValues(args, "-f", "--file", "--makefile")
	if len(files) == 0 {
		files = []string{"Makefile", "GNUmakefile", "makefile"}
	}
	for _, file := range files {
		f.add(dir, file)
	}
}

func (f *scriptFinder) add(dir, file string) {
	file = resolve(dir, file)
	outside := file == ".." || strings.HasPrefix(file, "../")
	if file != dynamic && file != "." && !outside && !slices.Contains(f.found, file) {
		f.found = append(f.found, file)
	}
}

func resolve(dir, file string) string {
	if dir == dynamic || file == dynamic || file == "-" || path.IsAbs(file) {
		return dynamic
	}
	return path.Join(dir, file)
}
