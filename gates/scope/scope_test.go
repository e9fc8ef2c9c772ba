package scope_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/gates/scope"
	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/store/plan"
)

const source = `
protect = ["golden"]
common_files = ["CHANGELOG.md"]
checks = ["bash ci/check.sh"]
gate = [{ id = "G1", run = "go test ./src", protect = ["src/accept_test.go"] }]
task = [
  { id = "code", title = "t", files = ["src", "ci", "golden", "src/accept_test.go"], gate = "G1" },
  { id = "test", title = "t", files = ["src/accept_test.go", "ci/check.sh", "vendor/node_modules"] },
  { id = "free", title = "t" },
]`

func TestJudge(t *testing.T) {
	p, problems := plan.Parse(plan.Source{ID: "p"}, []byte(source), plan.Options{})
	require.NotNil(t, p, "%v", problems)
	rules := scope.New(p, "plan.toml", []string{".env"})
	const edited, added = false, true
	for _, c := range []struct {
		task, path string
		added      bool
		want       string
	}{
		{"code", "src/deep/a.go", edited, "kept"},
		{"code", "README.md", edited, "outside"},
		{"code", "notes.txt", added, "left out"},
		{"code", "CHANGELOG.md", edited, "kept"},
		{"code", "web/package-lock.json", edited, "kept"},
		{"code", "src/__pycache__/a.pyc", added, "left out"},
		{"code", "src/node_modules/tracked.js", edited, "kept"},
		{"code", "golden/a", edited, "protected"},
		{"code", "golden/b", added, "protected"},
		{"code", "ci/check.sh", edited, "protected"},
		{"code", "src/accept_test.go", edited, "protected"},
		{"test", "src/accept_test.go", added, "kept"},
		{"test", "ci/check.sh", edited, "kept"},
		{"test", "vendor/node_modules/a.js", added, "kept"},
		{"free", "README.md", edited, "kept"},
		{"free", ".env", added, "left out"},
		{"free", ".pawl/config.toml", added, "protected"},
		{"free", "plan.toml", edited, "protected"},
		{"free", "src/accept_test.go", edited, "protected"},
	} {
		v := rules.Judge(p.Task(c.task), []git.Change{{Path: c.path, Added: c.added}})
		sorted := map[string][]git.Change{"kept": v.Kept, "left out": v.LeftOut, "outside": v.Outside, "protected": v.Protected}
		require.Len(t, sorted[c.want], 1, "%+v gave %+v", c, v)
	}
}
