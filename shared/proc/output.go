package proc

import (
	"errors"
	"io"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// maxBuffered exceeds what a pipe or terminal can hold. It ends the last read of an output
// that some surviving process goes on filling.
const maxBuffered = 2 << 20

var buffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// output carries what a child writes to a writer. It never waits for the child's end to be
// closed, since any process may have inherited that.
type output struct {
	child, ours *os.File
	to          io.Writer
	err         error
	done        chan struct{}
}

func newOutput(to io.Writer, terminal bool) (*output, error) {
	open := os.Pipe
	if terminal {
		open = openTerminal
	}
	read, child, err := open()
	if err != nil {
		return nil, err
	}
	ours, err := interruptible(read)
	if err = errors.Join(err, read.Close()); err != nil {
		return nil, errors.Join(err, child.Close())
	}
	if to == nil {
		to = io.Discard
	}
	o := &output{child: child, ours: ours, to: to, done: make(chan struct{})}
	go o.copy()
	return o, nil
}

func openTerminal() (master, slave *os.File, err error) {
	if master, slave, err = pty.Open(); err != nil {
		return nil, nil, err
	}
	_, err = term.MakeRaw(int(slave.Fd()))
	if err = errors.Join(err, pty.Setsize(slave, &pty.Winsize{Rows: 50, Cols: 200})); err != nil {
		return nil, nil, errors.Join(err, master.Close(), slave.Close())
	}
	return master, slave, nil
}

// interruptible returns a copy of f that obeys deadlines, even after it was handed to a
// child, which puts a file that Go opened itself back into blocking mode.
func interruptible(f *os.File) (*os.File, error) {
	fd, err := unix.FcntlInt(f.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	if err := unix.SetNonblock(fd, true); err != nil {
		return nil, errors.Join(err, unix.Close(fd))
	}
	return os.NewFile(uintptr(fd), f.Name()), nil
}

func (o *output) copy() {
	defer close(o.done)
	buf := buffers.Get().(*[32 << 10]byte)
	defer buffers.Put(buf)
	for {
		n, err := o.ours.Read(buf[:])
		o.deliver(buf[:n])
		if err != nil {
			break
		}
	}
	for total := 0; total < maxBuffered; {
		n, _ := syscall.Read(int(o.ours.Fd()), buf[:])
		if n <= 0 {
			return
		}
		o.deliver(buf[:n])
		total += n
	}
}

// deliver discards output once the writer has failed, so that the child never blocks.
func (o *output) deliver(p []byte) {
	if o.err == nil && len(p) > 0 {
		_, o.err = o.to.Write(p)
	}
}

// finish delivers all that has been written so far, and returns the writer's first error.
func (o *output) finish() error {
	if o.ours.SetReadDeadline(time.Now()) != nil {
		// A file that takes no deadline can only be read to its end.
		_ = o.child.Close()
	}
	<-o.done
	_ = o.child.Close()
	_ = o.ours.Close()
	return o.err
}
