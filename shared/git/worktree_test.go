package git_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sourcegraph/conc"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/shared/gittest"
)

const project = `
mkdir src docs; echo a > a; echo b > src/b; echo d > docs/d; printf '*.log\nbuild/\n' > .gitignore; save first
git checkout -qb other; echo other > other; echo theirs > a; save
git checkout -q main; echo newer > newer; save second; git branch pawl/plan
`

func open(t *testing.T, dir string) *git.Repo {
	t.Helper()
	repo, err := git.Open(t.Context(), dir)
	require.NoError(t, err)
	return repo
}

// loan is a worktree that was reset to the user's HEAD.
type loan struct {
	*git.Worktree
	t             *testing.T
	repo          *git.Repo
	start, rescue string
}

func lend(t *testing.T, root string) *loan {
	t.Helper()
	repo := open(t, root)
	l := &loan{
		Worktree: repo.Worktree(filepath.Join(filepath.Dir(root), "lent")), t: t, repo: repo,
		start: gittest.Sh(t, root, "git rev-parse HEAD"), rescue: filepath.Join(filepath.Dir(root), "rescue"),
	}
	require.True(t, l.reset())
	return l
}

func (l *loan) sh(script string) string { return gittest.Sh(l.t, l.Dir, script) }

func (l *loan) reset(keep ...string) (fresh bool) {
	fresh, err := l.Reset(l.t.Context(), l.start, keep)
	require.NoError(l.t, err)
	return fresh
}

func (l *loan) snapshot(skip ...string) git.Snapshot {
	snap, err := l.Snapshot(l.t.Context(), l.start, "work", l.rescue, func(path string) bool {
		return strings.Contains(" "+strings.Join(skip, " ")+" ", " "+path+" ")
	})
	require.NoError(l.t, err)
	gittest.Sh(l.t, l.repo.Root, "git merge-base --is-ancestor "+l.start+" "+snap.Commit)
	return snap
}

// changes lists what a commit changed since the start, as "+added -deleted ~edited".
func (l *loan) changes(commit string) string {
	changes, err := l.repo.Diff(l.t.Context(), l.start, commit)
	require.NoError(l.t, err)
	return summary(changes)
}

func summary(changes []git.Change) string {
	var words []string
	for _, change := range changes {
		sign := "~"
		if change.Added {
			sign = "+"
		} else if change.Deleted {
			sign = "-"
		}
		words = append(words, sign+change.Path)
	}
	return strings.Join(words, " ")
}

const (
	listFiles = `find . -path ./.git -prune -o -print | LC_ALL=C sort`
	userState = listFiles + `; find . -name .git -prune -o -type f -exec cksum {} + | sort; git rev-parse HEAD; cksum < "$(git rev-parse --git-path index)"`
)

func TestWhateverABorrowerDoesIsSavedAndThenUndone(t *testing.T) {
	const commitC = "echo c > c; save; "
	for name, tc := range map[string]struct {
		does, want, moved, skip, incomplete string
		strays                              int
	}{
		"nothing":                 {does: "git status"},
		"edits":                   {does: "echo x > a; rm src/b; echo n > src/n; chmod +x newer; echo i > i.log", want: "~a ~newer -src/b +src/n"},
		"same-size edit":          {does: "touch -r a ../then; echo z > a; touch -r ../then a", want: "~a"},
		"file and folder swapped": {does: "rm -r a src; mkdir a; echo x > a/x; echo x > src", want: "-a +a/x +src -src/b"},
		"odd names":               {does: `touch -- '-n' ':(top)x' '*' $'new\nline' 'é "q"'`, want: "+* +-n +:(top)x +new\nline +é \"q\""},
		"name that git refuses":   {does: "mkdir .GIT2 git~1; touch git~1/x n", want: "+n", incomplete: "git~1"},

		"new branch":        {does: commitC + "git checkout -qb mine; echo u > u", want: "+c +u"},
		"older commit":      {does: commitC + "git checkout -q main~1; echo u > u", want: "+c +u"},
		"the plan's branch": {does: commitC + "git checkout -q pawl/plan; echo u > u", want: "+c +u"},
		"two branches":      {does: "git checkout -qb x; " + commitC + "git checkout -qb y main; echo y > y; save; echo u > u", want: "+c +u +y"},
		"without reflogs":   {does: "git config core.logAllRefUpdates false; " + commitC + "git checkout -q --detach main", want: "+c"},
		"peek":              {does: "git checkout -qb x; " + commitC + "git checkout -q other; git checkout -q x; echo u > u", want: "+c +u"},
		"peek, then amend":  {does: "git checkout -qb x; " + commitC + "git checkout -q other; git checkout -q x; git mv c e; git commit -q --amend -m e", want: "+e"},
		"revert left":       {does: "git revert --no-edit HEAD; git checkout -q pawl/plan", want: "-newer"},
		"dropped by reset":  {does: commitC + "git reset -q --hard HEAD~1; echo u > u", want: "+u"},
		"clashing branches": {does: "echo 1 > a; save; git checkout -q pawl/plan; echo 2 > a", want: "~a", strays: 1},
		"unborn branch":     {does: "echo 1 > a; save; git checkout -q --orphan x; echo 2 > a", want: "~a", strays: 1},
		"unfinished rebase": {does: "echo mine > a; save; " + commitC + "git rebase other || true", want: "~a +other", strays: 1},

		"force-added":        {does: "mkdir build; touch i.log j.log build/x build/y; git add -f i.log build/x", want: "+build/x +i.log"},
		"no longer tracked":  {does: "git rm -q --cached a; echo /a >> .gitignore", want: "~.gitignore -a"},
		"skip-worktree":      {does: "git update-index --skip-worktree a; git update-index --assume-unchanged src/b; echo x > a; echo x > src/b", want: "~a ~src/b"},
		"sparse checkout":    {does: "echo x > docs/d; save; echo y > src/b; git sparse-checkout set src", want: "~docs/d ~src/b"},
		"sparse index":       {does: "git sparse-checkout set --sparse-index src; echo y > src/b", want: "~src/b"},
		"index.lock":         {does: `echo x > a; cd "$(git rev-parse --git-dir)"; touch index.lock HEAD.lock`, want: "~a"},
		"corrupt index":      {does: `echo x > a; cd "$(git rev-parse --git-dir)"; rm index; echo junk > index; echo junk > HEAD`, want: "~a"},
		"deleted .git":       {does: commitC + "rm .git; echo u > u", want: "+c +u"},
		"pruned":             {does: commitC + `rm .git; echo u > u; git -C "../my repo" worktree prune`, want: "+c +u"},
		"deleted worktree":   {does: commitC + "echo s > s; git add s; cd ..; rm -rf lent", want: "+c +s", incomplete: "deleted"},
		"init at the top":    {does: "rm .git; git init -q; echo u > u", want: "+u", moved: ".git"},
		"commit at the top":  {does: "rm .git; git init -q; " + commitC, want: "+c", moved: ".git"},
		"init in tracked":    {does: "cd src; git init -q; echo u > u", want: "+src/u", moved: "src/.git"},
		"commit in tracked":  {does: "cd src; git init -q; " + commitC, want: "+src/c", moved: "src/.git"},
		"init in new":        {does: "git init -q n; echo u > n/u", want: "+n/u", moved: "n/.git"},
		"commit in new":      {does: "git init -q :n; (cd :n; " + commitC + "); save", want: "+:n/c", moved: ":n/.git"},
		"init in ignored":    {does: "git init -q build/dep; echo u > build/dep/u"},
		"commit in ignored":  {does: "git init -q build; cd build; " + commitC},
		"link to user":       {does: `ln -s "../my repo" user; mkdir build; ln -s "../../my repo/src" build/src`, want: "+user"},
		"link over a folder": {does: `rm -r src a; ln -s "../my repo/src" src; ln -s "../my repo/a" a`, want: "~a +src -src/b"},

		"skip ignored":     {does: "mkdir build; touch build/x s.log u", skip: "build s.log", want: "+u"},
		"skip not ignored": {does: "mkdir -p deps/x n; touch deps/x/y n/.env n/u '[e]' e", skip: "deps n/.env [e]", want: "+e +n/u"},
		"skip tracked":     {does: "echo x > a; echo x > src/b; touch src/n", skip: "a src", want: "~a ~src/b"},
		"skip staged":      {does: "mkdir build; touch build/x .env; git add -f build .env", skip: "build .env"},
	} {
		t.Run(name, func(t *testing.T) {
			root := gittest.New(t, project+"echo edit > docs/d; git add docs; echo mine > src/untracked")
			user := gittest.Sh(t, root, userState)
			l := lend(t, root)
			files := l.sh(listFiles)

			l.sh(tc.does)
			snap := l.snapshot(tc.skip)
			assert.Equal(t, tc.want, l.changes(snap.Commit))
			assert.Len(t, snap.Strays, tc.strays)
			assert.Equal(t, tc.moved, strings.Join(snap.Moved, " "))
			if tc.moved != "" {
				assert.FileExists(t, filepath.Join(l.rescue, tc.moved, "HEAD"))
			}
			assert.Equal(t, tc.incomplete != "", snap.Incomplete != "", snap.Incomplete)
			assert.Contains(t, snap.Incomplete, tc.incomplete)
			assert.Equal(t, tc.want, l.changes(l.snapshot(tc.skip).Commit), "saving again, as after a crash")

			l.reset()
			assert.Equal(t, files, l.sh(listFiles))
			assert.Equal(t, "## HEAD (no branch)\n"+l.start, l.sh("git status --short --branch --ignored; git rev-parse HEAD"))
			l.sh("git commit -q --allow-empty -m next; git add -A")
			assert.Empty(t, l.changes(l.snapshot().Commit), "the next borrower inherits nothing")
			assert.Equal(t, user, gittest.Sh(t, root, userState))
		})
	}
}

func TestResetWithoutASnapshot(t *testing.T) {
	for name, does := range map[string]string{
		"same-size edit":         "echo z > a",
		"nested repositories":    "git init -q src; git init -q n; (cd n; save)",
		"moved and linked":       "mv src moved; ln -s moved src",
		"link to the user":       `rm -r src; ln -s "../my repo/src" src`,
		"read-only folder":       "mkdir -p n/m; touch n/m/x; chmod 500 n/m n",
		"worktree is now a link": `cd ..; rm -rf lent; ln -s "my repo" lent`,
	} {
		t.Run(name, func(t *testing.T) {
			root := gittest.New(t, project+"git init -q src")
			l := lend(t, root)
			user, files := gittest.Sh(t, root, userState), l.sh(listFiles)
			// Only files that are older than the index are judged by their metadata alone.
			l.sh("touch -t 202001010000 src/b")
			require.NoError(t, l.Overlay(t.Context(), l.start))
			l.sh(does)
			l.reset()
			assert.Equal(t, files, l.sh(listFiles))
			assert.Equal(t, "a\nb", l.sh("cat a src/b"))
			assert.Equal(t, user, gittest.Sh(t, root, userState))
		})
	}
}

func TestResetMovesNoBranch(t *testing.T) {
	l := lend(t, gittest.New(t, project))
	plan := l.start
	l.sh("git checkout -q pawl/plan")
	l.start = l.sh("git rev-parse other")
	assert.False(t, l.reset())
	assert.Equal(t, plan+"\n"+l.start+"\ntheirs", l.sh("git rev-parse pawl/plan HEAD; cat a"))
}

func TestResetKeepsWhatMatches(t *testing.T) {
	l := lend(t, gittest.New(t, project))
	l.sh("mkdir -p {x,y,z,src}/cache 'app/[id]'; touch {x,y,z,src}/{cache/f,junk} 'app/[id]/k' k src/k")
	l.reset("{x,y,src}/cache", "app/[id]", "k")
	assert.Equal(t, "app/[id]/k k src/cache/f x/cache/f y/cache/f", l.sh("git ls-files --others | xargs"))
	assert.NoDirExists(t, filepath.Join(l.Dir, "z"))
}

func TestOverlayIsStagedWorkThatIsSavedAgain(t *testing.T) {
	l := lend(t, gittest.New(t, project))
	l.sh("echo x > a; rm src/b; touch n f.log; git add -f f.log")
	saved := l.snapshot().Commit
	l.reset()
	require.NoError(t, l.Overlay(t.Context(), saved))
	assert.Equal(t, "M  a\nA  f.log\nA  n\nD  src/b", l.sh("git status --short"))
	assert.Equal(t, "~a +f.log +n -src/b", l.changes(l.snapshot().Commit))
}

func TestSnapshotOfAWorktreeThatLeftNoTrace(t *testing.T) {
	l := lend(t, gittest.New(t, project))
	l.sh("git worktree remove --force .")
	_, err := l.Snapshot(t.Context(), l.start, "work", l.rescue, func(string) bool { return false })
	require.ErrorContains(t, err, "is gone")
	assert.True(t, l.reset())
}

func TestSnapshotNamesAnUnreadableFolder(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root reads everything")
	}
	l := lend(t, gittest.New(t, project))
	l.sh("mkdir n build; touch n/x; chmod 0 n build")
	assert.Equal(t, "pawl may not read n", l.snapshot().Incomplete)
	l.reset()
}

func TestKindsOfUserRepository(t *testing.T) {
	const replaceBy = `cd ..; mv "my repo" origin; `
	for name, script := range map[string]string{
		"sparse":          project + "git sparse-checkout set --sparse-index docs",
		"sparse, by hand": project + "git config core.sparseCheckout true; echo /docs > .git/info/sparse-checkout; git read-tree -mu HEAD",
		"shallow":         project + replaceBy + `git clone -q --depth 1 "file://$PWD/origin" "my repo"`,
		"linked":          project + replaceBy + `git -C origin worktree add -qb topic "../my repo"`,
		"linked to bare":  project + replaceBy + `git clone -q --bare origin bare; git -C bare worktree add -q "../my repo" main`,
		"SHA-256":         "rm -rf .git; git init -q --object-format=sha256" + project,
		"failing hooks":   project + `for h in post-checkout reference-transaction post-index-change; do printf '#!/bin/sh\ntouch "%s/ran"; exit 1' "$PWD" > .git/hooks/$h; chmod +x .git/hooks/$h; done`,
		"autocrlf":        project + `printf 'dos\r\n' > dos; save; git config core.autocrlf true; git config core.safecrlf true`,
		"split index":     project + "git config core.splitIndex true; git config feature.manyFiles true",
	} {
		t.Run(name, func(t *testing.T) {
			root := gittest.New(t, script)
			user := gittest.Sh(t, root, userState)
			l := lend(t, root)
			assert.Empty(t, l.changes(l.snapshot().Commit))
			l.sh(`git() { command git -c core.hooksPath=/dev/null -c core.safecrlf=false "$@"; }
				test -f src/b; echo x > src/b; save; git checkout -q --detach HEAD~1; echo u > u`)
			saved := l.snapshot().Commit
			assert.Equal(t, "~src/b +u", l.changes(saved))

			changes, err := l.repo.Diff(t.Context(), l.start, saved)
			require.NoError(t, err)
			undone, err := l.repo.Undo(t.Context(), saved, changes[1:])
			require.NoError(t, err)
			assert.Equal(t, "~src/b", l.changes(undone))

			assert.False(t, l.reset())
			assert.Empty(t, l.sh("git -c core.hooksPath=/dev/null status --short"))
			assert.Equal(t, user, gittest.Sh(t, root, userState))
		})
	}
}

const withSubmodules = `
(cd ..; git init -q inner; cd inner; echo i > i; save; cd ..; git init -q lib; cd lib; echo l > l; git submodule -q add ../inner; save)
git submodule -q add ../lib libs/lib; git submodule -q add ../inner unused; git submodule -q update --init --recursive
echo a > a; save; git submodule -q deinit unused
`

func TestWorkInASubmoduleIsReportedAndThenUndone(t *testing.T) {
	root := gittest.New(t, withSubmodules)
	user := gittest.Sh(t, root, userState+"; cat .git/config")
	l := lend(t, root)
	for does, where := range map[string]string{
		"echo x > libs/lib/l":            "libs/lib",
		"echo x > libs/lib/inner/i":      "libs/lib",
		"cd libs/lib; touch n; save":     "libs/lib",
		"rm .gitmodules; touch unused/n": "unused",
	} {
		l.sh(does)
		assert.Equal(t, "it has work inside the submodule "+where, l.snapshot().Incomplete, does)
		assert.False(t, l.reset())
		assert.Equal(t, "l\ni", l.sh("cat libs/lib/l libs/lib/inner/i; ls -A unused; git status --short"))
		snap := l.snapshot()
		assert.Empty(t, snap.Incomplete+l.changes(snap.Commit)+strings.Join(snap.Moved, ""))
	}

	l.sh(`rm -rf libs; ln -s "../my repo/libs" libs`)
	l.reset()
	assert.Equal(t, user, gittest.Sh(t, root, userState+"; cat .git/config"))

	l.sh("git submodule -q update --init unused")
	l.reset()
	assert.FileExists(t, filepath.Join(l.Dir, "unused/i"), "what a set-up fetched stays")
	assert.Empty(t, l.snapshot().Incomplete)

	missing := gittest.Sh(t, root, "git update-index --cacheinfo 160000,"+l.start+",libs/lib; git commit -qm bump; git rev-parse HEAD")
	_, err := l.Reset(t.Context(), missing, nil)
	require.ErrorIs(t, err, git.ErrSubmodule)
}

func TestSetAsideAndRemoveTouchOnlyTheirOwn(t *testing.T) {
	root := gittest.New(t, project+"git worktree add -q --detach ../away/lent; rm -r ../away")
	l := lend(t, root)
	l.sh("echo work > w")
	require.NoError(t, l.SetAside(l.rescue))
	assert.True(t, l.reset())
	assert.FileExists(t, filepath.Join(l.rescue, "w"))
	assert.NoFileExists(t, filepath.Join(l.rescue, ".git"))
	require.NoError(t, l.Remove())
	assert.NoDirExists(t, l.Dir)
	assert.Equal(t, "lent", gittest.Sh(t, root, "ls .git/worktrees"), "the user's, though it could be pruned")
}

func TestSixteenWorktreesAtOnce(t *testing.T) {
	root := gittest.New(t, project)
	repos := []*git.Repo{open(t, root), open(t, root), open(t, root)}
	var group conc.WaitGroup
	for i := range 16 {
		group.Go(func() {
			repo := repos[i%len(repos)]
			tree := repo.Worktree(filepath.Join(filepath.Dir(root), fmt.Sprint(i), "same-name"))
			for range 2 {
				assert.NoError(t, tree.Remove())
				_, err := tree.Reset(t.Context(), "main", nil)
				assert.NoError(t, err)
				dirs, err := repo.CheckedOutAt(t.Context(), "main")
				assert.NoError(t, err)
				assert.Equal(t, []string{root}, dirs)
			}
			assert.FileExists(t, filepath.Join(tree.Dir, "src/b"))
		})
	}
	group.Wait()
	assert.Equal(t, "17", gittest.Sh(t, root, "git worktree list | wc -l"))
}

func TestAGlimpseHasTheWorkSoFarAndDisturbsNothing(t *testing.T) {
	l := lend(t, gittest.New(t, project))
	l.sh(`echo edited > a; rm src/b; echo new > new; echo staged > staged; git add staged
		echo x > out.log; echo secret > .env; git init -q inner; echo y > inner/y`)
	before := l.sh("git status --porcelain; ls -A . inner")
	tree, err := l.Glimpse(t.Context(), func(path string) bool { return path == ".env" })
	require.NoError(t, err)
	assert.Equal(t, "M\ta\nA\tnew\nD\tsrc/b\nA\tstaged", l.sh("git diff --name-status HEAD "+tree))
	assert.Equal(t, before, l.sh("git status --porcelain; ls -A . inner"))
	assert.Equal(t, "y", l.sh("git show "+l.snapshot(".env").Commit+":inner/y"))
}
