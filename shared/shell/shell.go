// Package shell reads and writes bash command lines. It never runs one.
package shell

import (
	"fmt"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"

	"github.com/pawl-run/pawl/shared/lazy"
)

var plainWord = lazy.Regexp(`^[\pL\pN_@%+=:,./-]+$`)

// Quote joins arguments into a command line that bash splits into the same arguments.
// It quotes only where it must, and spells out control characters.
func Quote(args ...string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		// Only in first place can a plain word be taken for an assignment, a job or a keyword.
		ambiguous := i == 0 && (strings.ContainsAny(arg, "=%") || syntax.IsKeyword(arg))
		if plainWord().MatchString(arg) && !ambiguous {
			words[i] = arg
		} else {
			words[i] = quote(arg)
		}
	}
	return strings.Join(words, " ")
}

func quote(arg string) string {
	if strings.ContainsFunc(arg, func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }) {
		// No argument can hold a NUL, and nothing else makes Quote fail for bash.
		if quoted, err := syntax.Quote(strings.ReplaceAll(arg, "\x00", ""), syntax.LangBash); err == nil {
			return quoted
		}
	}
	return "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
}

// falseSpaces come with text that is pasted from a web page. Bash takes them for part of a word.
const falseSpaces = "\u00a0\u200b\u202f\u3000\ufeff"

// Check returns the first syntax error in a bash command, or nil. An unquoted space that bash does not see counts as one.
func Check(command string) error {
	file, err := parse(command)
	if err != nil {
		return err
	}
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok {
			for _, word := range call.Args {
				for _, part := range word.Parts {
					if bare, ok := part.(*syntax.Lit); ok && strings.ContainsAny(bare.Value, falseSpaces) {
						return fmt.Errorf("%q has an invisible or non-breaking space; type its spaces again, or quote it", bare.Value)
					}
				}
			}
		}
	}
	return nil
}

const (
	// maxLength is the most that Linux passes as one argument, here to `bash -c`.
	maxLength = 128<<10 - 1
	// maxParentheses bounds the parser's recursion, which is deepest for them.
	maxParentheses = 5000
)

func parse(command string) (*syntax.File, error) {
	if len(command) > maxLength {
		return nil, fmt.Errorf("the command is longer than %d bytes; put it in a script", maxLength)
	}
	if strings.Count(command, "(") > maxParentheses {
		return nil, fmt.Errorf("the command has more than %d parentheses; put it in a script", maxParentheses)
	}
	return syntax.NewParser(syntax.Variant(syntax.LangBash)).Parse(strings.NewReader(command), "")
}

// dynamic stands for a word whose value is known only when the command runs.
const dynamic = "\x00"

var (
	escaped         = lazy.Regexp(`\\(.)`)
	escapedInQuotes = lazy.Regexp("\\\\([$`\"\\\\])")
)

// arguments returns the words of a call with their quotes removed.
func arguments(call *syntax.CallExpr) []string {
	args := make([]string, len(call.Args))
	for i, word := range call.Args {
		args[i] = literal(word.Parts, false)
	}
	return args
}

func literal(parts []syntax.WordPart, inQuotes bool) string {
	var value strings.Builder
	for i, part := range parts {
		piece := dynamic
		switch part := part.(type) {
		case *syntax.Lit:
			if inQuotes {
				piece = escapedInQuotes().ReplaceAllString(part.Value, "$1")
			} else if !strings.ContainsAny(part.Value, "*?{") && (i > 0 || !strings.HasPrefix(part.Value, "~")) {
				piece = escaped().ReplaceAllString(part.Value, "$1")
			}
		case *syntax.SglQuoted:
			if !part.Dollar {
				piece = part.Value
			}
		case *syntax.DblQuoted:
			piece = literal(part.Parts, true)
		}
		if piece == dynamic {
			return dynamic
		}
		value.WriteString(piece)
	}
	return value.String()
}
