package state

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/store/journal"
)

// formatOne was written by the first release, and must never be made anew.
const formatOne = journal.Dir("testdata/format1")

func TestAJournalOfFormatOneMeansWhatItDid(t *testing.T) {
	st, err := Open(formatOne, "")
	require.NoError(t, err)
	for id, phase := range map[string]Phase{"T1": Done, "T2": Failed, "T3": Blocked, "T4": Dropped, "T5": Done} {
		assert.Equal(t, phase, st.Task(id).Phase, id)
	}
	landed := st.Task("T1")
	assert.True(t, landed.Evidenced())
	assert.Len(t, landed.Attempts, 2)
	assert.Equal(t, landed.Work.Commit, st.Tip())
	for _, run := range landed.Proof {
		assert.Equal(t, run.Digest, run.Gate.Digest(), "a gate that has not changed keeps its evidence")
		assert.Equal(t, run.ID, journal.GateRunID(run.Tree, run.Digest, false))
	}
	assert.Equal(t, []string{"look again"}, st.Task("T2").Notes)
	assert.Equal(t, journal.OnHold, st.Lifecycle)
}

func TestAJournalOfFormatOneIsReadWhole(t *testing.T) {
	var events []journal.Event
	require.NoError(t, journal.Open(formatOne).Read(func(e *journal.Event) { events = append(events, *e) }))
	again := journal.Dir(t.TempDir())
	writer := journal.Open(again)
	require.NoError(t, writer.Append(func(*journal.Event) {}, func() ([]journal.Event, error) { return events, nil }))
	require.NoError(t, writer.Close())
	want, err := os.ReadFile(formatOne.JournalFile())
	require.NoError(t, err)
	got, err := os.ReadFile(again.JournalFile())
	require.NoError(t, err)
	assert.Equal(t, string(want), string(got))
}
