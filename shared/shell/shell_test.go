package shell

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestQuote(t *testing.T) {
	assert.Equal(t, `go --x=1 é '' 'a b' 'it'\''s' '$x' '~' $'a\nb'`, Quote("go", "--x=1", "é", "", "a b", "it's", "$x", "~", "a\nb"))
	assert.Equal(t, `'a=b' if`, Quote("a=b", "if"))
	assert.NotContains(t, Quote("\x1b[2J"), "\x1b")
}

func TestCheck(t *testing.T) {
	require.NoError(t, Check("[[ -f a ]] && diff <(a) b"))
	require.Error(t, Check("echo 'a"))
	require.ErrorContains(t, Check("true && npm\u00a0test"), "non-breaking space")
	require.NoError(t, Check("grep '1\u00a0km' \"a\u00a0b\""))
	require.Error(t, Check(strings.Repeat("(", 100_000)))
	require.ErrorContains(t, Check(strings.Repeat("a", 200_000)), "put it in a script")
}

func TestProgram(t *testing.T) {
	for command, want := range map[string]string{
		"agent --yes": "agent", "A=1 exec env B=2 './my agent' x | tee": "./my agent", "a && b; c": "a",
		"cd x && ./agent": "", "$AGENT": "", "~/agent": "", "echo hi": "", "PATH=/x agent": "", "env -i agent": "",
		"a || b": "", "if a; then b; fi": "", "A=1": "", "": "", "'": "",
	} {
		assert.Equal(t, want, Program(command), command)
	}
}

func TestScripts(t *testing.T) {
	for command, want := range map[string]string{
		"./check.sh a.txt | scripts/x":                   "check.sh scripts/x",
		"bash -eo pipefail t.sh data":                    "t.sh",
		"A=1 timeout -k 1 5 env B=$B python3.12 -u t.py": "t.py",
		"(cd web && node t.js) && . ./lib.sh":            "web/t.js lib.sh",
		`sh -ec "cd a; ../t.sh"; ./u`:                    "t.sh u",
		`test "$(ruby -Itest t.rb)" = 1`:                 "t.rb",
		"bash < t.sh; uv run python t.py":                "t.sh t.py",
		"make test":                                      "Makefile GNUmakefile makefile",
		"make -C sub -f ci.mk":                           "sub/ci.mk",
		"grep x a.txt; test -f a; pytest tests/x.py":     "",
		"python -m pytest x.py; node --test x.js":        "",
		"bash -n x.sh; perl -ne print x; command -v ./x": "",
		"/bin/x; ../x; $D/x; cd $D; ./x":                 "",
	} {
		assert.Equal(t, want, strings.Join(Scripts(command), " "), command)
	}
}

func TestCannotFail(t *testing.T) {
	for _, command := range []string{
		"true", ":", "exit 0", "echo ok", "# nothing", "a || true", "a && b || :", "a | b || echo failed", "a || exit 0",
		"(a; exit 1) || true", "a || { echo no; true; }", "exit 0; a", "set +e; a; true", "a &",
	} {
		assert.True(t, CannotFail(command), command)
	}
	for _, command := range []string{
		"a", "a; true", "a | true", "a; b || true", "a || true && b", "! true", "exit 1", "exit 1 || true",
		"a || { echo no; exit 1; }", "set +e; a", "set +e; a || exit 1; true", "'",
	} {
		assert.False(t, CannotFail(command), command)
	}
}
