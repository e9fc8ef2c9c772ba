package schedule

import (
	"fmt"

	"github.com/pawl-run/pawl/shared/text"
)

// Cause classes the reasons for which a task waits.
type Cause string

// The causes of waiting.
const (
	NotAsked   Cause = "not-asked"
	Dependency Cause = "dependency"
	Person     Cause = "person"
	Overlap    Cause = "overlap"
	Alone      Cause = "alone"
	OtherAlone Cause = "other-alone"
	Pool       Cause = "pool"
	Limit      Cause = "limit"
	Slot       Cause = "slot"
)

// Wait is why a task does not start, as it was decided.
type Wait struct {
	Cause Cause `json:"cause"`
	// Tasks are the others that it waits for.
	Tasks  []string `json:"tasks,omitempty"`
	Detail string   `json:"detail,omitempty"`
}

func (w Wait) String() string {
	others := text.List(w.Tasks, 8)
	switch w.Cause {
	case NotAsked:
		return "not among the tasks asked for"
	case Dependency:
		return "waits for " + others
	case Person:
		return "waits for a person: " + w.Detail
	case Overlap:
		return fmt.Sprintf("its files (%s) overlap those of %s", w.Detail, others)
	case Alone:
		return fmt.Sprintf("runs alone (no files, or parallel = false), so waits for %s", others)
	case OtherAlone:
		return fmt.Sprintf("waits for %s, which runs alone", others)
	case Pool:
		return fmt.Sprintf("waits for room in the pool %s", w.Detail)
	case Slot:
		if others != "" {
			return fmt.Sprintf("waits for a free slot; one is kept for %s, on the critical path", others)
		}
		return "waits for a free slot"
	default:
		return w.Detail
	}
}
