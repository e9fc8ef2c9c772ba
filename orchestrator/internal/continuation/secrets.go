package continuation

import (
	"slices"
	"strings"

	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/shared/lazy"
	"github.com/pawl-run/pawl/shared/logfile"
)

var (
	variableName = lazy.Regexp(`^[A-Za-z_]\w*$`)
	referred     = lazy.Regexp(`\[masked:([A-Za-z_]\w*)\]`)
	credentials  = lazy.Regexp(`://[^\s/$]*@`)
)

// reference stands in the journal for the value of an environment variable.
func reference(name string) string { return "[masked:" + name + "]" }

// hide replaces each secret in a value with a reference to the variable that holds it. A secret that is written out
// in a command, and is in no variable, is referred to by the name that the command gives it, or else as SECRET.
func hide(value string, env []string) string {
	variables := slices.Concat(env, logfile.WrittenOut(value))
	hidden := refer(value, variables)
	for _, url := range credentials().FindAllString(value, -1) {
		variables = append(variables, "URL="+url)
	}
	return strings.ReplaceAll(logfile.Mask(variables, hidden), "[masked]", reference("SECRET"))
}

// hideInURL leaves out credentials that no variable holds, as git can still get them from a helper.
func hideInURL(url string, env []string) string {
	if refer(url, env) == url {
		url = git.Shown(url)
	}
	return hide(url, env)
}

// refer replaces the values of the variables that hold a secret. A longer value goes before one that is part of it,
// and of two variables with one value the earlier is used.
func refer(s string, variables []string) string {
	var pairs [][]string
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		if !strings.Contains(s, value) || !variableName().MatchString(name) {
			continue
		}
		if logfile.Mask([]string{variable}, value) != value {
			pairs = append(pairs, []string{value, reference(name)})
		}
	}
	slices.SortStableFunc(pairs, func(a, b []string) int { return len(b[0]) - len(a[0]) })
	return strings.NewReplacer(slices.Concat(pairs...)...).Replace(s)
}

// Reveal puts the secrets back into a kept flag. Missing names a variable that it needs and that is not set.
func Reveal(flag string, getenv func(string) string) (revealed, missing string) {
	revealed = referred().ReplaceAllStringFunc(flag, func(found string) string {
		name := referred().FindStringSubmatch(found)[1]
		if getenv(name) == "" {
			missing = name
		}
		return getenv(name)
	})
	return revealed, missing
}

// quoteWithReferences makes one shell word, in which the shell fills in each reference, or stops if it cannot.
func quoteWithReferences(value string) string {
	var word strings.Builder
	rest := 0
	for _, match := range referred().FindAllStringSubmatchIndex(value, -1) {
		if before := value[rest:match[0]]; before != "" {
			word.WriteString(argument(before))
		}
		word.WriteString(`"${` + value[match[2]:match[3]] + `:?}"`)
		rest = match[1]
	}
	if rest < len(value) || value == "" {
		word.WriteString(argument(value[rest:]))
	}
	return word.String()
}
