package git

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// Version returns git's version, and an error if it is too old to merge without a worktree.
func Version(ctx context.Context) (string, error) {
	out, err := at("").run(ctx, "version")
	if err != nil {
		return "", err
	}
	var major, minor int
	if _, err := fmt.Sscanf(out, "git version %d.%d", &major, &minor); err != nil {
		return "", fmt.Errorf("cannot read a version in %q; install git 2.38 or later", out)
	}
	if major < 2 || major == 2 && minor < 38 {
		return out, fmt.Errorf("%s is too old; install git 2.38 or later", out)
	}
	return out, nil
}

// signingLimit is how long a key may take to sign. One that needs longer is waiting for a person.
const signingLimit = 20 * time.Second

// Committer finds out how the user's commits are made, and proves that it works with nobody there.
func (r *Repo) Committer(ctx context.Context) (Author, error) {
	for _, who := range []string{"GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"} {
		if _, err := r.run(ctx, "var", who); ctx.Err() != nil {
			return User, ctx.Err()
		} else if err != nil {
			return User, errors.New("git does not know who you are, so nothing could be committed; " +
				`run git config --global user.name "Your Name" and git config --global user.email you@example.com`)
		}
	}
	signs, err := r.run(ctx, "config", "--type=bool", "--default=false", "commit.gpgSign")
	if err != nil || signs != "true" {
		return User, err
	}
	empty, err := r.run(ctx, "mktree")
	if err != nil {
		return User, err
	}
	probe, cancel := context.WithTimeout(ctx, signingLimit)
	defer cancel()
	if _, err := r.CommitTree(probe, SigningUser, empty, "signing probe"); err != nil {
		return User, fmt.Errorf("commit.gpgSign is on, but signing does not work unattended; "+
			"unlock the key in its agent, or run `git config commit.gpgSign false` (%w)", err)
	}
	return SigningUser, nil
}
