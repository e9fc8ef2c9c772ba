package cli

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/store/config"
)

const top = "../../.."

// manual returns the content of each page, by its path.
func manual(t *testing.T) map[string]string {
	paths, err := filepath.Glob(filepath.Join(top, "docs", "*.md"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	pages := map[string]string{}
	for _, path := range append(paths, filepath.Join(top, "README.md"), filepath.Join(top, "CONTRIBUTING.md")) {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		pages[path] = string(content)
	}
	return pages
}

// anchorsOf names a page's headings as GitHub does.
func anchorsOf(page string) (anchors []string) {
	for _, heading := range matchesOf(`(?m)^#+ (.*)`, page) {
		plain := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading), "")
		anchors = append(anchors, strings.ReplaceAll(plain, " ", "-"))
	}
	return anchors
}

func TestTheReadmeLeadsToEveryPageAndNoLinkIsBroken(t *testing.T) {
	pages, readme := manual(t), filepath.Join(top, "README.md")
	for path, page := range pages {
		if name, _ := filepath.Rel(top, path); path != readme {
			assert.Contains(t, pages[readme], "("+name+")")
		}
		for _, link := range matchesOf(`\]\(([\w./#-]+)\)`, page) {
			file, anchor, hasAnchor := strings.Cut(link, "#")
			target := path
			if file != "" {
				target = filepath.Join(filepath.Dir(path), file)
			}
			if assert.FileExists(t, target, "linked from %s", path) && hasAnchor {
				assert.Contains(t, anchorsOf(pages[target]), anchor, "linked from %s", path)
			}
		}
	}
}

func TestTheManualsExamplesAreAcceptedAndUseNoQuietAlias(t *testing.T) {
	examples := 0
	for path, page := range manual(t) {
		for _, block := range matchesOf("(?s)```sh\n(.*?)\n```", page) {
			// What follows is a comment, a redirection or a further command.
			for _, line := range matchesOf(`(?m)^(pawl(?: .*?)?)(?: +#.*| 2>.*| &&.*)?$`, strings.ReplaceAll(block, "\\\n", "")) {
				assert.False(t, parse(t, line).Hidden, "%s: %s", path, line)
				examples++
			}
		}
	}
	assert.Greater(t, examples, 50)
}

func TestTheManualNamesEverySetting(t *testing.T) {
	page := manual(t)[filepath.Join(top, "docs", "settings.md")]
	for field := range reflect.TypeFor[config.Config]().Fields() {
		if key := field.Tag.Get("toml"); key != "" && key != "-" {
			assert.Regexp(t, "`\\[*"+key+"]*`", page)
		}
	}
}

// A manual that only grows is not read, so whatever is added has to make room for itself.
func TestTheManualStaysShort(t *testing.T) {
	words := 0
	for _, page := range manual(t) {
		words += len(strings.Fields(page))
	}
	assert.LessOrEqual(t, words, 20_000)
}
