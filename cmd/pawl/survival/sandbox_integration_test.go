//go:build integration

package survival

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// commonNeeds uses a terminal, a semaphore and a unix socket, as test suites do.
const commonNeeds = `python3 -c 'import multiprocessing, os, socket, tempfile
os.write(os.openpty()[1], b"x"); multiprocessing.Lock(); socket.socket(socket.AF_UNIX).bind(tempfile.mkdtemp() + "/socket")'`

func TestIntegrationOrdinaryProjectsNeedNoSettingsForTheSandbox(t *testing.T) {
	for _, name := range []string{"npm", "pip", "go", "cargo"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := realProject(t, name)
			own := s.usersOwn()
			output := s.start("", `--agent-cmd=. ~/agent.sh`, "--sandbox", "--check="+commonNeeds).requireExit(0).output()
			assert.Contains(t, output, "are confined")
			assert.Equal(t, own, s.usersOwn())
		})
	}
}
