//go:build bench

// Package bench measures the built program beside its baselines. `make bench` runs it; docs/speed.md has the figures.
package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/shared/proc"
)

var scratch string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "pawl-bench-")
	if err != nil {
		panic(err)
	}
	scratch = dir
	code := m.Run()
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

var build sync.Once

// rig is a repository with a home of its own. Its PATH has pawl and the system's tools, and no real agent.
type rig struct {
	b        *testing.B
	top, dir string
	env      []string
}

// newRig makes a repository with that many small files, fifty to a folder.
func newRig(b *testing.B, files int) *rig {
	bin := filepath.Join(scratch, "bin")
	build.Do(func() {
		_, err := proc.Capture(b.Context(), proc.Command{Argv: []string{"go", "build", "-o", bin + "/", "..", "../../pawl-remote"}, Env: append(os.Environ(), "CGO_ENABLED=0")})
		require.NoError(b, err)
		for _, tool := range strings.Fields("git bash sh cat cp rm mkdir sleep sync grep head seq which env unshare node") {
			if path, err := proc.LookPath(tool); err == nil {
				require.NoError(b, os.Symlink(path, filepath.Join(bin, tool)))
			}
		}
	})
	top, err := os.MkdirTemp(scratch, "rig-")
	require.NoError(b, err)
	b.Cleanup(func() { _ = os.RemoveAll(top) })
	r := &rig{b: b, top: top, dir: filepath.Join(top, "repo"), env: []string{"PATH=" + top + "/bin:" + bin, "HOME=" + top, "TOP=" + top, "GIT_CONFIG_NOSYSTEM=1"}}
	r.write("../.gitconfig", "[user]\nname = Bench\nemail = bench@example.com\n[gc]\nauto = 0\n")
	for i := range files {
		r.write(fmt.Sprintf("src/p%d/f%d.txt", i/50, i), strings.Repeat(fmt.Sprintf("line of file %d\n", i), 40))
	}
	r.sh("git init -q -b main && git add -A && git commit -qm Start && git gc -q && cp -a . ../pristine")
	return r
}

func (r *rig) write(path, content string) {
	path = filepath.Join(r.dir, path)
	require.NoError(r.b, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(r.b, os.WriteFile(path, []byte(content), 0o700))
}

func (r *rig) sh(script string) string {
	out, err := proc.Capture(r.b.Context(), proc.Command{Argv: []string{"bash", "-ec", script}, Dir: r.dir, Env: r.env})
	require.NoError(r.b, err, "%s\n%s", script, out)
	return strings.TrimSpace(string(out))
}

// restore goes back to the first commit, with no worktree, journal or write pending.
func (r *rig) restore() {
	r.sh("cd ..; rm -rf repo .local tree; cp -a pristine repo; cd repo; git status -s; sleep 1; git status -s; sync")
}

// contender is one way to do a benchmark's work. Verify must succeed after it.
type contender struct{ script, verify string }

// race times the contenders in turn, each from a cold start, and returns their medians in seconds.
func (r *rig) race(rounds int, contenders ...contender) []float64 {
	times := make([][]float64, len(contenders))
	for range rounds {
		for i, c := range contenders {
			r.restore()
			began := time.Now()
			r.sh(c.script)
			times[i] = append(times[i], time.Since(began).Seconds())
			r.sh(c.verify)
		}
	}
	medians := make([]float64, len(times))
	for i := range times {
		medians[i] = median(times[i])
	}
	return medians
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// show reports a figure beside its baseline and its target. A miss is reported and not failed, as machines differ.
func show(b *testing.B, what string, got, baseline, target float64) {
	verdict := "met"
	if got/baseline > target {
		verdict = "MISSED"
	}
	fmt.Printf("%-58s %8.3f against %8.3f: %5.2fx, target %.2fx, %s\n", what, got, baseline, got/baseline, target, verdict)
	b.ReportMetric(0, "ns/op")
}

// tasks writes tasks T<from> to T<to>, each owning out/T<n>.txt. Extra gives more keys for task n.
func tasks(from, to int, extra func(n int) string) string {
	var plan strings.Builder
	for n := from; n <= to; n++ {
		fmt.Fprintf(&plan, "[[task]]\nid = \"T%d\"\ntitle = \"Write T%[1]d\"\nfiles = [\"out/T%[1]d.txt\"]\n", n)
		if extra != nil {
			plan.WriteString(extra(n) + "\n")
		}
	}
	return plan.String()
}

const (
	agent = `mkdir -p out; echo "$PAWL_TASK" >"out/$PAWL_TASK.txt"`
	check = "test -d src"
)

func withCheck(command, tasks string) string { return fmt.Sprintf("checks = [%q]\n%s", command, tasks) }

// pawl writes a plan of that name, and returns the contender that runs it.
func (r *rig) pawl(name, plan string, count int, agent, flags string) contender {
	r.write("../"+name+".toml", plan)
	return contender{
		script: fmt.Sprintf("pawl run ../%s.toml --agent-cmd '%s' %s >../log 2>&1 || { cat ../log; false; }", name, agent, flags),
		verify: fmt.Sprintf("test $(git ls-tree pawl/%s:out | grep -c .) = %d", name, count),
	}
}
