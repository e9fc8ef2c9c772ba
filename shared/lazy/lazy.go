// Package lazy puts work off until its first use. The program starts anew for every hook call,
// session and gate, so whatever a package does when it is loaded is paid for each time.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp compiles a constant expression when it is first asked for.
func Regexp(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
