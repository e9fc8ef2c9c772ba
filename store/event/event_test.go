package event

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
)

var (
	candidate = journal.Candidate{Task: "T1", Attempt: 2, Base: "base", Snapshot: "snapshot"}
	session   = journal.Session{Ending: journal.Finished}
	worker    = journal.Worker{Name: "east"}
	block     = journal.Block{Reason: "no key", Needs: "owner"}
	setback   = journal.Setback{Kind: journal.Conflict, Reason: "it conflicts"}
	learning  = journal.Learning{ID: "L1", What: "a surprise"}
	noon      = time.Date(2026, 1, 2, 12, 0, 0, 0, time.UTC)
)

// samples have every field set, and the line that format 1 has for them, less its type.
var samples = []struct {
	event Event
	line  journal.Event
}{
	{Opened{"plan.toml", "api"}, journal.Event{Text: "plan.toml", Tag: "api"}},
	{Identified{[]journal.Identity{{ID: "T1"}}}, journal.Event{Identities: []journal.Identity{{ID: "T1"}}}},
	{
		LifecycleChanged{journal.Owner, journal.OnHold, "lunch"},
		journal.Event{By: journal.Owner, Lifecycle: journal.OnHold, Text: "lunch"},
	},
	{
		Edited{journal.Owner, "widened", "T1", []string{"a"}},
		journal.Event{By: journal.Owner, Text: "widened", Task: "T1", Paths: []string{"a"}},
	},
	{
		TasksAdded{[]plan.Added{{ID: "T1.1"}}, "T1", "why"},
		journal.Event{Task: "T1", Added: []plan.Added{{ID: "T1.1"}}, Text: "why"},
	},
	{PullSeen{journal.PullDraft, "c1"}, journal.Event{Text: "draft", Commit: "c1"}},
	{Filed{"ENG-123"}, journal.Event{Text: "ENG-123"}},
	{ReviewStarted{"T1", "commentator"}, journal.Event{Task: "T1", Text: "commentator"}},
	{Noticed{[]string{"T1"}, "look"}, journal.Event{Tasks: []string{"T1"}, Text: "look"}},

	{
		RunStarted{"/plan.toml", 7, []string{"make"}, &journal.Request{Review: true}, noon},
		journal.Event{
			Text: "/plan.toml", Until: noon,
			Run: &journal.Run{PID: 7, Checks: []string{"make"}, Request: &journal.Request{Review: true}},
		},
	},
	{RunEnded{journal.Run{Exit: 1}}, journal.Event{Run: &journal.Run{Exit: 1}}},
	{Paused{"codex", noon, "a limit"}, journal.Event{Agent: "codex", Until: noon, Text: "a limit"}},
	{LimitChanged{journal.Limit{Jobs: 2}}, journal.Event{Limit: &journal.Limit{Jobs: 2}}},
	{SetUpStarted{journal.SetUp{What: "npm ci"}}, journal.Event{SetUp: &journal.SetUp{What: "npm ci"}}},
	{SetUpEnded{journal.SetUp{Failed: true}}, journal.Event{SetUp: &journal.SetUp{Failed: true}}},

	{Based{"abc", "main"}, journal.Event{Commit: "abc", Text: "main"}},
	{Adopted{"abc", "main", []string{"T1"}}, journal.Event{Commit: "abc", Text: "main", Tasks: []string{"T1"}}},
	{GateRan{"T1", journal.GateRun{ID: "run"}}, journal.Event{Task: "T1", GateRun: &journal.GateRun{ID: "run"}}},
	{
		Landing{candidate, []journal.Candidate{{Task: "T0"}}},
		journal.Event{Task: "T1", Candidate: &candidate, Ahead: []journal.Candidate{{Task: "T0"}}},
	},
	{
		Landed{journal.Owner, "T1", "abc", &candidate},
		journal.Event{By: journal.Owner, Task: "T1", Commit: "abc", Candidate: &candidate},
	},
	{NotLanded{"T1"}, journal.Event{Task: "T1"}},

	{
		AttemptStarted{"T1", 2, "abc", "codex", "large", "strong", "", &worker},
		journal.Event{Task: "T1", Attempt: 2, Commit: "abc", Agent: "codex", Model: "large", Profile: "strong", Worker: &worker},
	},
	{AttemptPlaced{"T1", 2, worker}, journal.Event{Task: "T1", Attempt: 2, Worker: &worker}},
	{
		AttemptEnded{"T1", 2, &session, &candidate, &block, &journal.Report{}},
		journal.Event{
			Task: "T1", Attempt: 2, Session: &session, Candidate: &candidate, Block: &block, Report: &journal.Report{},
		},
	},
	{
		Consulted{"commentator", "T1", 2, "codex", "large", session, &worker, &journal.Review{}, &journal.Findings{Text: "found"}},
		journal.Event{
			Text: "commentator", Task: "T1", Attempt: 2, Agent: "codex", Model: "large",
			Session: &session, Worker: &worker, Review: &journal.Review{}, Findings: &journal.Findings{Text: "found"},
		},
	},

	{Rejected{"T1", 2, setback}, journal.Event{Task: "T1", Attempt: 2, Setback: &setback}},
	{TaskFailed{"T1", 2, setback}, journal.Event{Task: "T1", Attempt: 2, Setback: &setback}},
	{TaskBlocked{journal.Owner, "T1", block}, journal.Event{By: journal.Owner, Task: "T1", Block: &block}},
	{TaskRetried{journal.Owner, "T1", "again"}, journal.Event{By: journal.Owner, Task: "T1", Text: "again"}},
	{TaskDropped{journal.Owner, "T1", "moot"}, journal.Event{By: journal.Owner, Task: "T1", Text: "moot"}},
	{
		TestsFrozen{journal.Candidate{Task: "T1", Verdicts: []string{"red"}}},
		journal.Event{Task: "T1", Candidate: &journal.Candidate{Task: "T1", Verdicts: []string{"red"}}},
	},
	{TestsThawed{journal.Owner, "T1"}, journal.Event{By: journal.Owner, Task: "T1"}},
	{TaskReopened{journal.Owner, "T1"}, journal.Event{By: journal.Owner, Task: "T1"}},
	{
		TaskAccepted{journal.Owner, "T1", journal.Definition{Title: "t"}},
		journal.Event{By: journal.Owner, Task: "T1", Definition: &journal.Definition{Title: "t"}},
	},
	{TaskStarted{journal.Owner, "T1"}, journal.Event{By: journal.Owner, Task: "T1"}},
	{Submitted{journal.Agent, candidate}, journal.Event{By: journal.Agent, Task: "T1", Candidate: &candidate}},
	{Told{journal.Owner, "T1", "hello"}, journal.Event{By: journal.Owner, Task: "T1", Text: "hello"}},
	{Messaged{"T1", 2, "T2", "hello"}, journal.Event{By: journal.Agent, Task: "T1", Attempt: 2, Tasks: []string{"T2"}, Text: "hello"}},

	{
		Logged{journal.Agent, "T1", journal.Log{What: "it"}},
		journal.Event{By: journal.Agent, Task: "T1", Log: &journal.Log{What: "it"}},
	},
	{Learned{journal.Agent, "T1", learning}, journal.Event{By: journal.Agent, Task: "T1", Learning: &learning}},
	{LearningRevised{journal.Owner, "T1", learning}, journal.Event{By: journal.Owner, Task: "T1", Learning: &learning}},
	{
		Decided{journal.Owner, "T1", journal.Decision{ID: "D1"}},
		journal.Event{By: journal.Owner, Task: "T1", Decision: &journal.Decision{ID: "D1"}},
	},
	{Distilled{journal.Owner, "abc", true}, journal.Event{By: journal.Owner, Commit: "abc", Text: "skipped"}},
}

// declaredTypes reads the constants of journal.Type from the source, by name.
func declaredTypes(t *testing.T) map[string]journal.Type {
	paths, err := filepath.Glob("../journal/*.go")
	require.NoError(t, err)
	types := map[string]journal.Type{}
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		require.NoError(t, err)
		for node := range ast.Preorder(file) {
			spec, ok := node.(*ast.ValueSpec)
			if !ok {
				continue
			}
			if name, ok := spec.Type.(*ast.Ident); ok && name.Name == "Type" {
				value, err := strconv.Unquote(spec.Values[0].(*ast.BasicLit).Value)
				require.NoError(t, err)
				types[spec.Names[0].Name] = journal.Type(value)
			}
		}
	}
	return types
}

func TestEveryTypeHasAnEventOfItsName(t *testing.T) {
	typed := map[string]journal.Type{}
	for _, sample := range samples {
		typed[reflect.TypeOf(sample.event).Name()] = Encode(sample.event).Type
	}
	assert.Equal(t, declaredTypes(t), typed)
}

func TestEachEventIsStoredInTheFieldsOfFormatOne(t *testing.T) {
	types := declaredTypes(t)
	for _, sample := range samples {
		name := reflect.TypeOf(sample.event).Name()
		t.Run(name, func(t *testing.T) {
			sample.line.Type = types[name]
			want, err := json.Marshal(sample.line)
			require.NoError(t, err)
			var read journal.Event
			require.NoError(t, json.Unmarshal(want, &read))
			decoded := Decode(&read)
			require.Equal(t, sample.event, decoded)
			got, err := json.Marshal(Encode(decoded))
			require.NoError(t, err)
			assert.Equal(t, string(want), string(got))
		})
	}
}

func TestAJournalOfFormatOneIsWrittenAgainByteForByte(t *testing.T) {
	const formatOne = journal.Dir("../state/testdata/format1")
	var lines []journal.Event
	require.NoError(t, journal.Open(formatOne).Read(func(read *journal.Event) {
		line := Encode(Decode(read))
		line.At = read.At
		lines = append(lines, line)
	}))
	again := journal.Dir(t.TempDir())
	writer := journal.Open(again)
	require.NoError(t, writer.Append(func(*journal.Event) {}, func() ([]journal.Event, error) { return lines, nil }))
	require.NoError(t, writer.Close())
	want, err := os.ReadFile(formatOne.JournalFile())
	require.NoError(t, err)
	got, err := os.ReadFile(again.JournalFile())
	require.NoError(t, err)
	assert.Equal(t, string(want), string(got))
}

func TestAnUnknownOrIncompleteLineIsNoEvent(t *testing.T) {
	for _, kind := range []journal.Type{
		"from_a_later_release", journal.RunStarted, journal.RunEnded, journal.LimitChanged, journal.GateRan,
		journal.Landing, journal.AttemptPlaced, journal.Consulted, journal.Rejected, journal.TaskFailed,
		journal.TaskBlocked, journal.Submitted, journal.Logged, journal.Learned, journal.LearningRevised, journal.Decided,
		journal.SetUpStarted, journal.SetUpEnded,
	} {
		assert.Nil(t, Decode(&journal.Event{Type: kind, Task: "T1"}), kind)
	}
}
