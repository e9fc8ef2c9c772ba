package git

import "context"

// HasFile reports whether a commit has something at path.
func (r *Repo) HasFile(ctx context.Context, commit, path string) (bool, error) {
	out, err := r.run(ctx, "--literal-pathspecs", "ls-tree", "--name-only", commit, "--", path)
	return out != "", err
}
