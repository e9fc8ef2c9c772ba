package session

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/pawl-run/pawl/shared/logfile"
	"github.com/pawl-run/pawl/shared/proc"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/journal"
)

const (
	maxMessage   = 1 << 20
	maxLastWords = 1000
	maxDetail    = 400
)

// result needs the session's logs to be complete. why counts only if the process was stopped.
func (a *account) result(spec Spec, exit proc.Exit, why stop) Result {
	_ = a.lines.flush()
	env, message := spec.environment(), a.message
	if a.decode == nil {
		message = endOfLog(spec, stdoutLog)
	}
	// Masking follows cleaning, which could join the parts of a secret.
	message = strings.TrimSpace(logfile.Mask(env, text.Clean(message)))
	ending, detail := a.ending(spec, exit, why)
	result := Result{
		LastMessage: text.Tail(message, maxMessage, maxMessage),
		Session: journal.Session{
			Ending: ending, Detail: text.Clip(text.Line(logfile.Mask(env, detail)), maxDetail),
			Exit: exit.Code, Duration: exit.Duration, PeakMemory: exit.PeakMemory,
			Usage: a.usage, LastWords: text.Tail(message, maxLastWords, maxLastWords),
		},
	}
	if ending == journal.RateLimited {
		result.ResetAt = a.resetAt
	}
	return result
}

func (a *account) ending(spec Spec, exit proc.Exit, why stop) (journal.Ending, string) {
	switch {
	case exit.Stopped:
		// An agent may answer being stopped with a failure, which is then not its own.
		if a.end == nil || (a.end.Ending == journal.Crashed && why.ending != journal.Crashed) {
			return why.ending, why.detail
		}
		return a.end.Ending, a.end.Detail
	case a.end != nil && (a.end.Ending != journal.Finished || exit.Code == 0):
		return a.end.Ending, a.end.Detail
	case a.decode == nil && exit.Code == 0:
		return journal.Finished, ""
	}
	detail := fmt.Sprintf("exit %d", exit.Code)
	if exit.Signal != "" {
		detail = "killed by " + exit.Signal
	} else if exit.Code == 0 {
		detail += " without a final result"
	}
	if line := text.Tail(strings.TrimSpace(text.Clean(endOfLog(spec, stderrLog))), 1, maxMessage); line != "" {
		detail += ": " + line
	}
	return journal.Crashed, detail
}

// endOfLog returns up to maxMessage bytes, and nothing of a log that cannot be read.
func endOfLog(spec Spec, name string) string {
	var end []byte
	_ = logfile.Copy(writerFunc(func(p []byte) (int, error) {
		if len(end) > 2*maxMessage {
			end = append(end[:0], end[len(end)-maxMessage:]...)
		}
		end = append(end, p...)
		return len(p), nil
	}), filepath.Join(spec.LogDir, name))
	return string(end[max(0, len(end)-maxMessage):])
}
