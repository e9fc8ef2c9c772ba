// Package glob matches repository paths against the patterns that people write in plans.
//
// Patterns are relative to the repository's root. `*`, `?` and `[a-z]` stay inside one path
// segment, `**` crosses any number of them, dot folders included, and `{a,b}` alternates. A
// pattern whose last segment is a plain name also covers everything below that name. Every segment
// matches its own text too, so `app/[id]/*.tsx` needs no escaping. Case matters; the Unicode
// normal form does not.
package glob

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"
)

const (
	anyDepth = "**"
	special  = `*?[]{}\`
)

// Match reports whether a normalised pattern covers a clean, slash-separated path.
func Match(pattern, path string) bool {
	return match(canonical(pattern), canonical(path))
}

// MatchAny reports whether any of the patterns covers the path.
func MatchAny(patterns []string, path string) bool {
	path = canonical(path)
	return slices.ContainsFunc(patterns, func(pattern string) bool { return match(canonical(pattern), path) })
}

// IsLiteral reports whether the pattern names one file or folder, with no special characters.
func IsLiteral(pattern string) bool { return !strings.ContainsAny(pattern, special) }

func match(pattern, path string) bool {
	prefix := literalPrefix(pattern)
	if prefix == pattern {
		return within(pattern, path)
	}
	if !sameStart(prefix, path) {
		return false
	}
	names := strings.Split(path, "/")
	return slices.ContainsFunc(readings(pattern), func(segments []string) bool { return matchSegments(segments, names) })
}

// matchSegments backtracks only to the latest `**`, which keeps it quadratic at worst.
func matchSegments(segments, names []string) bool {
	s, n, resumeSegment, resumeName := 0, 0, -1, 0
	for n < len(names) {
		switch {
		case s < len(segments) && segments[s] == anyDepth:
			s++
			resumeSegment, resumeName = s, n
		case s < len(segments) && matchName(segments[s], names[n]):
			s, n = s+1, n+1
		case resumeSegment >= 0:
			resumeName++
			s, n = resumeSegment, resumeName
		default:
			return false
		}
	}
	return !slices.ContainsFunc(segments[s:], func(segment string) bool { return segment != anyDepth })
}

// matchName takes braces as plain text, since readings has expanded those that alternate.
func matchName(segment, name string) bool {
	return segment == name || !strings.Contains(segment, "{") && doublestar.MatchUnvalidated(segment, name)
}

// readings returns the pattern as lists of segments: as written, and once for each expansion of
// its braces. Match and Overlap both work from these, which is what keeps them in agreement.
func readings(pattern string) [][]string {
	var lists [][]string
	expansions, _ := expand(pattern)
	for _, reading := range append(expansions, pattern) {
		segments := strings.Split(reading, "/")
		if !strings.ContainsAny(segments[len(segments)-1], "*?") {
			segments = append(segments, anyDepth)
		}
		lists = append(lists, segments)
	}
	return lists
}

func within(folder, path string) bool {
	rest, ok := strings.CutPrefix(path, folder)
	return ok && (rest == "" || rest[0] == '/')
}

func literalPrefix(pattern string) string {
	if i := strings.IndexAny(pattern, special); i >= 0 {
		return pattern[:i]
	}
	return pattern
}

func sameStart(a, b string) bool { return strings.HasPrefix(a, b) || strings.HasPrefix(b, a) }

func canonical(s string) string {
	for i := range len(s) {
		if s[i] >= 0x80 {
			return norm.NFC.String(string([]rune(s)))
		}
	}
	return s
}
