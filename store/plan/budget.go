package plan

import (
	"cmp"
	"time"
)

// Budget bounds what a plan, or one task, may consume over all of its runs. Zero is no bound.
type Budget struct {
	// Cost is in US dollars.
	Cost   float64       `toml:"cost" json:"cost,omitempty"`
	Tokens int64         `toml:"tokens" json:"tokens,omitempty"`
	Time   time.Duration `toml:"time" json:"time_ns,omitempty"`
}

// Or fills in the bounds that b leaves open from other.
func (b Budget) Or(other Budget) Budget {
	return Budget{Cost: cmp.Or(b.Cost, other.Cost), Tokens: cmp.Or(b.Tokens, other.Tokens), Time: cmp.Or(b.Time, other.Time)}
}
