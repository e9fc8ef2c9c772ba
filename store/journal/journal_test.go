package journal

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/sourcegraph/conc"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/shared/proc"
	"github.com/pawl-run/pawl/store/plan"
)

func ignore(*Event) {}

func add(j *Journal, events ...Event) error {
	return j.Append(ignore, func() ([]Event, error) { return events, nil })
}

func notes(texts ...string) (events []Event) {
	for _, text := range texts {
		events = append(events, Event{Type: Noticed, Text: text})
	}
	return events
}

func open(t *testing.T, dir Dir) *Journal {
	j := Open(dir)
	t.Cleanup(func() { assert.NoError(t, j.Close()) })
	return j
}

func texts(t *testing.T, dir Dir) []string {
	t.Helper()
	all := []string{}
	require.NoError(t, Open(dir).Read(func(e *Event) { all = append(all, e.Text) }))
	return all
}

// encoded returns the lines of a journal with those notes.
func encoded(t testing.TB, texts ...string) (lines [][]byte) {
	var sum uint32
	for i, event := range notes(texts...) {
		event.Version, event.Seq = formatVersion, i+1
		line, next, err := encodeLine(event, sum)
		require.NoError(t, err)
		lines, sum = append(lines, line), next
	}
	return lines
}

func holding(t *testing.T, content []byte) Dir {
	dir := Dir(t.TempDir())
	require.NoError(t, os.WriteFile(dir.JournalFile(), content, 0o600))
	return dir
}

func contentOf(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func setAside(t *testing.T, dir Dir) (content string) {
	paths, err := filepath.Glob(filepath.Join(string(dir), "journal.torn-*"))
	require.NoError(t, err)
	for _, path := range paths {
		content += contentOf(t, path)
	}
	return content
}

func TestRoundTrip(t *testing.T) {
	common := t.TempDir()
	dir, at := DirOf(common, "p"), time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	assert.Empty(t, texts(t, dir))
	assert.False(t, dir.Running())
	assert.NoDirExists(t, string(dir), "reading creates nothing")

	events := []Event{
		{Version: 1, Seq: 1, At: at, By: Owner, Type: Opened, Text: "a\n\"é\x00,\"sum\":\"00000000\"}"},
		{Version: 1, Seq: 2, At: at, By: Pawl, Type: GateRan, GateRun: &GateRun{
			Gate:    plan.Gate{Run: "a && b", Timeout: time.Minute, KnownFail: &plan.KnownFail{Break: "rm a"}},
			Verdict: Verdict{Result: Fail, Exit: 1, Duration: time.Second},
		}},
		{Version: 1, Seq: 3, At: at, By: Pawl, Type: AttemptEnded, Session: &Session{ResetAt: at, Usage: &Usage{CostUSD: new(0.0)}}},
	}
	require.NoError(t, add(open(t, dir), events...))
	require.NoError(t, add(open(t, dir), notes("not UTF-8: \xff")...))
	var read []Event
	require.NoError(t, Open(dir).Read(func(e *Event) { read = append(read, *e) }))
	require.Len(t, read, 4)
	assert.Equal(t, events, read[:3])
	assert.False(t, read[3].At.IsZero())
	assert.Equal(t, Event{Version: 1, Seq: 4, At: read[3].At, By: Pawl, Type: Noticed, Text: "not UTF-8: \ufffd"}, read[3])
	assert.Equal(t, events[0].Text, dir.Owner())
	assert.Equal(t, []string{"p"}, Known(common))
}

func TestARefusalWritesNothing(t *testing.T) {
	dir, refusal := Dir(t.TempDir()), errors.New("no")
	require.ErrorIs(t, open(t, dir).Append(ignore, func() ([]Event, error) { return notes("a"), refusal }), refusal)
	assert.NoFileExists(t, dir.JournalFile())
}

func TestCutAtEveryByte(t *testing.T) {
	written := []string{"a", "é"}
	whole := slices.Concat(encoded(t, written...)...)
	for size := range len(whole) + 1 {
		cut := whole[:size]
		dir, survivors := holding(t, cut), written[:bytes.Count(cut, []byte("\n"))]
		require.Equal(t, survivors, texts(t, dir))
		require.Equal(t, string(cut), contentOf(t, dir.JournalFile()), "reading changes nothing")

		j := Open(dir)
		require.NoError(t, errors.Join(add(j, notes("next")...), j.Close()))
		require.Equal(t, append(slices.Clone(survivors), "next"), texts(t, dir))
		require.Equal(t, string(cut[bytes.LastIndexByte(cut, '\n')+1:]), setAside(t, dir))
	}
}

func TestDamageIsNamedAndNothingIsOverwritten(t *testing.T) {
	l := encoded(t, "one", "two", "three")
	replaced := func(line []byte, from, to string) []byte { return bytes.Replace(line, []byte(from), []byte(to), 1) }
	const damaged = "journal.jsonl:2: the journal is damaged"
	for name, tc := range map[string]struct {
		lines [][]byte
		want  string
	}{
		"altered":      {[][]byte{l[0], replaced(l[1], "two", "2"), l[2]}, damaged},
		"last altered": {[][]byte{l[0], replaced(l[1], "two", "2")}, damaged},
		"removed":      {[][]byte{l[0], l[2]}, damaged},
		"swapped":      {[][]byte{l[0], l[2], l[1]}, damaged},
		"repeated":     {[][]byte{l[0], l[0], l[1]}, damaged},
		"blank":        {[][]byte{l[0], []byte("\n"), l[1]}, damaged},
		"foreign":      {[][]byte{l[0], encoded(t, "other", "two")[1], l[2]}, damaged},
		"newer":        {[][]byte{l[0], []byte(`{"v":2,"all":"new"}` + "\n"), []byte("torn")}, "journal.jsonl:2: cannot read the journal: it was written by a newer pawl"},
	} {
		t.Run(name, func(t *testing.T) {
			content := slices.Concat(tc.lines...)
			dir := holding(t, content)
			require.ErrorContains(t, Open(dir).Read(ignore), tc.want)
			require.ErrorContains(t, add(open(t, dir), notes("next")...), tc.want)
			assert.Equal(t, string(content), contentOf(t, dir.JournalFile()))
			assert.Empty(t, setAside(t, dir))
		})
	}
}

func TestAJournalThatChangesUnderAWriter(t *testing.T) {
	dir := Dir(t.TempDir())
	j := open(t, dir)
	require.NoError(t, add(j, notes("a")...))
	restored := holding(t, []byte(contentOf(t, dir.JournalFile())))
	require.NoError(t, os.Rename(restored.JournalFile(), dir.JournalFile()))
	require.NoError(t, add(j, notes("b")...))
	assert.Equal(t, []string{"a", "b"}, texts(t, dir))

	require.NoError(t, os.Truncate(dir.JournalFile(), 5))
	require.ErrorContains(t, add(j, notes("c")...), "cut short")
}

func TestAFailedWriteLosesNothing(t *testing.T) {
	// The limit holds for a whole process, the test runner's own files included.
	const inChild = "JOURNAL_TEST_CHILD"
	if os.Getenv(inChild) == "" {
		out, err := proc.Capture(t.Context(), proc.Command{
			Argv: []string{os.Args[0], "-test.v", "-test.run=^" + t.Name() + "$"}, Env: append(os.Environ(), inChild+"=1"),
		})
		require.NoError(t, err, string(out))
		require.Contains(t, string(out), "--- PASS")
		return
	}
	dir := Dir(t.TempDir())
	j := open(t, dir)
	require.NoError(t, add(j, notes("a")...))
	var usual syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	for _, room := range []uint64{uint64(len(contentOf(t, dir.JournalFile()))) + 20, 0} {
		require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: room, Max: usual.Max}))
		err := add(j, notes("no room")...)
		require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual))
		require.ErrorIs(t, err, syscall.EFBIG)
		require.ErrorContains(t, err, "cannot write the journal")
		assert.Equal(t, []string{"a"}, texts(t, dir))
	}
	require.NoError(t, add(j, notes("b")...))
	assert.Equal(t, []string{"a", "b"}, texts(t, dir))
	assert.Len(t, setAside(t, dir), 20)
}

func TestWritersDecideOnAllThatCameBefore(t *testing.T) {
	const writers, rounds = 4, 25
	dir := Dir(t.TempDir())
	var group conc.WaitGroup
	for range writers {
		j, seen := open(t, dir), 0
		count := func(*Event) { seen++ }
		group.Go(func() {
			for range rounds {
				assert.NoError(t, j.Read(count))
				assert.NoError(t, j.Append(count, func() ([]Event, error) { return notes(strconv.Itoa(seen)), nil }))
			}
		})
	}
	group.Wait()
	all := texts(t, dir)
	require.Len(t, all, writers*rounds)
	for i, text := range all {
		require.Equal(t, strconv.Itoa(i), text)
	}
}

func TestLinesLongerThanAChunk(t *testing.T) {
	written := []string{"a", strings.Repeat("x", 2*readChunk+1), "b"}
	torn := strings.Repeat("y", readChunk+1)
	dir := holding(t, append(slices.Concat(encoded(t, written...)...), torn...))
	require.NoError(t, add(open(t, dir), notes("c")...))
	assert.True(t, slices.Equal(append(written, "c"), texts(t, dir)))
	assert.Equal(t, len(torn), len(setAside(t, dir)))
}

func TestOneDriver(t *testing.T) {
	dir := Dir(filepath.Join(t.TempDir(), "p"))
	unlock, err := dir.LockDriver(t.Context())
	require.NoError(t, err)
	assert.True(t, dir.Running())
	_, err = dir.LockDriver(t.Context())
	require.ErrorIs(t, err, ErrRunning)
	require.NoError(t, add(open(t, dir), notes("others may still append")...))

	unlock()
	assert.False(t, dir.Running())
	unlock, err = dir.LockDriver(t.Context())
	require.NoError(t, err)
	unlock()
}

func FuzzRead(f *testing.F) {
	whole := slices.Concat(encoded(f, "a", "b")...)
	for _, seed := range []string{
		"", "\n", `{"v":` + "\n", `{"v":2,` + "\n", `{"v":1,"sum":"00000000"}` + "\n",
		string(whole), string(whole[:len(whole)-9]), string(whole) + "\x00\x00",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		dir, seen := holding(t, content), 0
		err := open(t, dir).Append(func(e *Event) {
			seen++
			require.Equal(t, seen, e.Seq)
		}, func() ([]Event, error) { return notes("next"), nil })
		after := contentOf(t, dir.JournalFile())
		if err != nil {
			require.ErrorContains(t, err, fmt.Sprint(dir.JournalFile(), ":"))
			require.Equal(t, string(content), after)
			return
		}
		require.Len(t, texts(t, dir), bytes.Count(content, []byte("\n"))+1)
		kept := after[:strings.LastIndexByte(after[:len(after)-1], '\n')+1]
		require.Equal(t, string(content), kept+setAside(t, dir))
	})
}
