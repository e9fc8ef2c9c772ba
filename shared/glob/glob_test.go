package glob

import (
	"flag"
	"strings"
	"testing"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestNormalize(t *testing.T) {
	for in, want := range map[string]string{
		" ./src//a/ ": "src/a", `.\src\**`: "src/**", ".": "**", "./": "**", "a/../b": "b", "cafe\u0301": "café",
		"pkg/*/": "pkg/*/**", "a/**/": "a/**", "*.{go, md}": "*.{go,md}", ".github": ".github", "my docs/x": "my docs/x",
		"app/[[...slug]]/page.tsx": "app/[[...slug]]/page.tsx", "{{cookiecutter.name}}/x": "{{cookiecutter.name}}/x",
	} {
		got, err := Normalize(in)
		require.NoError(t, err, in)
		assert.Equal(t, want, got)
		assert.True(t, Match(got, got), got)
	}
	for in, want := range map[string]string{
		" ": "empty", "/etc": "outside", "~/x": "outside", `C:\x`: "outside", "a/../../b": "outside", "{a,../b}": "outside",
		".git/hooks": ".git", "a/.GIT": ".git", "a[": "valid glob", "{a": "valid glob", "src\test": "backslash", "!a": "negated",
		"{a/,b}": "separate patterns", strings.Repeat("{a,b}", 40): "alternatives", strings.Repeat("a", 5000): "longer",
	} {
		_, err := Normalize(in)
		assert.ErrorContains(t, err, want, in)
	}
}

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		pattern, path string
		want          bool
	}{
		{"src", "src/a/b.go", true},
		{"src", "srcs/a", false},
		{"src/a", "src", false},
		{"**/*.md", ".hidden/a/x.md", true},
		{"**/*.md", "x.md", true},
		{"*.md", "a/x.md", false},
		{"src/*", "src/a/b", false},
		{"src/**", "src", true},
		{"pkg/*/src", "pkg/a/src/x", true},
		{"{a,b/c}", "b/c/d", true},
		{"a.{go,m{d,k}}", "a.mk", true},
		{"app/[id]/page.tsx", "app/[id]/page.tsx", true},
		{"app/[id]/*.tsx", "app/[id]/x.tsx", true},
		{"app/[id]", "app/[id]/x", true},
		{"v[0-9]", "v1", true},
		{"café/*", "cafe\u0301/x", true},
	} {
		assert.Equal(t, c.want, Match(c.pattern, c.path), "%v", c)
		assert.Equal(t, c.want, MatchAny([]string{"other", c.pattern}, c.path), "%v", c)
	}
}

func TestOverlap(t *testing.T) {
	for want, pairs := range map[bool][]string{
		false: {
			"a/*.go a/*.md", "a/** b/**", "src/a* src/b*", "docs/**/*.md src/main.go", "a ab", "**/*.go **/*.md",
			"a/*.go a/b/c.go", "{a,b}/** c/**", "*/x/** */y/**", "app/[id]/** app/new/**",
		},
		true: {
			"a a/b", "** x", "a/*.go a/x*", "**/x a/**", "{a,b}/** b/c", "a/** a", "**/*.md maybe.folder",
			"app/[id]/** app/[id]/x", "cafe\u0301 café/x",
		},
	} {
		for _, pair := range pairs {
			a, b, _ := strings.Cut(pair, " ")
			assert.Equal(t, want, Overlap(a, b), pair)
			assert.Equal(t, want, Overlap(b, a), pair)
		}
	}
	explosion := strings.Repeat("{a,b}", 60)
	assert.True(t, Overlap(explosion, explosion))
}

func TestOverlapOfDifferentFoldersDoesNotAllocate(t *testing.T) {
	assert.Zero(t, testing.AllocsPerRun(10, func() { Overlap("src/a/**", "src/b/*.{go,md}") }))
}

func pathOf(names ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(names), 1, 3), func(s []string) string { return strings.Join(s, "/") })
}

func TestPatternsThatShareAPathOverlap(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		require.NoError(t, flag.Set("rapid.seed", "1"))
	}
	patterns := pathOf("a", "b", "ab", "*", "**", "a*", "*b", "?", "[ab]", "[!a]", "{a,b/a}", "{*,ab}b")
	paths := []string{""}
	for i := 0; strings.Count(paths[i], "/") < 3; i++ {
		for _, name := range []string{"a", "b", "ab", "[ab]"} {
			paths = append(paths, paths[i]+"/"+name)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		a := patterns.Draw(t, "a")
		for _, b := range rapid.SliceOfN(patterns, 5, 5).Draw(t, "others") {
			for _, path := range paths[1:] {
				path = path[1:]
				if doublestar.MatchUnvalidated(b, path) && !Match(b, path) {
					t.Fatalf("%q should match %q", b, path)
				}
				if Match(a, path) && Match(b, path) && !Overlap(a, b) {
					t.Fatalf("%q and %q both match %q", a, b, path)
				}
			}
		}
	})
}

func FuzzOverlap(f *testing.F) {
	f.Add("a/**/*.go", "{a,b}/x/?.go", "a/x/y.go")
	f.Add("app/[id]", "*/[[]id]/*", "app/[id]/x")
	f.Add("caf?/*", "cafe\u0301", "café/x")
	f.Add(`a\*`, "a{*,", "a*")
	f.Add("\xff*", "*\xfe", "\xfd")
	f.Fuzz(func(t *testing.T, a, b, path string) {
		require.Equal(t, Overlap(a, b), Overlap(b, a))
		if Match(a, path) && Match(b, path) {
			require.True(t, Overlap(a, b))
		}
		if normal, err := Normalize(a); err == nil {
			require.True(t, Match(normal, normal))
		}
	})
}
