// Package formats tells other tools' plan files apart, and reads each into a draft. There is a file for each format.
//
// The trial that docs/import.md cites took plans in English, Chinese, Japanese, Korean, Italian and Indonesian. Most were
// free plans of agents, and some were no lists of work at all. Its verdicts are model-labelled, from each file's headings
// and lists and the importer's output.
package formats

import (
	"encoding/json"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pawl-run/pawl/shared/lazy"
	"github.com/pawl-run/pawl/store/importer/internal/draft"
)

// Input is a file to read.
type Input struct {
	// Name is the file's own, and Content its text with lines that end in LF.
	Name, Content string
	// Folder is set where the plan is a folder. It then has no content, and is itself the plan's folder.
	Folder bool
	// Tag selects a part of the file.
	Tag string
	// Beside reads a text file by its path from the plan's folder, and InRoot from the repository's root.
	Beside, InRoot func(name string) (string, error)
	// List names the files of a folder, by its path from the plan's folder.
	List func(folder string) ([]string, error)
	// Known reports whether the plan's journal has a task with this title.
	Known func(title string) bool
}

const (
	taskMasterFormat = "Task Master"
	beadsFormat      = "beads"
	checklistFormat  = "a checklist"
	stepsFormat      = "a plan in steps"
)

// taggable are the formats of which a tag selects a part.
var taggable = []string{taskMasterFormat, beadsFormat, checklistFormat, stepsFormat}

var (
	likeJSON = lazy.Regexp(`^\s*(\{|\[\s*\{)`)
	likeYAML = lazy.Regexp(`(?im)^tasks:\s*\n(\s*#.*\n)*\s*- +\w+:`)
)

// Read detects the format by the file's content, and by its name where that leaves a doubt.
func Read(in Input) (*draft.Plan, error) {
	read := readMarkdown
	switch extension := strings.ToLower(filepath.Ext(in.Name)); {
	case in.Folder:
		read = readBacklog
	case extension == ".md" || extension == ".markdown":
	case extension == ".yaml" || extension == ".yml":
		read = readRalphy
	case extension == ".jsonl":
		read = readBeads
	case extension == ".json" || likeJSON().MatchString(in.Content):
		read = readJSON
	case likeYAML().MatchString(in.Content):
		read = readRalphy
	}
	p, err := read(in)
	if err == nil && in.Tag != "" && !slices.Contains(taggable, p.Format) {
		err = draft.Errorf(0, "--tag is for Task Master and beads files and for Markdown of no known kind, and this is %s; leave it out", p.Format)
	}
	return p, err
}

func readJSON(in Input) (*draft.Plan, error) {
	var top struct {
		UserStories, Tasks json.RawMessage
		ID, Title          json.RawMessage
		Created, DoneWhen  json.RawMessage
	}
	if strings.HasPrefix(strings.TrimSpace(in.Content), "[") {
		return readBeads(in)
	}
	// A file of JSON lines has more after its first value.
	if err := json.NewDecoder(strings.NewReader(in.Content)).Decode(&top); err != nil {
		return nil, decode(in.Content, &top)
	}
	switch {
	case top.UserStories != nil:
		return readPRD(in)
	case top.Tasks != nil && top.ID != nil && (top.Created != nil || top.DoneWhen != nil || strings.EqualFold(in.Name, "state.json")):
		return readPlanrails(in)
	case top.Tasks == nil && top.ID != nil && top.Title != nil:
		return readBeads(in)
	}
	return readTaskMaster(in)
}

// optional reads a file that need not exist.
func optional(read func(string) (string, error), name string) (string, error) {
	content, err := read(name)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return content, inFile(name, err)
}

// inFile names the file that a fault is in, where that is not the plan's own.
func inFile(name string, err error) error {
	if err == nil {
		return nil
	}
	if fault, ok := errors.AsType[*draft.Error](err); ok && fault.Line > 0 {
		return draft.Errorf(0, "%s, line %d: %v", name, fault.Line, err)
	}
	return draft.Errorf(0, "%s: %v", name, err)
}

var notAWord = lazy.Regexp(`[^\pL\pN]+`)

// keyword drops the case, markup and punctuation of a status or a column's name.
func keyword(s string) string { return strings.ToLower(notAWord().ReplaceAllString(s, "")) }

// setStatus takes in the status words that trackers share. Any other leaves the task to do.
func setStatus(task *draft.Task, status string) {
	switch word := keyword(status); word {
	case "done", "closed", "complete", "completed":
		task.Imported = true
	case "cancelled", "canceled", "dropped", "abandoned", "wontfix", "wontdo", "skip", "skipped", "na":
		task.Dropped = status
	case "blocked", "block", "deferred", "paused", "onhold", "hold":
		task.Blocked = status
	}
}

// inFormat says which format a file was taken for when the fault was found.
func inFormat(format string, err error) error {
	line := 0
	if fault, ok := errors.AsType[*draft.Error](err); ok {
		line = fault.Line
	}
	return draft.Errorf(line, "read as %s, %v", format, err)
}
