package conditions_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/gates/conditions"
	"github.com/pawl-run/pawl/store/journal"
)

func TestReadReport(t *testing.T) {
	const good = `{"criteriaSatisfied": [{"id": "C4", "status": "satisfied", "evidence": "read it"}]}`
	want := []journal.Answer{{ID: "C4", Status: conditions.Satisfied, Evidence: "read it"}}
	for name, c := range map[string]struct{ file, message, unreadable string }{
		"a file":                        {file: good},
		"with a byte-order mark":        {file: "\uFEFF" + good + "\r\n"},
		"the file wins over the block":  {file: good, message: "```acceptance-report\n{}\n```"},
		"the last block wins":           {message: "```acceptance-report\n{}\n```\nNo, rather:\n```acceptance-report\n" + good + "\n```\nBye"},
		"a block written into the file": {file: "```acceptance-report\n" + good + "\n```\n"},
		"other spellings":               {file: `{"criteria_satisfied": [{"id": " C4", "status": "Met", "evidence": "read it"}], "extra": 1, "residual_risks": "none"}`},
		"not JSON":                      {file: "all good", unreadable: "not a JSON object"},
		"the wrong shape":               {file: `{"criteriaSatisfied": true}`, unreadable: "criteriaSatisfied does not have the form"},
		"two answers to one condition":  {file: `{"criteriaSatisfied": [{"id": "C4"}, {"id": "c4"}]}`, unreadable: "answered twice"},
	} {
		report := conditions.ReadReport([]byte(c.file), c.message)
		if c.unreadable != "" {
			require.Contains(t, report.Unreadable, c.unreadable, name)
		} else {
			require.Equal(t, want, report.Answers, name)
		}
	}
	require.Nil(t, conditions.ReadReport(nil, "```json\n"+good+"\n```"))
}
