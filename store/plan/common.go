package plan

import (
	"path"
	"slices"

	"github.com/pawl-run/pawl/shared/glob"
)

var lockFiles = []string{
	"package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb", "deno.lock",
	"uv.lock", "poetry.lock", "Pipfile.lock", "pdm.lock", "go.sum", "go.work.sum", "Cargo.lock",
	"Gemfile.lock", "composer.lock", "mix.lock", "pubspec.lock", "Package.resolved", "flake.lock",
}

// IsCommon reports whether any task may change the file: it is in common_files, or a lock file.
func (p *Plan) IsCommon(file string) bool {
	return slices.Contains(lockFiles, path.Base(file)) || glob.MatchAny(p.CommonFiles, file)
}
