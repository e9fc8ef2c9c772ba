package logfile

import (
	"slices"
	"strings"

	"github.com/pawl-run/pawl/shared/lazy"
)

// urlLogin matches a URL's scheme and what it has before its host.
var urlLogin = lazy.Regexp(`(\w*)://([^\s/]+)@`)

// Redactor masks text that quotes commands. Beyond what Mask does, it finds the secrets that the text itself writes
// out. It is for one goroutine at a time.
type Redactor struct {
	variables []string
	secrets   []secret
}

// NewRedactor returns one that knows the secrets of env.
func NewRedactor(env []string) *Redactor {
	return &Redactor{variables: slices.Clone(env), secrets: secretsOf(env)}
}

// Hide adds a secret that no variable holds. As with those, one that is short, trivial or a path is passed over.
func (r *Redactor) Hide(value string) { r.remember([]string{"SECRET=" + value}) }

func (r *Redactor) remember(variables []string) {
	known := len(r.variables)
	for _, variable := range variables {
		if !slices.Contains(r.variables, variable) && len(secretsOf([]string{variable})) > 0 {
			r.variables = append(r.variables, variable)
		}
	}
	if len(r.variables) > known {
		r.secrets = secretsOf(r.variables)
	}
}

// Text returns s with its secrets masked.
func (r *Redactor) Text(s string) string {
	m := masker{secrets: r.secrets}
	if own := secretsOf(variablesIn(s)); len(own) > 0 {
		m.secrets = longestFirst(slices.Concat(r.secrets, own))
	}
	return maskInPlace(string(m.mask([]byte(s), true)))
}

// Command returns a program's arguments with their secrets masked. Those are masked in all later text too, as the
// program may print them.
func (r *Redactor) Command(argv []string) []string {
	shown := make([]string, len(argv))
	for i, arg := range argv {
		r.remember(variablesIn(arg))
		if i > 0 && isSecretOption(argv[i-1], arg) {
			r.Hide(arg)
			shown[i] = masked
		}
	}
	for i, arg := range argv {
		if shown[i] == "" {
			shown[i] = r.Text(arg)
		}
	}
	return shown
}

func isSecretOption(flag, value string) bool {
	name, isOption := strings.CutPrefix(flag, "--")
	takesValue := isOption && !strings.Contains(name, "=") && !strings.HasPrefix(value, "-")
	return takesValue && namedLikeSecret(variableFor(name), value)
}

// variablesIn is WrittenOut with the logins in URLs. One without a password is a token.
func variablesIn(s string) []string {
	variables := WrittenOut(s)
	for _, match := range urlLogin().FindAllStringSubmatch(s, -1) {
		if scheme, login := match[1], match[2]; strings.Contains(login, ":") {
			variables = append(variables, "URL="+match[0])
		} else if scheme != "ssh" {
			variables = append(variables, "TOKEN="+login)
		}
	}
	return variables
}

// maskInPlace masks what its place shows to be a secret, even if it is too short to be masked wherever it occurs.
func maskInPlace(s string) string {
	found := slices.DeleteFunc(writtenIn(s), func(w written) bool {
		return w.mayBeProse || !namedLikeSecret(w.name, w.value)
	})
	slices.SortFunc(found, func(a, b written) int { return a.at - b.at })
	var out strings.Builder
	done := 0
	for _, w := range found {
		if w.at >= done {
			out.WriteString(s[done:w.at] + masked)
		}
		done = max(done, w.at+len(w.value))
	}
	return urlLogin().ReplaceAllStringFunc(out.String()+s[done:], func(match string) string {
		scheme, login, _ := strings.Cut(match, "://")
		if scheme == "ssh" && !strings.Contains(login, ":") {
			return match
		}
		return scheme + "://" + masked + "@"
	})
}
