package gate

import (
	"bufio"
	"io"
	"regexp"
)

// matcher searches output of any size as it is written. In its pattern, ^ and $ match at line ends.
type matcher struct {
	*io.PipeWriter
	found chan bool
}

func newMatcher(pattern string) (*matcher, error) {
	re, err := regexp.Compile("(?m)" + pattern)
	if err != nil {
		return nil, err
	}
	r, w := io.Pipe()
	m := &matcher{PipeWriter: w, found: make(chan bool, 1)}
	go func() {
		m.found <- re.MatchReader(bufio.NewReaderSize(r, 32<<10))
		_, _ = io.Copy(io.Discard, r)
	}()
	return m, nil
}

// finish ends the output and reports whether it matched.
func (m *matcher) finish() bool {
	_ = m.Close()
	return <-m.found
}
