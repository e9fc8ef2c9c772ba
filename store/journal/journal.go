package journal

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/sourcegraph/conc"
)

// Journal reads and appends to one plan's journal. Any number of processes may have it open;
// one Journal belongs to one goroutine. Nothing is created before the first Append.
type Journal struct {
	dir      Dir
	at       position
	writer   *os.File
	unsynced bool
}

// Open returns the journal in dir, with nothing read yet.
func Open(dir Dir) *Journal { return &Journal{dir: dir} }

// readChunk bounds the memory that reading a long journal takes.
const readChunk = 512 << 10

// Read passes the events that are new since the last Read or Append to apply, in order.
func (j *Journal) Read(apply func(*Event)) error { return j.Scan(keeping(apply)) }

// Scan is Read for an apply that keeps no pointer to an event, though it may keep what the event points to.
// That takes a third less memory and time.
func (j *Journal) Scan(apply func(*Event)) error {
	_, err := j.read(apply)
	if err != nil {
		// Readers take no lock, so bytes of a torn end and of the lines that replace it may have been mixed.
		_, err = j.read(apply)
	}
	return err
}

// keeping gives apply events of its own.
func keeping(apply func(*Event)) func(*Event) {
	return func(lent *Event) { apply(new(*lent)) }
}

// read lends each event to apply, and returns the bytes after the last whole line.
func (j *Journal) read(apply func(*Event)) (torn []byte, err error) {
	path := j.dir.JournalFile()
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, os.ErrNotExist) && j.at.offset == 0:
		return nil, nil
	case errors.Is(err, os.ErrNotExist):
		return nil, j.missing()
	case err != nil:
		return nil, fmt.Errorf("read the journal: %w", err)
	case info.Size() < j.at.offset:
		return nil, fmt.Errorf("the journal %s was cut short while pawl had it open; run the command again", path)
	case info.Size() == j.at.offset:
		return nil, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("read the journal: %w", err)
	}
	defer file.Close()
	source := io.NewSectionReader(file, j.at.offset, info.Size()-j.at.offset)
	var buffer bytes.Buffer
	var decoded, spare []Event
	for {
		var (
			events             []Event
			at                 position
			copied             int64
			readErr, decodeErr error
			reader             conc.WaitGroup
		)
		// The next chunk is decoded while the last is applied.
		reader.Go(func() {
			copied, readErr = buffer.ReadFrom(io.LimitReader(source, readChunk))
			events, at, decodeErr = decode(buffer.Bytes(), j.at, spare)
		})
		for i := range decoded {
			apply(&decoded[i])
		}
		reader.Wait()
		switch {
		case readErr != nil:
			return nil, fmt.Errorf("read the journal: %w", readErr)
		case decodeErr != nil:
			return nil, j.unreadable(at.seq+1, decodeErr)
		case copied == 0:
			return buffer.Bytes(), nil
		}
		buffer.Next(int(at.offset - j.at.offset))
		j.at, decoded, spare = at, events, decoded
	}
}

func (j *Journal) missing() error {
	return fmt.Errorf("the journal %s is missing; if the repository was moved, the same command continues in its new place", j.dir.JournalFile())
}

func (j *Journal) unreadable(line int, cause error) error {
	if errors.Is(cause, errNewer) {
		return fmt.Errorf("%s:%d: cannot read the journal: %w; upgrade pawl. Nothing was changed", j.dir.JournalFile(), line, cause)
	}
	return fmt.Errorf("%s:%d: the journal is damaged at this line: %w. Nothing was changed. "+
		"Restore the file, or keep a copy, cut it before line %d and continue with `pawl run --adopt`", j.dir.JournalFile(), line, cause, line)
}

// Append adds the events that decide returns. No other process appends between the moment at which
// apply has seen every earlier event and the write, so decide may rely on what it has seen.
// The new events go to apply too. They survive a power cut only after Sync.
func (j *Journal) Append(apply func(*Event), decide func() ([]Event, error)) error {
	return j.appendLines(apply, func() ([]byte, error) {
		events, err := decide()
		if err != nil {
			return nil, err
		}
		return j.encode(events)
	})
}

func (j *Journal) appendLines(apply func(*Event), decide func() ([]byte, error)) error {
	// Once a journal has been read, a folder that is missing was moved, and must not be made again.
	if j.at.offset == 0 {
		if err := j.dir.make(); err != nil {
			return err
		}
	}
	lock := flock.New(filepath.Join(string(j.dir), "journal.lock"))
	if err := lock.Lock(); errors.Is(err, os.ErrNotExist) {
		return j.missing()
	} else if err != nil {
		return fmt.Errorf("lock the journal: %w", err)
	}
	defer func() { _ = lock.Unlock() }()

	torn, err := j.read(keeping(apply))
	if err != nil {
		return err
	}
	data, err := decide()
	if err != nil || len(data) == 0 {
		return err
	}
	if err := j.write(data, torn); err != nil {
		return fmt.Errorf("cannot write the journal: %w; nothing recorded is lost, and the same command continues once that is mended", err)
	}
	// Reading back gives every process the same values, whatever JSON made of them.
	return j.Read(logging(apply))
}

func (j *Journal) encode(events []Event) (data []byte, err error) {
	sum := j.at.sum
	for i, event := range events {
		event.Version, event.Seq = formatVersion, j.at.seq+1+i
		if event.At.IsZero() {
			event.At = time.Now().UTC().Truncate(time.Millisecond)
		}
		if event.By == "" {
			event.By = Pawl
		}
		line, next, err := encodeLine(event.masked(), sum)
		if err != nil {
			return nil, err
		}
		data, sum = append(data, line...), next
	}
	return data, nil
}

func (j *Journal) write(data, torn []byte) error {
	if err := j.openWriter(); err != nil {
		return err
	}
	if len(torn) > 0 {
		if err := j.setAside(torn); err != nil {
			return err
		}
	}
	j.unsynced = true
	_, err := j.writer.Write(data)
	return err
}

func (j *Journal) openWriter() error {
	if j.writer != nil {
		// An editor, or a restored copy, puts another file at the path. Writes to the old one would be lost.
		open, openErr := j.writer.Stat()
		named, namedErr := os.Stat(j.dir.JournalFile())
		if openErr == nil && namedErr == nil && os.SameFile(open, named) {
			return nil
		}
		if err := j.Close(); err != nil {
			return err
		}
	}
	file, err := os.OpenFile(j.dir.JournalFile(), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	j.writer = file
	if j.at.offset > 0 {
		return nil
	}
	// A new file is only as durable as its folder's entry.
	dir, err := os.Open(string(j.dir))
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}

// setAside moves the remains of an interrupted write to a file of their own.
func (j *Journal) setAside(torn []byte) error {
	aside, err := os.CreateTemp(string(j.dir), "journal.torn-")
	if err != nil {
		return err
	}
	_, err = aside.Write(torn)
	if err := errors.Join(err, aside.Sync(), aside.Close()); err != nil {
		return errors.Join(err, os.Remove(aside.Name()))
	}
	return j.writer.Truncate(j.at.offset)
}

// Sync makes what was appended durable. Call it before the effect that an event announces.
func (j *Journal) Sync() error {
	if !j.unsynced {
		return nil
	}
	if err := j.writer.Sync(); err != nil {
		return fmt.Errorf("cannot write the journal: %w", err)
	}
	j.unsynced = false
	return nil
}

// Close syncs the journal and releases its file.
func (j *Journal) Close() error {
	if j.writer == nil {
		return nil
	}
	err := errors.Join(j.Sync(), j.writer.Close())
	j.writer, j.unsynced = nil, false
	return err
}
