package state

import (
	"time"

	"github.com/pawl-run/pawl/store/journal"
)

// Spend adds up sessions, whatever became of their work.
type Spend struct {
	// Sessions counts those that have ended. Of them, Counted reported their tokens and Priced have a known cost.
	Sessions, Counted, Priced int
	// Tokens are input and output, with what was written to a cache and without what was read from one.
	Tokens  int64
	CostUSD float64
	Time    time.Duration
}

func (s *Spend) add(session *journal.Session) {
	s.Sessions++
	s.Time += session.Duration
	if usage := session.Usage; usage != nil {
		s.Counted++
		s.Tokens += usage.Input + usage.CacheWrite + usage.Output
		if usage.CostUSD != nil {
			s.Priced++
			s.CostUSD += *usage.CostUSD
		}
	}
}
