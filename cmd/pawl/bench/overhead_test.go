//go:build bench

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/shared/proc"
)

// script is the least that a hand-written loop does for 24 tasks, given how it gets and gives back a worktree.
func script(once, before, after string) contender {
	return contender{verify: "test $(git ls-tree plan:out | grep -c .) = 24", script: `
git branch plan; ` + once + `
for n in $(seq 24); do
	` + before + `
	(cd ../tree; PAWL_TASK=T$n bash -c '` + agent + `'; git add -A; git commit -qm T$n; bash -c '` + check + `')
	work=$(git -C ../tree rev-parse HEAD)
	git update-ref refs/heads/plan $(git commit-tree $(git merge-tree --write-tree plan $work) -p plan -m T$n)
	` + after + `
done`}
}

func ownGate(n int) string { return fmt.Sprintf(`check = "test -f out/T%d.txt"`, n) }

// BenchmarkOneJob misses its target where each task has a gate. Under perf, on two AMD EPYC cores, such a task takes about
// 138 ms of CPU time: 33 in git calls that rewrite an index, 28 in about 16 small git calls, 26 in four scans of all files,
// 24 in the driver, 13 in supervisors and shells, and 13 as its share of the first checkouts.
func BenchmarkOneJob(b *testing.B) {
	r := newRig(b, 5000)
	times := r.race(5,
		r.pawl("shared", withCheck(check, tasks(1, 24, nil)), 24, agent, "--jobs 1"),
		r.pawl("own", tasks(1, 24, ownGate), 24, agent, "--jobs 1"),
		script("git worktree add -q --detach ../tree plan", "git -C ../tree reset -q --hard plan; git -C ../tree clean -qfdx", ""),
		script("", "git worktree add -q --detach ../tree plan", "git worktree remove --force ../tree"))
	show(b, "24 tasks, one check; pooled script (s)", times[0], times[2], 1.5)
	show(b, "24 tasks, one check; a worktree per task (s)", times[0], times[3], 0.5)
	show(b, "24 tasks, a gate each; pooled script (s)", times[1], times[2], 1.25)
	show(b, "24 tasks, a gate each; a worktree per task (s)", times[1], times[3], 0.5)
}

const ralphyVersion = "4.7.2"

// scriptedClaude does the task that its prompt names, and commits, as ralphy expects of its agent.
const scriptedClaude = `#!/usr/bin/env bash
[[ "$* $(cat)" =~ Write\ (T[0-9]+) ]] && PAWL_TASK=${BASH_REMATCH[1]}
` + agent + `; git add out; git commit -qm "$PAWL_TASK"
echo '{"type":"result","subtype":"success","is_error":false,"result":"done","usage":{"input_tokens":1,"output_tokens":1}}'
`

func BenchmarkFourJobs(b *testing.B) {
	cache, err := os.UserCacheDir()
	require.NoError(b, err)
	prefix := filepath.Join(cache, "pawl-bench", "ralphy-"+ralphyVersion)
	_, err = proc.Capture(b.Context(), proc.Command{Argv: []string{"npm", "install", "--silent", "--ignore-scripts", "--prefix", prefix, "ralphy-cli@" + ralphyVersion}})
	require.NoError(b, err)

	r := newRig(b, 5000)
	r.write("../bin/claude", scriptedClaude)
	yaml := "tasks:\n"
	for n := 1; n <= 24; n++ {
		yaml += fmt.Sprintf("  - title: Write T%d now\n    completed: false\n    parallel_group: 1\n", n)
	}
	r.write("../pristine/tasks.yaml", yaml)
	r.sh("cd ../pristine; git add tasks.yaml; git commit -qm Plan")
	times := r.race(3, r.pawl("shared", withCheck(check, tasks(1, 24, nil)), 24, agent, "--jobs 4"), contender{
		script: fmt.Sprintf("unshare -rn node %q --yaml tasks.yaml --parallel --max-parallel 4 --no-tests --no-lint --no-browser </dev/null", prefix+"/node_modules/ralphy-cli/bin.js"),
		verify: "test $(git ls-tree main:out | grep -c .) = 24",
	})
	show(b, "24 tasks, four jobs; ralphy-cli (s)", times[0], times[1], 0.4)
}

// BenchmarkLargeRepository misses its target. At 50,000 files a task takes about 300 ms of CPU time: 130 in two scans, 73 in
// four rewrites of an index, and 60 in listing the files to work out the set-up. Only about 35 ms does not grow with the
// repository. A worktree that keeps files, and a repository with core.ignoreCase, leave the whole comparison to git, which
// is slower still.
//
// Notices from the kernel cannot replace the scans. A watch on a folder misses an edit through a hard link from outside,
// and a watch on each file would use up the user's limit.
func BenchmarkLargeRepository(b *testing.B) {
	const few, many = 8, 48
	furtherTask := func(files int) (seconds float64) {
		r := newRig(b, files)
		times := r.race(3,
			r.pawl("few", withCheck(check, tasks(1, few, nil)), few, agent, "--jobs 1"),
			r.pawl("many", withCheck(check, tasks(1, many, nil)), many, agent, "--jobs 1"))
		fmt.Printf("%d files: %d tasks with their first checkouts take %.1f s\n", files, few, times[0])
		return (times[1] - times[0]) / (many - few)
	}
	small := furtherTask(5000)
	show(b, "a further task, 50,000 files; 5,000 files (s)", furtherTask(50_000), small, 2)
}
