//go:build integration

package page

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/orchestrator/report"
	"github.com/pawl-run/pawl/orchestrator/status"
	"github.com/pawl-run/pawl/shared/proc"
)

func hostileReport() (r report.Report) {
	const hostile = `</pre></title><img src=x onerror="alert(1)"><script>document.title = "taken"</script>`
	r.ID, r.Title = "big", hostile
	for n := range 200 {
		task := status.Task{ID: fmt.Sprint("T", n), Title: hostile, Status: status.Done, Attempts: 1}
		if n%10 > 0 {
			task.After = []string{fmt.Sprint("T", n-1)}
		}
		if n == 45 {
			task.Status, task.Reason, task.Output = status.Failed, hostile, hostile
		}
		began := time.Unix(1e9+int64(n), 0)
		r.Tasks, r.Details = append(r.Tasks, task), append(r.Details, report.Detail{Diff: "+" + hostile})
		r.Timeline = append(r.Timeline, report.Span{Task: task.ID, Kind: "session", Label: hostile, Start: began, End: began.Add(time.Second)})
	}
	return r
}

func TestIntegrationReportInABrowser(t *testing.T) {
	browser, err := proc.LookPath("chromium")
	if err != nil {
		browser, err = proc.LookPath("google-chrome")
	}
	require.NoError(t, err, "install Chromium")
	var html bytes.Buffer
	require.NoError(t, HTML(&html, hostileReport()))
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "report.html"), html.Bytes(), 0o600))
	open := func(flags ...string) string {
		argv := append([]string{
			browser, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
			"--disable-component-update", "--disable-sync", "--user-data-dir=" + t.TempDir(),
		}, flags...)
		if os.Geteuid() == 0 {
			argv = append(argv, "--no-sandbox") // It does not start as root otherwise.
		}
		var out bytes.Buffer
		exit, err := proc.Supervise(t.Context(), proc.Job{Command: proc.Command{Argv: append(argv, "file://"+dir+"/report.html")}, Stdout: &out})
		require.NoError(t, err)
		require.Zero(t, exit.Code)
		return out.String()
	}

	dom := open("--dump-dom")
	require.Equal(t, 200, strings.Count(dom, "<details>"))
	require.Equal(t, 200, strings.Count(dom, "<rect "))
	require.Contains(t, dom, "<title>pawl: big</title>")
	require.NotRegexp(t, `>[^<>]*<(img|script)`, dom)

	background := func(scheme int) uint8 {
		shot := filepath.Join(dir, "shot.png")
		open("--screenshot="+shot, fmt.Sprint("--blink-settings=preferredColorScheme=", scheme))
		data, err := os.ReadFile(shot)
		require.NoError(t, err)
		var picture image.Image
		picture, err = png.Decode(bytes.NewReader(data))
		require.NoError(t, err)
		return color.GrayModel.Convert(picture.At(2, 2)).(color.Gray).Y
	}
	require.Less(t, background(0), uint8(50), "dark")
	require.Greater(t, background(1), uint8(200), "light")
}
