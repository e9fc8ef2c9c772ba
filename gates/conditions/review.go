package conditions

import (
	"path"
	"slices"
	"strings"

	"github.com/pawl-run/pawl/shared/glob"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/journal"
)

// Disagreements says where a report's claims differ from what landed.
func Disagreements(report *journal.Report, landed *journal.Candidate) (found []string) {
	if report == nil {
		return nil
	}
	if report.Unreadable != "" {
		return []string{"its report could not be read: " + report.Unreadable}
	}
	var claimed, untrue, unmentioned []string
	for _, file := range slices.Concat(report.ChangedFiles, report.Tests) {
		file = path.Clean(file)
		// Tests are often described rather than named.
		isPath := slices.Contains(report.ChangedFiles, file) || path.Ext(file) != "" && !strings.ContainsAny(file, " :")
		if claimed = append(claimed, file); isPath && !slices.Contains(untrue, file) &&
			!slices.ContainsFunc(landed.Changed, func(changed string) bool { return glob.Match(file, changed) }) {
			untrue = append(untrue, file)
		}
	}
	for _, file := range landed.Changed {
		if report.ChangedFiles != nil && !glob.MatchAny(claimed, file) {
			unmentioned = append(unmentioned, file)
		}
	}
	if len(untrue) > 0 {
		found = append(found, "the report disagrees with the diff: it claims changes to "+text.List(untrue, 12)+", which did not land")
	}
	if len(unmentioned) > 0 {
		found = append(found, "the report disagrees with the diff: it does not mention "+text.List(unmentioned, 12))
	}
	for _, command := range report.Commands {
		if command.Result == "failed" {
			found = append(found, "the report says that `"+command.Command+"` failed")
		}
	}
	return found
}

var (
	tests = []string{
		"**/*_test.*", "**/test_*.py", "**/*.test.*", "**/*.spec.*", "**/*_spec.rb", "**/*Test.java", "**/*Tests.cs", "**/*.snap",
		"**/test/**", "**/tests/**", "**/__tests__/**", "**/spec/**", "**/testdata/**",
	}
	runnerConfiguration = []string{
		"**/conftest.py", "**/pytest.ini", "**/tox.ini", "**/setup.cfg", "**/pyproject.toml", "**/package.json", "**/Makefile",
		"**/{jest,vitest,playwright,cypress,karma}.conf*", "**/.mocharc*", "**/.rspec", "**/phpunit.xml*", "**/Cargo.toml", "**/.golangci.*",
	}
)

// Sensitive points out the changes by which work can make a gate pass without being right.
// Edited are the files that existed before and were changed or deleted, and added the new ones.
func Sensitive(edited, added []string) (found []string) {
	matching := func(patterns, files []string) []string {
		return slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !glob.MatchAny(patterns, file) })
	}
	if files := matching(tests, edited); len(files) > 0 {
		found = append(found, "it edited existing tests: "+text.List(files, 12))
	}
	if files := matching(runnerConfiguration, slices.Concat(edited, added)); len(files) > 0 {
		found = append(found, "it changed test-runner configuration: "+text.List(files, 12))
	}
	return found
}
