package git_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/shared/git"
	"github.com/pawl-run/pawl/shared/gittest"
)

// must is for calls whose failure would make the rest of a test meaningless.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestOpen(t *testing.T) {
	root := gittest.New(t, "mkdir sub")
	t.Setenv("GIT_DIR", filepath.Join(root, "elsewhere"))
	repo := open(t, filepath.Join(root, "sub"))
	assert.Equal(t, root, repo.Root)
	assert.Equal(t, filepath.Join(root, ".git"), repo.CommonDir)
	assert.Empty(t, must(repo.Resolve(t.Context(), "HEAD")), "there are no commits")
	assert.Empty(t, must(repo.Resolve(t.Context(), "--all")))
	assert.Equal(t, "main", must(repo.CurrentBranch(t.Context())))
	assert.Contains(t, must(git.Version(t.Context())), "git version")

	t.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(filepath.Dir(root)))
	_, err := git.Open(t.Context(), filepath.Dir(root))
	require.ErrorContains(t, err, "git init")
}

func TestInitAndReadTheCheckout(t *testing.T) {
	ctx := t.Context()
	root := gittest.New(t, "rm -rf .git; touch a b")
	repo := must(git.Init(ctx, root))
	require.NoError(t, repo.Configure(ctx, "user.name", "Demo"))
	require.NoError(t, repo.CommitAll(ctx, "first"))
	first := must(repo.Resolve(ctx, "main"))
	gittest.Sh(t, root, "save second; save third; echo x > a; git stash -q; git mv a c; echo x > b; mkdir d; touch 'd/e f'; git checkout -q --detach")

	assert.ElementsMatch(t, []string{"a", "b", "c", "d/e f"}, must(repo.Uncommitted(ctx)))
	assert.Equal(t, []string{must(repo.Resolve(ctx, "stash"))}, must(repo.Stashes(ctx)))
	assert.Equal(t, []string{"a", "b"}, must(repo.TopFiles(ctx, first)))
	assert.Empty(t, must(repo.CurrentBranch(ctx)))
	assert.True(t, must(repo.IsAncestor(ctx, first, "main")))
	assert.False(t, must(repo.IsAncestor(ctx, "main", first)))
	history := must(repo.History(ctx, first, "main"))
	require.Len(t, history, 2)
	assert.Equal(t, git.Commit{ID: must(repo.Resolve(ctx, "main")), Tree: must(repo.Tree(ctx, first)), Subject: "third"}, history[1])
}

func TestTreeIsAnIDHoweverTheCommitWasMade(t *testing.T) {
	repo := open(t, gittest.New(t, project))
	commit := must(repo.CommitTree(t.Context(), git.Pawl, "main^{tree}", "copy"))
	assert.Equal(t, gittest.Sh(t, repo.Root, "git rev-parse 'main^{tree}'"), must(repo.Tree(t.Context(), commit)))
}

func TestMerge(t *testing.T) {
	repo := open(t, gittest.New(t, project+`
		git checkout -qb clash; echo ours > a; save
		git checkout -qb moved main; git mv src lib; save
		git checkout -qb added main; echo n > src/n; save`))
	tree, conflicts, err := repo.Merge(t.Context(), "moved", "added")
	require.NoError(t, err)
	assert.Empty(t, conflicts)
	assert.Equal(t, "+lib/b -src/b +src/n", summary(must(repo.Diff(t.Context(), "main", tree))))

	tree, conflicts, err = repo.Merge(t.Context(), "clash", "other")
	require.NoError(t, err)
	assert.Equal(t, []string{"a"}, conflicts)
	assert.Equal(t, []string{"a"}, must(repo.NewConflictMarkers(t.Context(), "main", tree)))

	_, _, err = repo.Merge(t.Context(), "main", "missing")
	require.ErrorContains(t, err, "missing")
}

func TestUndo(t *testing.T) {
	ctx := t.Context()
	repo := open(t, gittest.New(t, project+"rm -r a src; mkdir a; echo x > a/x; echo x > src; chmod +x newer; ln -sf a docs/d; save"))
	changes := must(repo.Diff(ctx, "main~1", "main"))
	require.Equal(t, "-a +a/x ~docs/d ~newer +src -src/b", summary(changes))
	for want, undo := range map[string][]git.Change{
		"":                                   changes,
		"~docs/d ~newer +src -src/b":         changes[:2],
		"-a +a/x ~docs/d ~newer":             changes[4:],
		"-a ~docs/d ~newer -src/b":           {changes[1], changes[4]},
		"~docs/d ~newer":                     {changes[0], changes[5]},
		"-a +a/x ~docs/d ~newer +src -src/b": nil,
	} {
		assert.Equal(t, want, summary(must(repo.Diff(ctx, "main~1", must(repo.Undo(ctx, "main", undo))))))
	}
}

func TestNewConflictMarkers(t *testing.T) {
	repo := open(t, gittest.New(t, `
		markers() { printf "<<<<<<< ours$1\na$1\n=======$1\nb$1\n>>>>>>> theirs$1\n"; }
		for f in old-edited old-and-new mended; do markers > $f; done; echo 'lock -diff' > .gitattributes; save
		markers > new; markers '\r' > crlf; markers > lock; printf '<<<<<<<\r\n' > bare-crlf; printf 'x\n>>>>>>>' > unended
		{ echo top; markers; } > old-edited; markers >> old-and-new; echo fine > mended
		printf 'Heading\n=======\n <<<<<<< indented\n>>>>>>>> eight\n' > heading.md; save`))
	assert.Equal(t, []string{"bare-crlf", "crlf", "lock", "new", "old-and-new", "unended"},
		must(repo.NewConflictMarkers(t.Context(), "main~1", "main")))
}

func TestMoveRefComparesAndSwaps(t *testing.T) {
	ctx := t.Context()
	repo := open(t, gittest.New(t, project))
	main, other, ref := must(repo.Resolve(ctx, "main")), must(repo.Resolve(ctx, "other")), git.BranchRef("x")
	require.NoError(t, repo.MoveRef(ctx, ref, main, "", "create"))
	require.Error(t, repo.MoveRef(ctx, ref, other, "", "it exists"))
	require.Error(t, repo.MoveRef(ctx, ref, other, other, "it is elsewhere"))
	assert.Equal(t, main, must(repo.Resolve(ctx, ref)))

	gittest.Sh(t, repo.Root, "git symbolic-ref "+ref+" refs/heads/main")
	require.NoError(t, repo.MoveRef(ctx, ref, other, main, "move"))
	assert.Equal(t, other, must(repo.Resolve(ctx, ref)))
	assert.Equal(t, main, must(repo.Resolve(ctx, "main")))
}

func TestBreakRefLocks(t *testing.T) {
	repo := open(t, gittest.New(t, project+`cd .git/refs; mkdir -p pawl/p/attempts
		touch -t 202001010000 heads/pawl/plan.lock heads/main.lock pawl/p/attempts/1.lock`))
	for prefix, ref := range map[string]string{"refs/heads/pawl/plan": "refs/heads/pawl/plan", "refs/pawl/p": "refs/pawl/p/attempts/1", "refs/none": "refs/none"} {
		require.NoError(t, repo.BreakRefLocks(prefix))
		require.NoError(t, repo.SetRef(t.Context(), ref, "other"))
	}
	assert.FileExists(t, filepath.Join(repo.CommonDir, "refs/heads/main.lock"))
}

func TestCommitter(t *testing.T) {
	ctx := t.Context()
	repo := open(t, gittest.New(t, project))
	assert.Equal(t, git.User, must(repo.Committer(ctx)))

	gittest.Sh(t, repo.Root, `printf '#!/bin/sh\necho no pinentry >&2; exit 2\n' > ../gpg; chmod +x ../gpg
		git config gpg.program "$PWD/../gpg"; git config commit.gpgSign yes`)
	_, err := repo.Committer(ctx)
	require.ErrorContains(t, err, "signing does not work unattended")

	gittest.Sh(t, repo.Root, `cat > ../gpg <<-'END'
		#!/bin/sh
		cat > /dev/null; printf '\n[GNUPG:] SIG_CREATED D\n' >&2; echo sealed
		END`)
	require.Equal(t, git.SigningUser, must(repo.Committer(ctx)))
	signed := gittest.Sh(t, repo.Root, "git cat-file commit "+must(repo.CommitTree(ctx, git.SigningUser, "main^{tree}", "signed", "main")))
	assert.Contains(t, signed, "gpgsig sealed")
	assert.Contains(t, signed, "author Tester")

	t.Setenv("EMAIL", "")
	gittest.Sh(t, repo.Root, "git config --global --unset user.email")
	_, err = repo.Committer(ctx)
	require.ErrorContains(t, err, "git config --global user.email")
	l := lend(t, repo.Root)
	assert.NotContains(t, l.sh("git cat-file commit "+l.snapshot().Commit), "gpgsig", "saving work needs no identity and no key")
}

func TestUntrackedMatching(t *testing.T) {
	repo := open(t, gittest.New(t, project+`mkdir -p certs/deep x y z; git init -q certs/repo
		touch .env src/.env certs/k certs/deep/k {x,y,z}/key.log; echo .env > .worktreeinclude`))
	for name, tc := range map[string]struct {
		globs   []string
		include string
		want    []string
	}{
		"nothing":      {},
		"a file":       {globs: []string{".env", "a"}, want: []string{".env"}},
		"a folder":     {globs: []string{"certs"}, want: []string{"certs/deep/k", "certs/k"}},
		"a glob":       {globs: []string{"**/.e*"}, want: []string{".env", "src/.env"}},
		"braces":       {globs: []string{"{x,y}/*.log"}, want: []string{"x/key.log", "y/key.log"}},
		"include file": {globs: []string{".env", "z"}, include: ".worktreeinclude", want: []string{".env", "src/.env", "z/key.log"}},
	} {
		assert.Equal(t, tc.want, must(repo.UntrackedMatching(t.Context(), tc.globs, tc.include)), name)
	}
}

func TestScratchWritesNothingToTheRepository(t *testing.T) {
	repo := open(t, gittest.New(t, project+`cd ..; mv "my repo" 'a:"b'; ln -s 'a:"b' "my repo"`))
	before := gittest.Sh(t, repo.CommonDir, listFiles)
	view, discard, err := repo.Scratch()
	require.NoError(t, err)
	defer discard()
	tree, _, err := view.Merge(t.Context(), "main", "other")
	require.NoError(t, err)
	changes := must(view.Diff(t.Context(), "main", must(view.CommitTree(t.Context(), git.Pawl, tree, "merged", "main"))))
	assert.Equal(t, "~a", summary(must(view.Diff(t.Context(), "main", must(view.Undo(t.Context(), tree, changes[1:]))))))
	assert.Equal(t, before, gittest.Sh(t, repo.CommonDir, listFiles))
}

func TestARemoteIsShownWithoutItsSecret(t *testing.T) {
	for remote, want := range map[string]string{
		"https://me:secret@example.com/a.git": "https://example.com/a.git",
		"https://token@example.com/a.git":     "https://example.com/a.git",
		"ssh://git@example.com/a.git":         "ssh://git@example.com/a.git",
		"git@example.com:a.git":               "git@example.com:a.git",
		"/srv/a b.git":                        "/srv/a b.git",
	} {
		assert.Equal(t, want, git.Shown(remote))
	}
}
