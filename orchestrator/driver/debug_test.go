package driver

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/pawl-run/pawl/shared/debuglog"
)

type unmasked struct{ slog.Handler }

func (unmasked) Hide(string) {}

func startLog(t *testing.T) *strings.Builder {
	log := new(strings.Builder)
	t.Cleanup(debuglog.Start(unmasked{slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug})}))
	return log
}

func TestAnAnswerIsLoggedAgainOnlyAfterAPassWithoutIt(t *testing.T) {
	for passes, want := range map[string]int{"a,a,a": 1, "aa,ab,ba": 1, "a,b,a": 2, "a,,a": 2, "b,b": 0} {
		log := startLog(t)
		var answers decisions
		for pass := range strings.SplitSeq(passes, ",") {
			for _, answer := range pass {
				answers.log("decided", "answer", string(answer))
			}
			answers.endPass()
		}
		assert.Equal(t, want, strings.Count(log.String(), "answer=a"), passes)
	}
}

func TestPromisesHoldWithTheDebugLogOn(t *testing.T) {
	log := startLog(t)
	rapid.Check(t, func(rt *rapid.T) {
		w := randomWorld(rt, t.TempDir())
		w.options.Review, w.options.Batch = rapid.Bool().Draw(rt, "review"), rapid.IntRange(0, 5).Draw(rt, "batch")
		w.checkPromises(rt)
	})
	for _, message := range []string{"proof wants a review", "proof wants a batch", "queue rejects", "gate waits"} {
		require.True(t, strings.Contains(log.String(), `msg="`+message+`"`), message)
	}
}
