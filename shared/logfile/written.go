package logfile

import (
	"strings"

	"github.com/pawl-run/pawl/shared/lazy"
)

// These match only what comes before a value, so that one inside another is found too, as in --env=API_KEY=….
var (
	assignment = lazy.Regexp(`\b([A-Za-z_][\w-]*)(?:=|"?: ?)`)
	option     = lazy.Regexp(`--([A-Za-z][\w-]*) +`)
	bearer     = lazy.Regexp(`(?i)\b(bearer|basic) +`)
)

// written is a value that a text spells out, under the name that a variable for it would have.
type written struct {
	name, value string
	// at is where the value starts in the text.
	at int
	// mayBeProse is true after a colon or a word such as "basic", which sentences have too.
	mayBeProse bool
}

// WrittenOut lists the named values in a command as if they were variables, for Mask to tell which are secrets.
func WrittenOut(command string) (variables []string) {
	for _, found := range writtenIn(command) {
		variables = append(variables, found.name+"="+found.value)
	}
	return variables
}

func writtenIn(s string) (all []written) {
	add := func(name string, after int, mayBeProse bool) {
		if value, offset := literal(s[after:]); value != "" {
			all = append(all, written{variableFor(name), value, after + offset, mayBeProse})
		}
	}
	for _, match := range assignment().FindAllStringSubmatchIndex(s, -1) {
		if userInURL := strings.HasSuffix(s[:match[0]], "://"); !userInURL {
			add(s[match[2]:match[3]], match[1], s[match[3]] != '=')
		}
	}
	for _, match := range option().FindAllStringSubmatchIndex(s, -1) {
		if isSwitch := strings.HasPrefix(s[match[1]:], "--"); !isSwitch {
			add(s[match[2]:match[3]], match[1], false)
		}
	}
	for _, match := range bearer().FindAllStringIndex(s, -1) {
		add("TOKEN", match[1], true)
	}
	return all
}

func variableFor(name string) string { return strings.ToUpper(strings.ReplaceAll(name, "-", "_")) }

// literal returns the value with which s starts, as far as it is not left for the shell to expand, and its offset.
func literal(s string) (value string, offset int) {
	if strings.HasPrefix(s, `'`) || strings.HasPrefix(s, `"`) {
		quoted, _, closed := strings.Cut(s[1:], s[:1])
		if closed && (s[0] == '\'' || !strings.ContainsAny(quoted, "$`")) {
			return quoted, 1
		}
		s, offset = s[1:], 1
	}
	if end := strings.IndexAny(s, " \t\r\n\f'\"$;&|()<>`"); end >= 0 {
		s = s[:end]
	}
	return s, offset
}
