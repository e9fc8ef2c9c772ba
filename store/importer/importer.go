// Package importer reads the plan files of other tools as pawl plans. It never writes them.
package importer

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pawl-run/pawl/shared/glob"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/importer/internal/draft"
	"github.com/pawl-run/pawl/store/importer/internal/formats"
	"github.com/pawl-run/pawl/store/internal/tomlfile"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
)

// Options say how a file is read.
type Options struct {
	plan.Options
	// Root is the top of the repository.
	Root string
	// Past is what the plan's journal holds, if it has one. Live is true while a run drives the plan.
	Past *state.State
	Live bool
}

// Import is a file that was read.
type Import struct {
	Plan     *plan.Plan
	Warnings plan.Problems
	// Events are what the journal lacks of the file: which task each id stands for, holds, logs, learnings and decisions.
	Events []journal.Event
	// Format names the tool or the form, and Guesses tell the user what was not plain.
	Format  string
	Guesses []string
}

// Load reads and checks a file, or the folder of a backlog. Its error is plan.Problems.
func Load(src plan.Source, opts Options) (*Import, error) {
	in, folder := formats.Input{Name: filepath.Base(src.Path), Tag: src.Tag}, filepath.Dir(src.Path)
	if info, err := os.Stat(src.Path); err == nil && info.IsDir() {
		in.Folder, folder = true, src.Path
	} else if in.Content, err = readText(src.Path); err != nil {
		return nil, problemsOf(src, err)
	}
	in.Beside = func(name string) (string, error) { return readText(filepath.Join(folder, name)) }
	in.InRoot = func(name string) (string, error) { return readText(filepath.Join(opts.Root, name)) }
	in.List = func(name string) ([]string, error) { return listFiles(filepath.Join(folder, name)) }
	return convert(src, in, opts)
}

func listFiles(folder string) (names []string, err error) {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		if !entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

func readText(path string) (string, error) {
	data, err := tomlfile.Read(path)
	if err != nil {
		return "", err
	}
	return text.Decode(data)
}

func problemsOf(src plan.Source, err error) plan.Problems {
	problem := plan.Problem{File: src.Name, Message: err.Error()}
	if fault, ok := errors.AsType[*draft.Error](err); ok {
		problem.Line = fault.Line
	}
	return plan.Problems{problem}
}

func convert(src plan.Source, in formats.Input, opts Options) (*Import, error) {
	if opts.Past == nil {
		opts.Past = state.New()
	}
	in.Known = knownTitles(opts.Past)
	d, err := formats.Read(in)
	if err == nil && len(d.Tasks) > plan.MaxTasks {
		err = draft.Errorf(d.Tasks[plan.MaxTasks].Line, "the plan has %d tasks, more than the limit of 20,000; split it", len(d.Tasks))
	}
	if err != nil {
		return nil, problemsOf(src, err)
	}
	links, err := resolve(d)
	if err != nil {
		return nil, problemsOf(src, err)
	}
	events := identify(d, opts.Past, opts.Live)
	guess(d, opts.ExtraChecks)
	order(d, links)
	result, err := check(src, d, opts)
	if err != nil {
		return nil, err
	}
	result.Events = events
	return result, nil
}

// check passes the draft through the reader of plan.toml, so that both kinds of file are held to the same rules.
func check(src plan.Source, d *draft.Plan, opts Options) (*Import, error) {
	native := d.Plan
	if own := ownFiles(src, d); own != "" {
		native.Protect = append(native.Protect, own)
	}
	// Conditions and rules are written after the tasks, and all else before them.
	starts := []int{lines(&native) - lines(&plan.Plan{Conditions: d.Conditions, Rules: d.Rules}) + 1}
	for _, task := range d.Tasks {
		brief(task)
		native.Tasks = append(native.Tasks, &task.Task)
		starts = append(starts, starts[len(starts)-1]+lines(&plan.Plan{Tasks: []*plan.Task{&task.Task}}))
	}
	parsed, problems := plan.Parse(plan.Source{ID: src.ID, Name: src.Name}, plan.Format(&native), plan.Options{ExtraChecks: opts.ExtraChecks, Lenient: true})
	for i := range problems {
		at, _ := slices.BinarySearch(starts, problems[i].Line+1)
		if problems[i].Line = 0; at > 0 && at <= len(d.Tasks) {
			problems[i].Line = d.Tasks[at-1].Line
		}
	}
	if parsed == nil {
		return nil, problems
	}
	if !opts.Lenient {
		if missing := missingProof(src, d, parsed); missing != nil {
			return nil, missing
		}
	}
	parsed.Path = src.Path
	parsed.Narrative = draft.Paragraphs(d.Narrative,
		"pawl keeps the record of what is done. Do not tick, edit or move "+text.Line(filepath.Base(src.Path))+", even where a task says to.")
	return &Import{Plan: parsed, Warnings: problems, Format: d.Format, Guesses: d.Guesses}, nil
}

func lines(p *plan.Plan) int { return strings.Count(string(plan.Format(p)), "\n") }

// ownFiles is the glob for the source, or "" if it is outside the repository. The gates of planrails lie beside its state.
func ownFiles(src plan.Source, d *draft.Plan) string {
	own := src.Name
	if len(d.Gates) > 0 {
		own = filepath.Join(filepath.Dir(own), "{state,gates,rules}.json")
	}
	if _, err := glob.Normalize(own); err != nil {
		return ""
	}
	return own
}

const (
	longestTitle      = 120
	longestBackground = 4000
)

// brief completes a task's prompt with its place in the plan, and with a title too long to serve as one.
func brief(task *draft.Task) {
	if title := text.Clip(text.Line(task.Title), longestTitle); title != text.Line(task.Title) || strings.Contains(strings.TrimSpace(task.Title), "\n") {
		task.Title, task.Prompt = title, draft.Paragraphs(task.Title, task.Prompt)
	}
	if len(task.Under) > 0 {
		task.Prompt = draft.Paragraphs(task.Prompt, "This task is part of: "+text.Clip(strings.Join(task.Under, " > "), 400))
	}
	task.Prompt = draft.Paragraphs(task.Prompt, text.Clip(task.Background, longestBackground))
}
