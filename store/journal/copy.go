package journal

import (
	"bytes"
	"errors"
	"fmt"
	"os"
)

// Bytes returns the journal's whole lines, which is none where there is no journal.
func (d Dir) Bytes() ([]byte, error) {
	data, err := os.ReadFile(d.JournalFile())
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	return data[:bytes.LastIndexByte(data, '\n')+1], err
}

// Extend makes the journal a copy of one that goes on where it ends. It changes nothing if that one is damaged, or does not.
func (d Dir) Extend(longer []byte) error {
	_, end, err := decode(longer, position{}, nil)
	if err != nil {
		return fmt.Errorf("the other journal cannot be read: %w", err)
	}
	j := Open(d)
	err = j.appendLines(func(*Event) {}, func() ([]byte, error) {
		own, err := d.Bytes()
		if err != nil || !bytes.HasPrefix(longer, own) {
			return nil, errors.Join(err, errors.New("the journal has changed meanwhile; try again"))
		}
		return longer[len(own):end.offset], nil
	})
	return errors.Join(err, j.Close())
}
