package logfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

const (
	olderSuffix = ".older"
	newerSuffix = ".newer"
	// maxNote is room for the line that says how much was left out.
	maxNote = 64
)

// spill keeps the end of a long output in two files of size bytes, dropping the older one as needed.
type spill struct {
	path    string
	size    int
	newer   *os.File
	room    int
	started int
}

func (s *spill) write(p []byte) error {
	for len(p) > 0 {
		if s.room == 0 {
			if err := s.rotate(); err != nil {
				return err
			}
		}
		n, err := s.newer.Write(p[:min(len(p), s.room)])
		if err != nil {
			return err
		}
		p, s.room = p[n:], s.room-n
	}
	return nil
}

func (s *spill) rotate() (err error) {
	if s.newer != nil {
		if err := errors.Join(s.newer.Close(), os.Rename(s.path+newerSuffix, s.path+olderSuffix)); err != nil {
			return err
		}
	}
	if s.newer, err = createPrivate(s.path + newerSuffix); err != nil {
		return err
	}
	s.room = s.size
	s.started++
	return nil
}

func (s *spill) moveTo(log io.Writer) error {
	if s.newer == nil {
		return nil
	}
	if err := s.newer.Close(); err != nil {
		return err
	}
	if dropped := int64(s.started - 2); dropped > 0 {
		if _, err := fmt.Fprintf(log, "\n[pawl left out %d bytes here]\n", dropped*int64(s.size)); err != nil {
			return err
		}
	}
	if err := copySpill(log, s.path); err != nil {
		return err
	}
	return remove(s.path+olderSuffix, s.path+newerSuffix)
}

// Copy writes the log at path to w, including the end of a long log whose writer died before Close.
func Copy(w io.Writer, path string) error {
	if err := copyFile(w, path); err != nil {
		return err
	}
	return copySpill(w, path)
}

func copySpill(w io.Writer, path string) error {
	for _, suffix := range []string{olderSuffix, newerSuffix} {
		if err := copyFile(w, path+suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func copyFile(w io.Writer, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(w, file)
	return errors.Join(err, file.Close())
}
