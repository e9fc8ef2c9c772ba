// Package contracts holds the built-in stage registry and roles, as the files that a project may override.
package contracts

import "embed"

// Files has stages.toml and roles/*.md, laid out as they are under a project's .pawl folder.
//
//go:embed stages.toml roles/*.md
var Files embed.FS
