package git

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// known is what this process knows of a worktree's files. It lets a reset skip what cannot have changed,
// and is dropped whenever there is doubt.
type known struct {
	// tree is a tree or commit that the tracked files and pawl's index agree with. It is empty if nothing is known.
	tree string
	// at is the file system's time at which that held, with nothing untracked unless keeps is set.
	// Kept folders are large and change all the time, so a worktree with them is left to git.
	at    unix.Timespec
	keeps bool
	// saved means that it held at a snapshot instead, after which nothing has run there. Ignored files may be left.
	saved bool
}

// clock reads the time that the worktree's file system gives to a change made now.
func (w *Worktree) clock() (now unix.Timespec, err error) {
	path := filepath.Join(filepath.Dir(w.Dir), "."+filepath.Base(w.Dir)+".clock")
	file, err := os.Create(path)
	if err != nil {
		return now, err
	}
	defer os.Remove(path)
	defer file.Close()
	var stat unix.Stat_t
	err = unix.Fstat(int(file.Fd()), &stat)
	return stat.Ctim, err
}

// untouched reports whether nothing in the worktree has changed since it was last reset.
// Every edit changes the ctime of a file, and every creation, removal or renaming that of a folder. No program can set a ctime back.
func (w *Worktree) untouched() bool {
	if now, err := w.clock(); err != nil || now.Nano() < w.known.at.Nano() {
		return false
	}
	return w.olderThan(w.known.at.Nano(), "")
}

func (w *Worktree) olderThan(moment int64, folder string) bool {
	dir, err := os.OpenFile(filepath.Join(w.Dir, folder), os.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
	if err != nil {
		return false
	}
	defer dir.Close()
	var stat unix.Stat_t
	descriptor := int(dir.Fd())
	if unix.Fstat(descriptor, &stat) != nil || stat.Ctim.Nano() >= moment {
		return false
	}
	names, err := dir.Readdirnames(-1)
	for _, name := range names {
		if unix.Fstatat(descriptor, name, &stat, unix.AT_SYMLINK_NOFOLLOW) != nil {
			return false
		}
		isFolder := stat.Mode&unix.S_IFMT == unix.S_IFDIR
		if !isFolder && stat.Ctim.Nano() < moment {
			continue
		}
		if !isFolder || !w.olderThan(moment, folder+name+"/") {
			return false
		}
	}
	return err == nil
}
