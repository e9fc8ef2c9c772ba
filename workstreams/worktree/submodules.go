package worktree

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/shared/paths"
)

// submodules notes where pawl's git would enter another repository in a confined worktree. A repository's configuration
// can name programs to run, so git must find there either none, or a link to a git directory that is out of reach.
type submodules struct {
	// Folders and the keys of Links are absolute paths.
	Folders []string
	// Links are the contents of the .git files that pawl wrote.
	Links map[string]string
}

// submoduleStore holds the notes, and the git directories.
func (s *Slot) submoduleStore() string { return filepath.Join(s.side, "submodules") }

func (s *Slot) readSubmodules() (noted submodules, err error) {
	data, err := os.ReadFile(filepath.Join(s.submoduleStore(), "notes"))
	if errors.Is(err, fs.ErrNotExist) {
		return noted, nil
	} else if err != nil {
		return noted, err
	}
	return noted, gob.NewDecoder(bytes.NewReader(data)).Decode(&noted)
}

// writeSubmodules uses gob because JSON would alter paths that are not UTF-8.
func (s *Slot) writeSubmodules(noted submodules) error {
	if len(noted.Folders) == 0 {
		return nil
	}
	var data bytes.Buffer
	path := filepath.Join(s.submoduleStore(), "notes")
	if err := errors.Join(gob.NewEncoder(&data).Encode(noted), os.MkdirAll(s.submoduleStore(), 0o700), os.WriteFile(path+".new", data.Bytes(), 0o600)); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

func (s *Slot) submoduleFolders(ctx context.Context) (folders []string, err error) {
	tracked, err := s.tree.Tracked(ctx)
	for _, entry := range tracked {
		if _, path, _ := strings.Cut(entry, "\t"); strings.HasPrefix(entry, "160000 ") {
			folders = append(folders, filepath.Join(s.Dir, path))
		}
	}
	return folders, err
}

// guardSubmodules moves the git directories that a reset has just made out of the worktree.
func (s *Slot) guardSubmodules(ctx context.Context) (err error) {
	if s.pool.Sandbox == nil {
		return nil
	}
	noted := submodules{Links: map[string]string{}}
	if noted.Folders, err = s.submoduleFolders(ctx); err != nil || len(noted.Folders) == 0 {
		return err
	}
	if err := os.MkdirAll(s.submoduleStore(), 0o700); err != nil {
		return err
	}
	err = noted.eachRepository(func(path string) error {
		kept := filepath.Join(s.submoduleStore(), strconv.Itoa(len(noted.Links)))
		noted.Links[path] = "gitdir: " + kept + "\n"
		if err := os.Rename(path, kept); err != nil {
			return err
		}
		return os.WriteFile(path, []byte(noted.Links[path]), 0o600)
	})
	return errors.Join(err, s.writeSubmodules(noted))
}

// noteNewSubmodules adds those that saved work brought, whose folders are empty.
func (s *Slot) noteNewSubmodules(ctx context.Context) error {
	if s.pool.Sandbox == nil {
		return nil
	}
	noted, readErr := s.readSubmodules()
	folders, err := s.submoduleFolders(ctx)
	if err := errors.Join(readErr, err); err != nil {
		return err
	}
	noted.Folders = append(noted.Folders, folders...)
	return s.writeSubmodules(noted)
}

// eachRepository visits every .git in the submodules, those of nested ones included.
func (noted submodules) eachRepository(visit func(path string) error) error {
	for _, folder := range noted.Folders {
		if paths.Real(folder) != folder {
			return fmt.Errorf("a link stands in for the submodule %s", folder)
		}
		err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !strings.EqualFold(entry.Name(), ".git") {
				return err
			}
			if err := visit(path); err != nil || !entry.IsDir() {
				return err
			}
			return fs.SkipDir
		})
		if _, absent := os.Lstat(folder); err != nil && !errors.Is(absent, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// checkSubmodules refuses a worktree in which git would read a configuration that a confined process chose.
func (s *Slot) checkSubmodules() error {
	noted, err := s.readSubmodules()
	if err != nil {
		return err
	}
	return noted.eachRepository(func(path string) error {
		want, ours := noted.Links[path]
		if info, err := os.Lstat(path); ours && err == nil && info.Mode().IsRegular() && info.Size() == int64(len(want)) {
			if have, _ := os.ReadFile(path); string(have) == want {
				return nil
			}
		}
		return fmt.Errorf("%s was changed inside the sandbox, so git is not run there", path[len(s.Dir)+1:])
	})
}

// dropSubmodules empties them, so that the next reset makes them anew. Where a link is in the way, the whole worktree goes.
func (s *Slot) dropSubmodules() error {
	noted, err := s.readSubmodules()
	if err != nil {
		return s.startAfresh()
	}
	for _, folder := range noted.Folders {
		if paths.Real(folder) != folder {
			return s.startAfresh()
		}
		if _, err := os.Lstat(folder); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if git.RemoveAll(folder) != nil || os.Mkdir(folder, 0o700) != nil {
			return s.startAfresh()
		}
	}
	return git.RemoveAll(s.submoduleStore())
}
