package view

import "github.com/pawl-run/pawl/orchestrator/interactive"

// Changes lists the files that installing or removing changed, and what is left to do.
func Changes(c interactive.Changes) string {
	var p page
	for _, file := range c.Files {
		p.line("changed %s", file)
	}
	if len(c.Files) == 0 {
		p.line("nothing needed to change")
	}
	for _, note := range c.Notes {
		p.line("note: %s", note)
	}
	return p.String()
}

// Installations says how the hooks stand in each agent's file.
func Installations(all []interactive.Installation) string {
	var p page
	for _, in := range all {
		standing := "installed"
		switch {
		case in.Problem != "":
			standing = in.Problem
		case in.Edited:
			standing = "yours, as you wrote or edited it; to get pawl's own, remove it and run `pawl init`"
		case !in.Installed:
			standing = "not installed; `pawl init` adds them"
		case in.NeverDelete:
			standing = "installed, with the never-delete guard"
		}
		p.line("%s: %s", in.File, standing)
	}
	return p.String()
}
