package glob

import "strings"

// maxExpansions bounds the work that one pattern's braces can cause.
const maxExpansions = 256

// expand returns the patterns that the braces stand for: none if there are no braces, and none
// with ok false if there would be too many.
func expand(pattern string) (expansions []string, ok bool) {
	if !strings.Contains(pattern, "{") {
		return nil, true
	}
	if strings.Count(pattern, "{") > maxExpansions {
		return nil, false
	}
	for pending := []string{pattern}; len(pending) > 0; {
		next := pending[len(pending)-1]
		pending = pending[:len(pending)-1]
		before, choices, after := firstGroup(next)
		if choices == nil {
			expansions = append(expansions, next)
		}
		if len(expansions)+len(pending)+len(choices) > maxExpansions {
			return nil, false
		}
		for _, choice := range choices {
			pending = append(pending, before+choice+after)
		}
	}
	return expansions, true
}

// firstGroup splits a pattern around its first outermost pair of braces, if it has one.
func firstGroup(pattern string) (before string, choices []string, after string) {
	depth, start := 0, 0
	for i := range len(pattern) {
		switch c := pattern[i]; {
		case c == '{':
			if depth++; depth == 1 {
				before, start = pattern[:i], i+1
			}
		case c == ',' && depth == 1:
			choices, start = append(choices, pattern[start:i]), i+1
		case c == '}' && depth == 1:
			return before, append(choices, pattern[start:i]), pattern[i+1:]
		case c == '}' && depth > 1:
			depth--
		}
	}
	return "", nil, ""
}
