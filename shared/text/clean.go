// Package text makes other people's text safe to show, and words pawl's own messages.
package text

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pawl-run/pawl/shared/lazy"
)

// escapes matches control sequences, control strings and short escapes. A control string must end
// on its own line, or one stray introducer would hide all the output after it.
var escapes = lazy.Regexp(
	`(?:\x1b\[|\x{9b})[0-?]*[ -/]*[@-~]` +
		`|(?:\x1b[\]PX^_]|[\x{90}\x{98}\x{9d}-\x{9f}])[^\x07\x1b\x{9c}\n]*(?:\x07|\x1b\\|\x{9c})` +
		`|\x1b[ -/]*[0-~]`)

// Clean removes terminal escape sequences, bidirectional overrides and all control characters
// but newline and tab. Bytes that are not UTF-8 become U+FFFD.
func Clean(s string) string {
	s = strings.ToValidUTF8(s, string(utf8.RuneError))
	if !strings.ContainsFunc(s, unsafeToShow) {
		return s
	}
	return strings.Map(func(r rune) rune {
		if unsafeToShow(r) {
			return -1
		}
		return r
	}, escapes().ReplaceAllLiteralString(s, ""))
}

func unsafeToShow(r rune) bool {
	if r == '\n' || r == '\t' {
		return false
	}
	return unicode.IsControl(r) || r >= utf8.RuneSelf && unicode.Is(unicode.Bidi_Control, r)
}

// Line cleans s and puts it on one line, with single spaces between its words.
func Line(s string) string {
	return strings.Join(strings.Fields(Clean(strings.ReplaceAll(s, "\r", "\n"))), " ")
}
