package session

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pawl-run/pawl/session/internal/adapter"
	"github.com/pawl-run/pawl/store/journal"
)

func TestSilenceIsPutDownToTheProviderUntilWorkFollows(t *testing.T) {
	refused := adapter.Retry{Ending: journal.RateLimited, Detail: "429"}
	for want, events := range map[journal.Ending][]adapter.Event{
		journal.RateLimited: {refused},
		journal.Stalled:     {refused, adapter.ToolCall{}},
	} {
		g := newGuard(t.Context(), Spec{})
		for _, event := range events {
			g.heed(event)
		}
		g.stall.Reset(0)
		<-g.ctx.Done()
		assert.Equal(t, want, g.reason().ending)
		g.release()
	}
}
