// Package treecopy copies installed dependencies, so that no write to one copy shows in another. It follows no link.
//
// Cloning was tried once on XFS, outside the tests. It was never run on Btrfs or APFS.
package treecopy

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// Copy makes to, which must not exist, a copy of a file, link or folder. Where the file system can, files are cloned.
func Copy(ctx context.Context, from, to string) error {
	return filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		if err := errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		target := to + strings.TrimPrefix(path, from)
		info, err := entry.Info()
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return os.Mkdir(target, info.Mode().Perm()|0o700)
		case entry.Type() == fs.ModeSymlink:
			link, err := os.Readlink(path)
			if err != nil {
				return err
			}
			return os.Symlink(link, target)
		case entry.Type().IsRegular():
			return copyFile(path, target, info.Mode().Perm())
		default:
			return fmt.Errorf("%s is no file, link or folder", path)
		}
	})
}

func copyFile(from, to string, mode fs.FileMode) error {
	if clonefile(from, to) == nil {
		return nil
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source) // On Linux this is copy_file_range, which clones where FICLONE would.
	return errors.Join(err, target.Close())
}

// Unlink replaces each file at or below path that has another name, as one in a package manager's store, by a copy.
func Unlink(ctx context.Context, path string) error {
	return filepath.WalkDir(path, func(path string, entry fs.DirEntry, err error) error {
		if err := errors.Join(err, ctx.Err()); err != nil || !entry.Type().IsRegular() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if stat, ok := info.Sys().(*syscall.Stat_t); !ok || stat.Nlink == 1 {
			return nil
		}
		own := filepath.Join(filepath.Dir(path), ".pawl-copy")
		if err := errors.Join(os.RemoveAll(own), copyFile(path, own, info.Mode().Perm())); err != nil {
			return err
		}
		return os.Rename(own, path)
	})
}

// Mentions reports whether a file or link at or below path holds a text.
func Mentions(ctx context.Context, path, text string) (found bool, err error) {
	const chunk = 256 << 10
	buffer := make([]byte, chunk+len(text))
	err = filepath.WalkDir(path, func(path string, entry fs.DirEntry, err error) error {
		switch err = errors.Join(err, ctx.Err()); {
		case err != nil:
		case entry.Type() == fs.ModeSymlink:
			var link string
			link, err = os.Readlink(path)
			found = strings.Contains(link, text)
		case entry.Type().IsRegular():
			found, err = fileHolds(path, []byte(text), buffer)
		}
		if found {
			return fs.SkipAll
		}
		return err
	})
	return found, err
}

// fileHolds reads in pieces that overlap by the length of the text.
func fileHolds(path string, text, buffer []byte) (bool, error) {
	file, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer file.Close()
	for offset := int64(0); ; offset += int64(len(buffer) - len(text)) {
		n, err := file.ReadAt(buffer, offset)
		if found := bytes.Contains(buffer[:n], text); found || errors.Is(err, io.EOF) {
			return found, nil
		} else if err != nil {
			return false, err
		}
	}
}
