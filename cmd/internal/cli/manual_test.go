package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheReadmeLeadsToEveryPageAndNoLinkIsBroken(t *testing.T) {
	const root = "../../.."
	read := func(path string) string {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		return string(content)
	}
	readme := filepath.Join(root, "README.md")
	pages, err := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	require.NoError(t, err)
	require.NotEmpty(t, pages)
	for _, page := range pages {
		assert.Contains(t, read(readme), "(docs/"+filepath.Base(page)+")")
	}
	localLink := regexp.MustCompile(`\]\(([\w./-]+)[)#]`)
	for _, page := range append(pages, readme) {
		for _, link := range localLink.FindAllStringSubmatch(read(page), -1) {
			assert.FileExists(t, filepath.Join(filepath.Dir(page), link[1]), "linked from %s", page)
		}
	}
}
