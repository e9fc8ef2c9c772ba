package text

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// longestWord bounds the quadratic cost of comparing words.
const longestWord = 200

// Nearest returns the known word that word is most likely a slip for, or "" if none is near.
// Case is ignored, and the first of equally near words wins.
func Nearest(word string, known []string) string {
	if word == "" || len(word) > longestWord {
		return ""
	}
	word = strings.ToLower(word)
	length := utf8.RuneCountInString(word)
	nearest, least := "", min((length+2)/3, 3)+1
	for _, candidate := range known {
		if gap := utf8.RuneCountInString(candidate) - length; max(gap, -gap) >= least {
			continue
		}
		distance := levenshtein.ComputeDistance(word, strings.ToLower(candidate))
		if distance < least && distance < length {
			nearest, least = candidate, distance
		}
	}
	return nearest
}

// List joins items for a sentence, naming at most limit of them: "a, b and c", "a, b, c and 4 more".
// A limit of zero or less names them all.
func List(items []string, limit int) string {
	if limit > 0 && len(items) > limit {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:limit], ", "), len(items)-limit)
	}
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	last := len(items) - 1
	return strings.Join(items[:last], ", ") + " and " + items[last]
}

// Count puts n before a regular English noun: "1 task", "2 tasks", "3 retries", "4 passes".
func Count(n int, noun string) string {
	stem, endsInY := strings.CutSuffix(noun, "y")
	switch {
	case n == 1:
	case endsInY && strings.TrimRight(stem, "aeiou") == stem:
		noun = stem + "ies"
	case strings.HasSuffix(noun, "s"), strings.HasSuffix(noun, "x"), strings.HasSuffix(noun, "ch"), strings.HasSuffix(noun, "sh"):
		noun += "es"
	default:
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
