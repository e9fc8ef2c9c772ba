package session

import "bytes"

// maxLine leaves room for a message of maxMessage bytes after JSON has escaped it.
const maxLine = 3 << 20

// lineWriter splits a stream into lines, in bounded memory.
type lineWriter struct {
	// each gets a line's first maxLine bytes, which it must not keep, and the number of further ones.
	each func(line []byte, omitted int64) error

	line    []byte
	omitted int64
}

func (w *lineWriter) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		part, after, complete := bytes.Cut(rest, []byte{'\n'})
		n := min(len(part), maxLine-len(w.line))
		w.line, w.omitted, rest = append(w.line, part[:n]...), w.omitted+int64(len(part)-n), after
		if complete {
			if err := w.emit(); err != nil {
				return 0, err
			}
		}
	}
	return len(p), nil
}

// flush hands over a last line that has no newline.
func (w *lineWriter) flush() error {
	if len(w.line) == 0 {
		return nil
	}
	return w.emit()
}

func (w *lineWriter) emit() error {
	line, omitted := w.line, w.omitted
	w.line, w.omitted = w.line[:0], 0
	return w.each(line, omitted)
}
