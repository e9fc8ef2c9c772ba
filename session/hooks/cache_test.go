package hooks

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/shared/paths"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/state"
)

// checkoutWithJournal has the one plan shop.
func checkoutWithJournal(t *testing.T) (Checkout, func(journal.Event)) {
	root := paths.Real(t.TempDir())
	k := Checkout{Root: root, CommonDir: root + "/.git"}
	store, err := state.Open(journal.DirOf(k.CommonDir, "shop"), "plan.toml")
	require.NoError(t, err)
	t.Cleanup(func() { _ = store.Close() })
	record := func(event journal.Event) { require.NoError(t, store.Record(event)) }
	record(journal.Event{Type: journal.LifecycleChanged, Lifecycle: journal.Active})
	return k, record
}

func TestPlansAreReadAgainOnlyWhenTheyMayHaveChanged(t *testing.T) {
	k, record := checkoutWithJournal(t)
	put := func(name, content string) {
		require.NoError(t, os.WriteFile(k.Root+"/"+name, []byte(content), 0o600))
		require.NoError(t, os.Chtimes(k.Root+"/"+name, time.Time{}, time.Now().Add(-time.Hour)))
	}
	reloads := func(briefs bool) (loaded bool) {
		plans, err := k.activePlans([]string{"shop"}, func(Checkout, bool) ([]ActivePlan, error) {
			loaded = true
			return []ActivePlan{{Sources: []string{k.Root + "/rule.md"}}}, nil
		}, briefs)
		require.NoError(t, err)
		require.Len(t, plans, 1)
		return loaded
	}
	for _, step := range []struct {
		name          string
		do            func()
		rules, briefs bool
	}{
		{"the first call", func() {}, true, true},
		{"nothing", func() {}, false, false},
		{"an event", func() { record(journal.Event{Type: journal.Noticed, Text: "lifecycle_changed"}) }, false, true},
		{"a new stage", func() { record(journal.Event{Type: journal.LifecycleChanged, Lifecycle: journal.OnHold}) }, true, true},
		{"the plan's file", func() { put("plan.toml", "new") }, true, true},
		{"a rule's file", func() { put("rule.md", "new") }, true, true},
		{"a journal cut short", func() { require.NoError(t, os.Truncate(k.journal("shop"), 0)) }, true, true},
	} {
		step.do()
		assert.Equal(t, step.rules, reloads(false), "rules after %s", step.name)
		assert.Equal(t, step.briefs, reloads(true), "briefs after %s", step.name)
	}
}

func TestAPanicIsAnErrorAndSaysNothing(t *testing.T) {
	k, _ := checkoutWithJournal(t)
	var out strings.Builder
	err := Serve("stop", Options{}, func(Checkout, bool) ([]ActivePlan, error) { panic("oh no") }, strings.NewReader(fmt.Sprintf(`{"cwd":%q}`, k.Root)), &out)
	require.EqualError(t, err, "oh no")
	assert.Empty(t, out.String())
}
