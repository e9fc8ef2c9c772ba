package project

import (
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/pawl-run/pawl/store/event"
	"github.com/pawl-run/pawl/store/importer"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
	"github.com/pawl-run/pawl/store/state"
)

// Tagged returns the plan that is one part of the source's file.
func (p *Project) Tagged(source plan.Source, tag string) plan.Source {
	if tag == source.Tag {
		return source
	}
	return p.withOwnJournal(source.WithTag(tag))
}

// LastTagged returns the part of the source's file that was run last, or the source if none was.
func (p *Project) LastTagged(source plan.Source) plan.Source {
	if !source.Foreign() {
		return source
	}
	parts := slices.DeleteFunc(p.Sources(), func(part plan.Source) bool { return part.Name != source.Name })
	if len(parts) == 1 {
		return parts[0]
	}
	var newest time.Time
	for _, part := range parts {
		store, err := state.Open(journal.DirOf(p.Repo.CommonDir, part.ID), "")
		if err == nil && store.LastRun != nil && store.LastRun.Started.After(newest) {
			source, newest = part, store.LastRun.Started
		}
	}
	return source
}

// Import writes another tool's plan file as a plan of pawl's own, with its memory in the journal. Close the plan after use.
func (p *Project) Import(source plan.Source, id string, checks []string) (*Plan, error) {
	if !source.Foreign() {
		return nil, Refuse("%s is already in pawl's format; `pawl run %[1]s` runs it", source.Name)
	}
	read, err := importer.Load(source, importer.Options{Options: plan.Options{ExtraChecks: checks}, Root: p.Repo.Root})
	if err != nil {
		return nil, err
	}
	if id == "" {
		id = source.WithTag(source.Tag).ID
	}
	taken := Refuse("there is already a plan %s, and none is ever overwritten; choose another id with --id", id)
	if slices.ContainsFunc(p.TakenIDs(), func(other string) bool { return strings.EqualFold(other, id) }) {
		return nil, taken
	}
	created, err := plan.Create(p.Repo.Root, id, read.Plan, read.Plan.Narrative+"\n")
	if errors.Is(err, os.ErrExist) {
		return nil, taken
	} else if err != nil {
		return nil, err
	}
	written, err := p.Load(created, plan.Options{Lenient: true})
	if err != nil {
		return nil, err
	}
	written.Format, written.Guesses = read.Format, read.Guesses
	// From here on the ids are the user's to keep.
	lines := slices.DeleteFunc(read.Events, func(line journal.Event) bool {
		_, identified := event.Decode(&line).(event.Identified)
		return identified
	})
	if len(lines) > 0 {
		err = written.Store.Record(lines...)
	}
	return written, err
}
