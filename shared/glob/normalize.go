package glob

import (
	"errors"
	"fmt"
	"path"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/pawl-run/pawl/shared/lazy"
)

// maxLength is the longest path that Linux takes.
const maxLength = 4096

var (
	outsideRoot    = lazy.Regexp(`^(/|~[\w.-]*(/|$)|[A-Za-z]:(/|$)|\$\{?HOME\b)`)
	braceGroup     = lazy.Regexp(`\{[^{}]*,[^{}]*\}`)
	spacesInBraces = lazy.Regexp(` *([{,}]) *`)
)

// Normalize turns a pattern as people type it into the form that the other functions take.
// The error quotes the pattern, and says what to write instead.
func Normalize(pattern string) (string, error) {
	if len(pattern) > maxLength {
		return "", fmt.Errorf("the path %.40q… is longer than %d bytes", pattern, maxLength)
	}
	typed := strings.ReplaceAll(strings.TrimFunc(canonical(pattern), invisible), `\`, "/")
	typed = braceGroup().ReplaceAllStringFunc(typed, func(group string) string {
		return spacesInBraces().ReplaceAllString(group, "$1")
	})
	if typed == "" {
		return "", errors.New(`a path is empty; name a file, a folder or a glob, or "." for everything`)
	}
	clean := path.Clean(typed)
	switch {
	case clean == ".":
		clean = anyDepth
	case strings.HasSuffix(typed, "/") && path.Base(clean) != anyDepth && strings.ContainsAny(path.Base(clean), "*?"):
		clean += "/" + anyDepth
	}
	if err := check(clean); err != nil {
		return "", fmt.Errorf("%q %w", pattern, err)
	}
	return clean, nil
}

func invisible(r rune) bool { return unicode.IsSpace(r) || r == '\u200b' || r == '\ufeff' }

func check(pattern string) error {
	switch {
	case strings.ContainsFunc(pattern, unicode.IsControl):
		return errors.New(`holds a control character; in double quotes a backslash starts an escape, so write / between folders`)
	case pattern[0] == '!':
		return errors.New("starts with !, but patterns cannot be negated; list what is included")
	case !doublestar.ValidatePattern(pattern):
		return errors.New("is not a valid glob; close every [ and {")
	}
	expansions, ok := expand(pattern)
	if !ok {
		return fmt.Errorf("has more than %d alternatives; use * or fewer braces", maxExpansions)
	}
	for _, reading := range append(expansions, pattern) {
		clean := path.Clean(reading)
		switch {
		case outsideRoot().MatchString(reading), within("..", clean):
			return errors.New("is outside the repository; write paths relative to its root")
		case strings.Contains("/"+strings.ToLower(clean)+"/", "/.git/"):
			return errors.New("is inside .git, which belongs to git; name files of the working tree")
		case clean != reading:
			return fmt.Errorf("stands for %q, which no path can match; write the alternatives as separate patterns", reading)
		}
	}
	return nil
}
