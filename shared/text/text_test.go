package text

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestClean(t *testing.T) {
	for in, want := range map[string]string{
		"plain é\tx\n":                         "plain é\tx\n",
		"\x1b[1;31mred\x1b[0m\r\n":             "red\n",
		"a\x1b]0;title\ab":                     "ab",
		"\x1b]8;;url\x1b\\link\x1b]8;;\x1b\\":  "link",
		"a\u009b2Jb\u0085\x7f\x00":             "ab",
		"a\u202eb\u2066c":                      "abc",
		"a\x1b(Bb\x1bcc\x1b":                   "abc",
		"bad\xff\x9b":                          "bad\ufffd",
		"\x1b]never ended\nthe next line\a ok": "never ended\nthe next line ok",
	} {
		assert.Equal(t, want, Clean(in), "%q", in)
	}
	assert.Equal(t, "a b c d", Line(" a\n\tb\rc \x1b[0m d "))
}

func TestClipAndTail(t *testing.T) {
	assert.Equal(t, "héé", Clip("héé", 3))
	assert.Equal(t, "hé…", Clip("hééé", 3))
	assert.Equal(t, "…", Clip("ab", 1))
	assert.Empty(t, Clip("ab", 0))
	assert.Equal(t, "b\nc", Tail("a\nb\nc\n", 2, 100))
	assert.Equal(t, "a\nb", Tail("a\nb", 5, 100))
	assert.Equal(t, "é", Tail("ééé", 5, 3))
	assert.Empty(t, Tail("a", 0, 3))
}

func TestFenceOutlastsItsContent(t *testing.T) {
	assert.Equal(t, "```sh\nx\n```", Fence("sh", "x\n"))
	assert.Equal(t, "`````a b\n````\n`````", Fence("a`\nb", "````"))
}

func TestNearest(t *testing.T) {
	known := []string{"id", "title", "files", "T1", "T2"}
	for word, want := range map[string]string{"titel": "title", "FILE": "files", "T9": "T1", "x": "", "banana": "", "": ""} {
		assert.Equal(t, want, Nearest(word, known), word)
	}
}

func TestListAndCount(t *testing.T) {
	items := strings.Fields("a b c d")
	assert.Empty(t, List(nil, 3))
	assert.Equal(t, "a", List(items[:1], 3))
	assert.Equal(t, "a, b and c", List(items[:3], 3))
	assert.Equal(t, "a, b and 2 more", List(items, 2))
	assert.Equal(t, "1 task", Count(1, "task"))
	for noun, want := range map[string]string{"task": "0 tasks", "retry": "0 retries", "key": "0 keys", "pass": "0 passes"} {
		assert.Equal(t, want, Count(0, noun))
	}
}

func TestDecode(t *testing.T) {
	for _, in := range []string{
		"a\né", "\xef\xbb\xbfa\r\né", "a\ré",
		"\xff\xfea\x00\r\x00\n\x00\xe9\x00", "\xfe\xff\x00a\x00\n\x00\xe9", "a\x00\n\x00\xe9\x00",
	} {
		got, err := Decode([]byte(in))
		require.NoError(t, err, "%q", in)
		assert.Equal(t, "a\né", got, "%q", in)
	}
	for _, in := range []string{"a\r\ncaf\xe9", "ab\n\x00", "\xff\xfea\x00\n\x00b"} {
		_, err := Decode([]byte(in))
		require.ErrorContains(t, err, "line 2: ", "%q", in)
		assert.ErrorContains(t, err, "save it as UTF-8")
	}
}
