package plan_test

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/pawl-run/pawl/store/plan"
)

func TestFormatKeepsAnyText(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	pieces := rapid.SliceOf(rapid.SampledFrom([]string{"'", "'''", `"`, `"""`, `\`, "\n", "\r", "\t", "\x1b", "é", "a", "[[task]]", "#"}))
	rapid.Check(t, func(t *rapid.T) {
		task := plan.Task{ID: "A", Title: "t", Check: "make", Prompt: strings.Join(pieces.Draw(t, "prompt"), ""), Parallel: new(false), Timeout: time.Minute}
		read, problems := plan.Parse(plan.Source{}, plan.Format(&plan.Plan{Tasks: []*plan.Task{&task}}), plan.Options{})
		require.Empty(t, problems)
		require.Equal(t, task, *read.Tasks[0])
	})
}

func TestEditsKeepCommentsAndLineEnds(t *testing.T) {
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	source := plan.Source{ID: "p", Name: "plan.toml", Path: filepath.Join(t.TempDir(), "plan.toml")}
	require.NoError(t, os.WriteFile(source.Path, []byte(crlf("# mine\n[[condition]]\nid = 'C9'\nstatement = '''\ntwo\nlines'''\n\n# also mine")), 0o600))
	file, err := plan.Edit(source)
	require.NoError(t, err)
	require.NoError(t, file.DropCondition("C9"))
	require.Equal(t, "C10", file.NextID("C"))
	require.NoError(t, file.Add(&plan.Plan{Gates: []*plan.Gate{{ID: "G1", Run: "make", KnownFail: &plan.KnownFail{Break: "rm a"}}}}))
	require.NoError(t, file.Save())
	saved, err := os.ReadFile(source.Path)
	require.NoError(t, err)
	require.Equal(t, crlf("# mine\n# dropped: [[condition]]\n# dropped: id = 'C9'\n# dropped: statement = '''\n# dropped: two\n# dropped: lines'''\n\n"+
		"# also mine\n\n[[gate]]\nid = \"G1\"\nrun = \"make\"\nknown_fail = { break = \"rm a\" }\n"), string(saved))
}

func TestSchemaIsStrictAboutKeys(t *testing.T) {
	type schema struct {
		Properties           map[string]schema
		Items                *schema
		Required             []string
		AdditionalProperties json.RawMessage
	}
	data, err := plan.Schema()
	require.NoError(t, err)
	var top schema
	require.NoError(t, json.Unmarshal(data, &top))
	task := top.Properties["task"].Items
	require.Contains(t, task.Properties, "fails_first")
	require.Equal(t, []string{"id", "title"}, task.Required)
	require.JSONEq(t, "false", string(task.AdditionalProperties))
}
