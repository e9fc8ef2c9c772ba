package git

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// CommitFiles makes a commit that holds just these files, by name, and moves no ref.
func (r *Repo) CommitFiles(ctx context.Context, files map[string][]byte, message string, parents ...string) (string, error) {
	var names, blobs []string
	for name, content := range files {
		blob, err := r.runWith(ctx, call{stdin: string(content)}, "hash-object", "-w", "--stdin")
		if err != nil {
			return "", err
		}
		names, blobs = append(names, name), append(blobs, blob)
	}
	return r.commitBlobs(ctx, names, blobs, message, parents)
}

// CommitFolder is CommitFiles for the files of a folder, which may be large.
func (r *Repo) CommitFolder(ctx context.Context, dir, message string, parents ...string) (string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return "", err
	}
	var names []string
	var paths strings.Builder
	for _, entry := range entries {
		names = append(names, entry.Name())
		fmt.Fprintln(&paths, filepath.Join(dir, entry.Name()))
	}
	out, err := r.runWith(ctx, call{stdin: paths.String()}, "hash-object", "-w", "--no-filters", "--stdin-paths")
	if err != nil {
		return "", err
	}
	return r.commitBlobs(ctx, names, lines(out), message, parents)
}

func (r *Repo) commitBlobs(ctx context.Context, names, blobs []string, message string, parents []string) (string, error) {
	var entries strings.Builder
	for i, blob := range blobs {
		fmt.Fprintf(&entries, "100644 blob %s\t%s\x00", blob, names[i])
	}
	tree, err := r.runWith(ctx, call{stdin: entries.String()}, "mktree", "-z")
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

// CopyFile streams a file of a commit.
func (r *Repo) CopyFile(ctx context.Context, to io.Writer, commit, path string) error {
	_, err := r.runWith(ctx, call{stdout: to}, "cat-file", "blob", commit+":"+path)
	return err
}
