// Package debugview writes the records of package debuglog as lines, with secrets masked.
package debugview

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"sync"

	"github.com/pawl-run/pawl/shared/debuglog"
	"github.com/pawl-run/pawl/shared/logfile"
	"github.com/pawl-run/pawl/shared/shell"
	"github.com/pawl-run/pawl/shared/text"
)

// The most characters of one value, and of a whole line.
const (
	maxValue = 1000
	maxLine  = 4000
)

// Log is a debuglog.Output that makes one write for each record. It may be used concurrently.
type Log struct {
	// Handler writes a record's attributes to attributes, and spells out any character that is not printable.
	slog.Handler
	out io.Writer

	mu         sync.Mutex
	attributes bytes.Buffer
	secrets    *logfile.Redactor
}

// New returns a log that masks the secrets of env, among others.
func New(out io.Writer, env []string) *Log {
	l := &Log{out: out, secrets: logfile.NewRedactor(env)}
	l.Handler = slog.NewTextHandler(&l.attributes, &slog.HandlerOptions{Level: slog.LevelDebug, ReplaceAttr: l.show})
	return l
}

// Write passes on other output with its secrets masked. Each write must be whole lines.
func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if _, err := io.WriteString(l.out, l.secrets.Text(string(p))); err != nil {
		return 0, err
	}
	return len(p), nil
}

// Hide implements debuglog.Output.
func (l *Log) Hide(secret string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.secrets.Hide(secret)
}

// Handle implements slog.Handler.
func (l *Log) Handle(ctx context.Context, record slog.Record) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.attributes.Reset()
	if err := l.Handler.Handle(ctx, record); err != nil {
		return err
	}
	line := record.Time.Format("15:04:05.000") + " debug " + record.Message + " " + l.attributes.String()
	_, err := io.WriteString(l.out, text.Clip(strings.TrimSpace(line), maxLine)+"\n")
	return err
}

// show masks a value, and only then quotes and shortens it. It leaves out one that is empty.
func (l *Log) show(_ []string, attr slog.Attr) slog.Attr {
	if attr.Key == slog.TimeKey || attr.Key == slog.LevelKey || attr.Key == slog.MessageKey {
		return slog.Attr{}
	}
	var shown string
	switch value := attr.Value.Any().(type) {
	case nil:
	case []string:
		shown = shell.Quote(l.secrets.Command(value)...)
	case debuglog.Tail:
		whole := strings.TrimSpace(l.secrets.Text(string(value)))
		if shown = text.Tail(whole, maxValue, maxValue-1); shown != whole {
			shown = "…" + shown
		}
	default:
		shown = l.secrets.Text(fmt.Sprint(value))
	}
	if shown == "" {
		return slog.Attr{}
	}
	return slog.String(attr.Key, text.Clip(shown, maxValue))
}
