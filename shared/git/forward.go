package git

import (
	"context"
	"fmt"
)

// RemoteURL returns the address of a named remote, or "" where there is no such remote.
func (r *Repo) RemoteURL(ctx context.Context, remote string) (string, error) {
	address, err := r.run(ctx, "remote", "get-url", "--", remote)
	if exitedWith(err, 2) {
		return "", nil
	}
	return address, err
}

// FastForward takes the checkout at dir, which must be on branch, forward to commit. It changes nothing
// if a local change, or an untracked or ignored file, is in the way. Once begun it is not cancelled,
// as that would leave half of the files written.
func (r *Repo) FastForward(ctx context.Context, dir, branch, commit string) error {
	head, err := r.runWith(ctx, call{dir: dir}, "symbolic-ref", "HEAD")
	if err != nil {
		return err
	}
	if head != BranchRef(branch) {
		return fmt.Errorf("%s is no longer on %s", dir, branch)
	}
	c := call{dir: dir, env: []string{"NO_OPTIONS="}, options: []string{"--config-env", "branch." + branch + ".mergeOptions=NO_OPTIONS"}}
	_, err = r.runWith(context.WithoutCancel(ctx), c, "merge", "--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore", commit)
	return err
}
