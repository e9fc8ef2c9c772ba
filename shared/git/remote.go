package git

import (
	"context"
	"maps"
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

// Update moves a remote's ref to Commit, if it is still at Old. An empty Old means that it must not exist.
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

// CommitFiles makes a commit that holds just these files, by name, and moves no ref.
func (r *Repo) CommitFiles(ctx context.Context, files map[string][]byte, message string, parents ...string) (string, error) {
	var entries []string
	for name, content := range files {
		blob, err := r.runWith(ctx, call{stdin: string(content)}, "hash-object", "-w", "--stdin")
		if err != nil {
			return "", err
		}
		entries = append(entries, "100644 blob "+blob+"\t"+name)
	}
	tree, err := r.runWith(ctx, call{stdin: nulJoined(entries)}, "mktree", "-z")
	if err != nil {
		return "", err
	}
	return r.CommitTree(ctx, Pawl, tree, message, parents...)
}

// ReadFile returns the bytes of a file in a commit, or nil where there is none.
func (r *Repo) ReadFile(ctx context.Context, commit, path string) ([]byte, error) {
	out, err := r.runWith(ctx, call{stdin: commit + ":" + path + "\n"}, "cat-file", "--batch")
	header, content, _ := strings.Cut(out, "\n")
	if err != nil || !strings.Contains(header, " blob ") {
		return nil, err
	}
	return []byte(content), nil
}

// Touches reports whether any commit that is in to and not in from changes one of the paths.
func (r *Repo) Touches(ctx context.Context, from, to string, paths []string) (bool, error) {
	if len(paths) == 0 {
		return false, nil
	}
	out, err := r.run(ctx, append([]string{"--literal-pathspecs", "rev-list", "--full-history", "-1", from + ".." + to, "--"}, paths...)...)
	return out != "", err
}
