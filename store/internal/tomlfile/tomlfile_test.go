package tomlfile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type document struct {
	Name  string         `toml:"name"`
	Sizes map[string]int `toml:"sizes"`
	Tasks []*struct {
		Text    string        `toml:"text"`
		Files   []string      `toml:"files" aka:"paths"`
		Timeout time.Duration `toml:"timeout"`
		Quick   *bool         `toml:"quick"`
	} `toml:"task"`
}

const tricky = `# [[task]] "
"name" = 'a # \'
sizes . 'a.b' = 1
[[task]]
text = """
[[task]] \"""
files = 1 """""
[[ task ]] # ]
text = '''
''''
files = [ # [
  "a]", 'b',

  "c",
]
[task.sub]
inline = { a = 1979-05-27 07:32:00, b = [{ c = 1 },
  { c = 2 }] }
`

func TestLines(t *testing.T) {
	top, problems := Decode([]byte(tricky), &document{})
	require.Len(t, problems, 1)
	assert.Equal(t, 16, problems[0].Line)
	second := top.Key("task").Item(1)
	for line, at := range map[int]*Place{
		2: top.Key("name"), 3: top.Key("sizes").Key("a.b"), 4: top.Key("task").Item(0), 8: second, 11: second.Key("files"),
		12: second.Key("files").Item(1), 14: second.Key("files").Item(2), 18: second.Key("sub").Key("inline").Key("b").Item(1).Key("c"),
	} {
		assert.True(t, at.Exists(), line)
		assert.Equal(t, line, at.Line)
	}
	assert.False(t, top.Key("task").Item(0).Key("files").Exists())
	assert.Equal(t, 8, second.Key("timeout").Line)
}

func TestProblems(t *testing.T) {
	for source, want := range map[string]string{
		"nmae = 'x'":                        `1: unknown key "nmae" (did you mean name?)`,
		"Name = 'x'":                        `1: unknown key "Name" (did you mean name?)`,
		"zzz = 1":                           `the keys here are name, sizes and task`,
		"[[task]]\npaths = []":              `2: unknown key "paths" (did you mean files?)`,
		"[[task]]\nname = 'x'":              `2: unknown key "name" here; move it to the top`,
		"[[task]]\nfiles = 'a'":             `2: files must be a list, not the text "a"; write files = ["a"]`,
		"[[task]]\nfiles = [\n1]":           `3: each files entry must be text in quotes, not the number 1; write "1"`,
		"[[task]]\ntimeout = 600":           `2: timeout must be a duration in quotes`,
		"[[task]]\ntimeout = '-1m'":         `2: timeout must be longer than zero`,
		"[[task]]\nquick = 'yes'":           `2: quick must be true or false`,
		"task = 'a'":                        `1: task must be a list of tables`,
		"sizes = 1":                         `1: sizes must be a table`,
		"[sizes]\na = -1":                   `2: sizes.a cannot be negative`,
		"[sizes]\na = 1.5":                  `2: sizes.a must be a whole number`,
		"\n[task]\ntext = 'a'":              `2: write [[task]] with double brackets`,
		"[task]\n[task]":                    `write [[task]] before each`,
		"name = 'a'\nname = 'b'\n":          `2: Key 'name' has already been defined`,
		"\nname = “a”\n":                    `curly quotes`,
		"\nname\u00a0= 'a'":                 `non-breaking space`,
		"name = \"src\\main\"":              `write / between folders`,
		"name = \"C:\\Users\"":              `write / between folders`,
		"\nname = hello you\n":              `text needs quotes: name = "hello you"`,
		"\nname = \"a\nsizes = 1":           `2: strings cannot contain newlines`,
		"\nname =\nsizes = 1":               `2: expected value`,
		"\nname = 'caf\xe9'":                `2: byte 0xE9`,
		"\na = " + strings.Repeat("[", 1e6): `2: values are nested deeper than the limit of 64`,
		strings.Repeat("a.", 1e3) + "a = 1": `1: values are nested deeper`,
		strings.Repeat("a={", 1e3):          `1: values are nested deeper`,
	} {
		_, problems := Decode([]byte(source), &document{})
		if assert.Len(t, problems, 1, "%.40q", source) {
			assert.Contains(t, fmt.Sprintf("%d: %s", problems[0].Line, problems[0].Message), want)
		}
	}
}

func TestReadRefusesPipesAndHugeFiles(t *testing.T) {
	pipe, huge := filepath.Join(t.TempDir(), "pipe"), filepath.Join(t.TempDir(), "huge")
	require.NoError(t, syscall.Mkfifo(pipe, 0o600))
	_, err := Read(pipe)
	require.ErrorContains(t, err, "not a regular file")

	require.NoError(t, os.WriteFile(huge, nil, 0o600))
	require.NoError(t, os.Truncate(huge, maxBytes+1))
	_, err = Read(huge)
	require.ErrorContains(t, err, "limit of 16 MiB")
}

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{tricky, "task = [{text = 'a'}, 1]", `a = "\`, "a = [}", "a = {]=,", "[[", "\xff\xfe"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var doc document
		top, problems := Decode(data, &doc)
		if len(problems) > 0 {
			return
		}
		require.True(t, doc.Name == "" || top.Key("name").Exists())
		require.Len(t, top.Key("task").items, len(doc.Tasks))
	})
}
