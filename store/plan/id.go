package plan

import (
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/pawl-run/pawl/shared/lazy"
	"github.com/pawl-run/pawl/shared/text"
)

// maxIDBytes leaves room in a file name of 255 bytes for what pawl puts around an id.
const maxIDBytes = 100

var notForIDs = lazy.Regexp(`[^\pL\pM\pN._-]+|\.{2,}`)

// cleanID removes differences that nobody can see.
func cleanID(id string) string { return norm.NFC.String(strings.TrimSpace(id)) }

// SafeID returns the nearest name that can be part of a ref, a file name and a command line.
// It returns "" if nothing is left, and a safe id unchanged.
func SafeID(name string) string {
	id := strings.TrimLeft(notForIDs().ReplaceAllString(cleanID(name), "-"), ".-")
	id = strings.TrimRight(strings.ToValidUTF8(id[:min(len(id), maxIDBytes)], ""), ".-")
	if stem, ok := strings.CutSuffix(id, ".lock"); ok {
		return stem + "-lock"
	}
	return id
}

func idOfPath(path string) string {
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	if slices.Contains([]string{"", "plan", "tasks", "prd"}, strings.ToLower(name)) || filepath.Base(path) == planrailsState {
		name = filepath.Base(filepath.Dir(path))
	}
	if id := SafeID(name); id != "" {
		return id
	}
	return "plan"
}

func didYouMean(word string, known []string) string {
	if nearest := text.Nearest(word, known); nearest != "" {
		return " (did you mean " + nearest + "?)"
	}
	return ""
}
