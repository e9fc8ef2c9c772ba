package git

import (
	"context"
	"strings"
)

// Uncommitted lists the paths in the user's checkout that are staged, edited or untracked. It writes nothing.
func (r *Repo) Uncommitted(ctx context.Context) ([]string, error) {
	out, err := r.run(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
	if err != nil {
		return nil, err
	}
	paths := fields(out)
	for i, entry := range paths {
		paths[i] = entry[len("XY "):]
	}
	return paths, nil
}

// Stashes lists the commits in the stash, which all worktrees share.
func (r *Repo) Stashes(ctx context.Context) ([]string, error) {
	out, err := r.run(ctx, "stash", "list", "--format=%H")
	return lines(out), err
}

// UntrackedMatching lists the untracked files of the user's checkout that match the globs,
// or the patterns of includeFile, which has the syntax of .gitignore. Either may be empty.
func (r *Repo) UntrackedMatching(ctx context.Context, globs []string, includeFile string) ([]string, error) {
	if len(globs) == 0 && includeFile == "" {
		return nil, nil
	}
	args := []string{"ls-files", "-z", "--others", "--ignored"}
	for _, glob := range globs {
		args = append(args, "--exclude=/"+glob)
	}
	if includeFile != "" {
		args = append(args, "--exclude-from="+includeFile)
	}
	out, err := r.run(ctx, args...)
	if err != nil {
		return nil, err
	}
	var files []string
	for _, path := range fields(out) {
		if !strings.HasSuffix(path, "/") { // A nested repository is listed as its folder.
			files = append(files, path)
		}
	}
	return files, nil
}

// TopFiles lists the names at the top of a commit's tree.
func (r *Repo) TopFiles(ctx context.Context, commit string) ([]string, error) {
	out, err := r.run(ctx, "ls-tree", "-z", "--name-only", commit)
	return fields(out), err
}

// CommitAll commits everything in the checkout. It is for repositories that pawl made itself.
func (r *Repo) CommitAll(ctx context.Context, message string) error {
	if _, err := r.run(ctx, "add", "--all"); err != nil {
		return err
	}
	_, err := r.run(ctx, "commit", "--quiet", "--message", message)
	return err
}

// Configure sets a key in the repository's own configuration. It is for repositories that pawl made itself.
func (r *Repo) Configure(ctx context.Context, key, value string) error {
	_, err := r.run(ctx, "config", "--local", key, value)
	return err
}
