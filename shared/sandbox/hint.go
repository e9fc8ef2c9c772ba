package sandbox

import "github.com/pawl-run/pawl/shared/lazy"

var denial = lazy.Regexp(`(?i)permission denied|operation not permitted|read-only (file system|database)|readonly database|\bE(ACCES|PERM)\b`)

// Hint returns words to put after the reason for a failure, if its output may tell of a refused write. A nil Policy has none.
func (p *Policy) Hint(output string) string {
	if p == nil || !denial().MatchString(output) {
		return ""
	}
	return " (the sandbox may have refused a write; sandbox_paths in the settings opens more to it)"
}
