package state

import (
	"slices"

	"github.com/pawl-run/pawl/store/journal"
)

// Store keeps a State in step with its journal. It belongs to one goroutine.
type Store struct {
	*State
	// Observe, if set, is told of each event after it was applied, whoever wrote it.
	Observe func(*journal.Event)
	// Tag is the part of the plan file that a new journal will belong to.
	Tag string

	journal *journal.Journal
	owner   string
	assumed []journal.Event
}

// Open reads the journal in dir. Owner is the plan file that a new journal will belong to.
func Open(dir journal.Dir, owner string) (*Store, error) {
	store := &Store{State: New(), journal: journal.Open(dir), owner: owner}
	return store, store.Refresh()
}

func (s *Store) apply(e *journal.Event) {
	if e.Type == journal.Identified || e.Origin != "" {
		s.assumed = nil // This process, or another that read the same file, has recorded them.
	}
	s.Apply(e)
	if s.Observe != nil {
		s.Observe(e)
	}
}

// Refresh takes in what other processes appended.
func (s *Store) Refresh() error {
	if s.Observe != nil {
		return s.journal.Read(s.apply)
	}
	return s.journal.Scan(s.apply)
}

// Record appends events that hold whatever others have appended.
func (s *Store) Record(events ...journal.Event) error {
	return s.Decide(func() ([]journal.Event, error) { return events, nil })
}

// Decide appends the events that decide returns. While it runs, the state is current and no one else can append.
func (s *Store) Decide(decide func() ([]journal.Event, error)) error {
	return s.journal.Append(s.apply, func() ([]journal.Event, error) {
		events, err := decide()
		s.number(events)
		if len(events) > 0 && len(s.assumed) > 0 {
			events = slices.Concat(s.assumed, events)
		}
		if s.Seq == 0 && len(events) > 0 {
			events = append([]journal.Event{{Type: journal.Opened, Text: s.owner, Tag: s.Tag}}, events...)
		}
		return events, err
	})
}

// Sync makes what was recorded durable.
func (s *Store) Sync() error { return s.journal.Sync() }

// Close syncs the journal and releases it.
func (s *Store) Close() error { return s.journal.Close() }
