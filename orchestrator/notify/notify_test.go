package notify_test

import (
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/orchestrator/notify"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/shared/debuglog"
	"github.com/pawl-run/pawl/store/config"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
)

func TestWebhookGetsSlacksFormAndKeepsItsURLSecret(t *testing.T) {
	bodies := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- r.Header.Get("Content-Type") + " " + string(body)
	}))
	var log strings.Builder
	defer debuglog.Start(unmasked{slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelDebug})})()
	send := func() error {
		n := notify.Start(config.Notify{Webhook: server.URL + "/s3cret"}, &project.Plan{Plan: &plan.Plan{ID: "p"}})
		n.Observe(&journal.Event{Type: journal.TaskFailed, Task: "A", Setback: &journal.Setback{Reason: "<!channel>"}})
		return n.Close()
	}
	require.NoError(t, send())
	require.Equal(t, `application/json {"text":"pawl p: task A failed: \u0026lt;!channel\u0026gt;"}`, <-bodies)

	server.Close()
	err := send()
	require.ErrorContains(t, err, "1 notification not delivered")
	require.NotContains(t, err.Error(), "s3cret")
	require.Regexp(t, `(?s)http ended.* status=200 .*http ended.* error=`, log.String())
	require.NotContains(t, log.String(), "s3cret")
}

type unmasked struct{ slog.Handler }

func (unmasked) Hide(string) {}
