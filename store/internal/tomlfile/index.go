package tomlfile

import (
	"strconv"
	"strings"
)

// index finds the line of every key and item, which the parser does not give for arrays of tables.
// It is exact on valid TOML and merely ends on anything else. tooDeepAt is the line at which the
// nesting limit is passed, or zero.
func index(source string) (root *Place, tooDeepAt int) {
	s := scanner{rest: source, line: 1}
	root = &Place{Line: 1}
	table, depth := root, 0
	for s.skipBlank(); s.rest != ""; s.skipBlank() {
		switch {
		case s.take("[["):
			table, depth = s.key(root, 0)
			table = table.addItem(s.line)
			s.take("]]")
		case s.take("["):
			table, depth = s.key(root, 0)
			s.take("]")
		default:
			s.pair(table, depth)
		}
	}
	return root, s.tooDeepAt
}

type scanner struct {
	rest      string
	line      int
	tooDeepAt int
}

func (s *scanner) pair(table *Place, depth int) {
	before := len(s.rest)
	place, depth := s.key(table, depth)
	if s.take("=") {
		s.value(place, depth)
	} else if len(s.rest) == before {
		s.advance(1)
	}
}

// key reads a dotted key, and returns its place below table and how deep that is.
func (s *scanner) key(table *Place, depth int) (*Place, int) {
	for more := true; more && s.allows(depth+1); more = s.take(".") {
		s.skipSpaces()
		name := s.quoted()
		if name == "" {
			name = s.until(" \t\n.=[]{},#\"'")
		} else if unquoted, err := strconv.Unquote(name); err == nil && name[0] == '"' {
			name = unquoted
		} else {
			name = strings.Trim(name, name[:1])
		}
		table, depth = table.child(name, s.line), depth+1
		s.skipSpaces()
	}
	return table, depth
}

func (s *scanner) value(place *Place, depth int) {
	if !s.allows(depth) {
		return
	}
	s.skipSpaces()
	switch {
	case s.take("["):
		s.each("]", func() { s.value(place.addItem(s.line), depth+1) })
	case s.take("{"):
		s.each("}", func() { s.pair(place, depth) })
	case s.quoted() == "":
		s.until(",]}#\n")
	}
}

// each calls element for all that stands between here and the closing bracket.
func (s *scanner) each(closing string, element func()) {
	for s.skipBlank(); s.rest != "" && !s.take(closing); s.skipBlank() {
		if !s.take(",") && !s.take("]") && !s.take("}") {
			element()
		}
	}
}

// quoted reads a string of any of the four kinds with its quotes, or nothing if none starts here.
func (s *scanner) quoted() string {
	if s.rest == "" || s.rest[0] != '"' && s.rest[0] != '\'' {
		return ""
	}
	quote := s.rest[:1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(s.rest, triple) {
		quote = triple
	}
	multiline := len(quote) > 1
	end := len(quote)
	for end < len(s.rest) && !strings.HasPrefix(s.rest[end:], quote) && (multiline || s.rest[end] != '\n') {
		if s.rest[end] == '\\' && quote[0] == '"' {
			end++
		}
		end++
	}
	end += len(quote)
	// A multi-line string may end in quotes of its own.
	for multiline && end < len(s.rest) && s.rest[end] == quote[0] {
		end++
	}
	return s.advance(end)
}

func (s *scanner) allows(depth int) bool {
	if depth > maxNesting && s.tooDeepAt == 0 {
		s.tooDeepAt, s.rest = s.line, ""
	}
	return s.tooDeepAt == 0
}

func (s *scanner) skipSpaces() { s.rest = strings.TrimLeft(s.rest, " \t") }

func (s *scanner) skipBlank() {
	for s.skipSpaces(); s.take("\n") || s.comment(); {
		s.skipSpaces()
	}
}

func (s *scanner) comment() bool { return strings.HasPrefix(s.rest, "#") && s.until("\n") != "" }

func (s *scanner) take(prefix string) bool {
	return strings.HasPrefix(s.rest, prefix) && s.advance(len(prefix)) != ""
}

func (s *scanner) until(stops string) string {
	if i := strings.IndexAny(s.rest, stops); i >= 0 {
		return s.advance(i)
	}
	return s.advance(len(s.rest))
}

func (s *scanner) advance(n int) string {
	taken := s.rest[:min(n, len(s.rest))]
	s.rest = s.rest[len(taken):]
	s.line += strings.Count(taken, "\n")
	return taken
}
