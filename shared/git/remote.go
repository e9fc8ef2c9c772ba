package git

import (
	"context"
	"errors"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// RemoteRefs returns the commit of each ref of a remote that matches one of the patterns.
func (r *Repo) RemoteRefs(ctx context.Context, remote string, patterns ...string) (map[string]string, error) {
	out, err := r.run(ctx, append([]string{"ls-remote", "--refs", "--end-of-options", remote}, patterns...)...)
	refs := map[string]string{}
	for _, line := range lines(out) {
		commit, ref, _ := strings.Cut(line, "\t")
		refs[ref] = commit
	}
	return refs, err
}

// Fetch copies a remote's refs to the local ones that they map to, whatever those held, and touches no other.
func (r *Repo) Fetch(ctx context.Context, remote string, refs map[string]string) error {
	if len(refs) == 0 {
		return nil
	}
	var specs strings.Builder
	for _, from := range slices.Sorted(maps.Keys(refs)) {
		specs.WriteString("+" + from + ":" + refs[from] + "\n")
	}
	_, err := r.runWith(ctx, call{stdin: specs.String()},
		"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--refmap=", "--stdin", "--end-of-options", remote)
	return err
}

// Mirror makes the refs below one prefix the same as the remote's below another, and returns them by the rest of their names.
func (r *Repo) Mirror(ctx context.Context, remote, from, to string) (map[string]string, error) {
	_, err := r.run(ctx, "fetch", "--quiet", "--prune", "--no-prune-tags", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules",
		"--refmap=", "--end-of-options", remote, "+"+from+"/*:"+to+"/*")
	if err != nil {
		return nil, err
	}
	return r.RefsBelow(ctx, to)
}

// Send points a remote's refs at commits, whatever they held.
func (r *Repo) Send(ctx context.Context, remote string, refs map[string]string) error {
	args := []string{"push", "--quiet", "--force", "--no-signed", "--no-follow-tags", "--no-recurse-submodules", "--end-of-options", remote}
	for _, ref := range slices.Sorted(maps.Keys(refs)) {
		args = append(args, refs[ref]+":"+ref)
	}
	_, err := r.run(ctx, args...)
	return err
}

// TryPush finds out whether the remote would take a commit under a ref, and changes nothing there.
func (r *Repo) TryPush(ctx context.Context, remote, ref, commit string) error {
	_, err := r.run(ctx, "push", "--quiet", "--dry-run", "--force", "--no-signed", "--no-recurse-submodules", "--end-of-options", remote, commit+":"+ref)
	return err
}

// Clone makes dir a repository with the history of the remote's main branch. It has no files, and does not keep the remote's address.
func Clone(ctx context.Context, remote, dir string) error {
	_, err := at(filepath.Dir(dir)).run(ctx, "clone", "--quiet", "--no-checkout", "--no-local", "--single-branch", "--origin=origin", "--", remote, dir)
	if err == nil {
		_, err = at(dir).run(ctx, "remote", "remove", "origin")
	}
	if err != nil {
		return err
	}
	// With an older git, the clone of an empty repository does not learn which hash that uses. Only a push tells.
	probe, err := at(dir).CommitFiles(ctx, nil, "probe")
	if err != nil || !saidWords(at(dir).TryPush(ctx, remote, "refs/pawl/probe", probe), "hash algorithm") {
		return err
	}
	if err := os.RemoveAll(filepath.Join(dir, ".git")); err != nil {
		return err
	}
	_, err = at(dir).run(ctx, "init", "--quiet", "--object-format=sha256")
	return err
}

// IsRejected reports whether a remote was reached, and would not take a push.
func IsRejected(err error) bool { return saidWords(err, "[remote rejected]") }

// saidWords is for what git tells only in words, which LC_ALL=C keeps English.
func saidWords(err error, words string) bool {
	var failure *Error
	return errors.As(err, &failure) && strings.Contains(failure.Stderr, words)
}

// Shown is a remote's address without the password or token that it may hold.
func Shown(remote string) string {
	address, err := url.Parse(remote)
	if err != nil || address.User == nil {
		return remote
	}
	if _, hasPassword := address.User.Password(); hasPassword || address.Scheme != "ssh" {
		address.User = nil
	}
	return address.String()
}

// Compact lets git pack and prune a repository that pawl made itself, if it needs that.
func (r *Repo) Compact(ctx context.Context) error {
	_, err := r.runWith(ctx, call{options: []string{"-c", "gc.auto=6700", "-c", "gc.autoDetach=false"}}, "gc", "--auto", "--quiet")
	return err
}

// Update moves a remote's ref to Commit, if it is still at Old. An empty Old means that it must not exist,
// and an empty Commit deletes it.
type Update struct{ Ref, Commit, Old string }

// Push makes all of the updates, or none.
func (r *Repo) Push(ctx context.Context, remote string, updates []Update) error {
	args := []string{"push", "--quiet", "--atomic", "--no-follow-tags", "--no-recurse-submodules"}
	var specs []string
	for _, update := range updates {
		args, specs = append(args, "--force-with-lease="+update.Ref+":"+update.Old), append(specs, update.Commit+":"+update.Ref)
	}
	_, err := r.run(ctx, slices.Concat(args, []string{"--end-of-options", remote}, specs)...)
	return err
}

// Touches reports whether any commit that is in to and not in from changes one of the paths.
func (r *Repo) Touches(ctx context.Context, from, to string, paths []string) (bool, error) {
	if len(paths) == 0 {
		return false, nil
	}
	out, err := r.run(ctx, append([]string{"--literal-pathspecs", "rev-list", "--full-history", "-1", from + ".." + to, "--"}, paths...)...)
	return out != "", err
}
