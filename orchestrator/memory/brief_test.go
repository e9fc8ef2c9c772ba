package memory_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/orchestrator/memory"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/shared/gittest"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
)

func TestBriefsShortenHistoryBeforeTheContract(t *testing.T) {
	dir := gittest.New(t, "true")
	long := strings.Repeat("wordy ", 500)
	written := &plan.Plan{Title: long}
	var events []journal.Event
	for i := range 20 {
		id := fmt.Sprint("T", i)
		written.Tasks = append(written.Tasks, &plan.Task{ID: id, Title: long, Prompt: long, Files: []string{strings.Repeat("d", 900)}, Check: "make " + long})
		written.Rules = append(written.Rules, &plan.Rule{ID: fmt.Sprint("R", i), When: plan.When{Tool: "Edit"}, Text: long})
		events = append(events,
			journal.Event{Type: []journal.Type{journal.TaskStarted, journal.TaskBlocked}[i%2], Task: id, Block: &journal.Block{Reason: long}},
			journal.Event{Type: journal.Logged, Log: &journal.Log{What: long, Next: "do this first " + long}},
			journal.Event{Type: journal.Learned, Learning: &journal.Learning{What: long, Standing: journal.Confirmed}},
			journal.Event{Type: journal.Decided, Decision: &journal.Decision{What: long}})
	}
	narrative := "## Why\n" + long + "\n## Owner decides\nreleases " + long + "\n## Rules for this plan\n" + strings.Repeat("- "+long+"\n", 20)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "PLAN.md"), []byte(narrative), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "plan.toml"), plan.Format(written), 0o600))
	proj, err := project.Open(t.Context(), dir)
	require.NoError(t, err)
	p, err := proj.Load(proj.Sources()[0], plan.Options{})
	require.NoError(t, err)
	defer p.Close()
	require.NoError(t, p.Store.Record(events...))

	brief, err := memory.Brief(t.Context(), p)
	require.NoError(t, err)
	require.LessOrEqual(t, utf8.RuneCountInString(brief), 6000)
	for _, kept := range []string{"RESUME: do this first", "NOW T0", "BLOCKED T1", "RULES:", "OWNER DECIDES: releases", "JUDGMENT", "RECORD"} {
		require.Contains(t, brief, kept)
	}
	require.NotContains(t, brief, "LAST LOG")

	brief = memory.AgentBrief(p, p.Tasks[0], long, long)
	require.LessOrEqual(t, utf8.RuneCountInString(brief), 3000)
	for _, kept := range []string{"DO:", "WRITE ONLY:", "DONE MEANS:", "REPORT in", "NEVER"} {
		require.Contains(t, brief, kept)
	}
}
