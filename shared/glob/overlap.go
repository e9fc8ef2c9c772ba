package glob

import "strings"

// maxPairs bounds how many pairs of readings Overlap compares before it gives up.
const maxPairs = 4096

// Overlap reports whether some path, existing or not, could match both patterns.
// When in doubt it says true: false is a guarantee.
func Overlap(a, b string) bool {
	a, b = canonical(a), canonical(b)
	prefixA, prefixB := literalPrefix(a), literalPrefix(b)
	if !sameStart(prefixA, prefixB) {
		return false
	}
	if prefixA == a && prefixB == b {
		return within(a, b) || within(b, a)
	}
	readingsA, readingsB := readings(a), readings(b)
	if len(readingsA)*len(readingsB) > maxPairs {
		return true
	}
	for _, x := range readingsA {
		for _, y := range readingsB {
			if segmentsOverlap(x, y) {
				return true
			}
		}
	}
	return false
}

// segmentsOverlap fills a table from the ends, two rows at a time: row[j] says whether a[i:] and
// b[j:] have a path in common.
func segmentsOverlap(a, b []string) bool {
	row, below := make([]bool, len(b)+1), make([]bool, len(b)+1)
	for i := len(a); i >= 0; i-- {
		row, below = below, row
		for j := len(b); j >= 0; j-- {
			moreA, moreB := i < len(a), j < len(b)
			switch {
			case moreA && a[i] == anyDepth, moreB && b[j] == anyDepth:
				row[j] = moreA && below[j] || moreB && row[j+1]
			case moreA && moreB:
				row[j] = below[j+1] && namesOverlap(a[i], b[j])
			default:
				row[j] = !moreA && !moreB
			}
		}
	}
	return row[0]
}

// namesOverlap is exact where one side is literal, and otherwise goes by the plain text at both ends.
func namesOverlap(a, b string) bool {
	switch {
	case IsLiteral(a):
		return matchName(b, a)
	case IsLiteral(b):
		return matchName(a, b)
	}
	endA, endB := a[strings.LastIndexAny(a, special)+1:], b[strings.LastIndexAny(b, special)+1:]
	return sameStart(literalPrefix(a), literalPrefix(b)) && (strings.HasSuffix(endA, endB) || strings.HasSuffix(endB, endA))
}
