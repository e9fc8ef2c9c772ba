package plan

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/pawl-run/pawl/shared/text"
)

// Place returns where the plan with that id belongs, whether it is there or not.
func Place(root, id string) (Source, error) {
	if id == "" || SafeID(id) != id {
		return Source{}, fmt.Errorf("%q cannot be a plan's id; use letters and digits, with \".\", \"_\" or \"-\" between them", id)
	}
	return sourceAt(root, filepath.Join(root, plansDir, id, fileName)), nil
}

// IDFor makes an id of the first words of a goal.
func IDFor(goal string) string {
	words := strings.FieldsFunc(strings.ToLower(goal), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return SafeID(text.Clip(strings.Join(words[:min(len(words), 5)], "-"), 40))
}

// Write puts a plan file in its place, over any that is there.
func Write(src Source, data []byte) error {
	if !isFile(src.Path) {
		if err := os.MkdirAll(filepath.Dir(src.Path), 0o777); err != nil {
			return err
		}
		return createFile(src.Path, data)
	}
	return (&File{src: src, data: data}).Save()
}
