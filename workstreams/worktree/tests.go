package worktree

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/workstreams/worktree/internal/infer"
)

// TestCommand infers, from the files that a commit tracks, the command that runs its tests in a worktree that was set
// up. From names the files that call for it. It is an error if there is none, or if its program is not installed.
func TestCommand(ctx context.Context, repo *git.Repo, commit string) (command, from string, err error) {
	entries, err := repo.Tracked(ctx, commit)
	if err != nil {
		return "", "", fmt.Errorf("look for the project's test command: %w", err)
	}
	blobs := git.Blobs(entries)
	found, unclear := infer.FindTests(checkoutOf(repo, entries, func(path string) string {
		if blobs[path] == "" {
			return ""
		}
		content, readErr := repo.Blob(ctx, blobs[path])
		err = cmp.Or(err, readErr)
		return strings.TrimPrefix(content, "\ufeff") // npm takes a package.json with a byte-order mark.
	}))
	if err != nil {
		return "", "", fmt.Errorf("look for the project's test command: %w", err)
	}
	if unclear != nil {
		return "", "", unclear
	}
	if len(found) == 0 {
		return "", "", fmt.Errorf("found no test command in the files of commit %s", git.Short(commit))
	}
	var commands, files []string
	for _, tests := range found {
		if !installed(tests.Program) {
			return "", "", fmt.Errorf("%s calls for the test command `%s`, but %s is not installed", tests.From, tests.Command, tests.Program)
		}
		commands, files = append(commands, tests.Command), append(files, tests.From)
	}
	return strings.Join(commands, " && "), text.List(slices.Compact(files), 0), nil
}
