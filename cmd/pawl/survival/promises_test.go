package survival

import (
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/orchestrator/status"
	"github.com/pawl-run/pawl/store/journal"
)

// ledgerAgent is the agent whose ledger requireAllLandedOnce reads.
const ledgerAgent = `--agent-cmd=. "$SCRIPTS/agent.sh"`

// mayStopSessions is a prelude that keeps the ledger from taking a session that pawl stops for a finished one.
const mayStopSessions = `: > "$RUN/killed"`

// requireAtRest checks the status of a dead run, and returns how many tasks remain.
func (s *site) requireAtRest() (remaining int) {
	s.Helper()
	plan := s.status()
	require.False(s, plan.Running)
	require.Empty(s, plan.Moved)
	for _, task := range plan.Tasks {
		require.Contains(s, []status.Word{status.Todo, status.Done}, task.Status, "%s: %s", task.ID, task.Reason)
		if task.Status == status.Todo {
			remaining++
		}
	}
	return remaining
}

// requireAllLandedOnce holds git, the journal and the agents' own ledger against each other.
func (s *site) requireAllLandedOnce(ids ...string) {
	s.Helper()
	commits := strings.Split(s.capture("git", "log", "--format=%s %H", "main..pawl/repo"), "\n")
	var recorded, landed []string
	for _, event := range s.events(journal.Landed) {
		recorded, landed = append(recorded, event.Task+" "+event.Commit), append(landed, event.Task)
	}
	require.ElementsMatch(s, ids, landed)
	require.ElementsMatch(s, recorded, commits)
	assert.Empty(s, s.events(journal.Rejected))
	assert.Empty(s, s.events(journal.Noticed))

	content := strings.Split(s.capture(append([]string{"git", "grep", "", "pawl/repo", "--"}, ids...)...), "\n")
	finished := map[string]bool{}
	for line := range strings.Lines(s.read("ledger")) {
		task, note, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch what, _, _ := strings.Cut(note, " "); what {
		case "started":
			assert.False(s, finished[task], "%s %s after a session had finished", task, note)
		case "finished":
			finished[task] = true
		default:
			assert.Contains(s, content, "pawl/repo:"+task+":"+note, "work was lost")
		}
	}
}
