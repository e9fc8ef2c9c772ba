package text

import (
	"strings"
	"unicode/utf8"
)

// Clip shortens s to at most maxRunes runes, the last of which is then an ellipsis.
func Clip(s string, maxRunes int) string {
	if maxRunes <= 0 {
		return ""
	}
	runes, cut := 0, 0
	for i := range s {
		if runes == maxRunes {
			return s[:cut] + "…"
		}
		runes, cut = runes+1, i
	}
	return s
}

// Tail returns the end of s without its final newlines: at most maxLines lines and maxBytes bytes.
// It never cuts inside a rune, and does not clean.
func Tail(s string, maxLines, maxBytes int) string {
	if maxLines <= 0 || maxBytes <= 0 {
		return ""
	}
	s = strings.TrimRight(s, "\r\n")
	if len(s) > maxBytes {
		s = s[len(s)-maxBytes:]
		for i := 1; i < utf8.UTFMax && s != "" && !utf8.RuneStart(s[0]); i++ {
			s = s[1:]
		}
	}
	start := len(s)
	for range maxLines {
		if start = strings.LastIndexByte(s[:start], '\n'); start < 0 {
			break
		}
	}
	return s[start+1:]
}

// Fence wraps s in a Markdown code fence that nothing in s can close. The result has no final newline.
func Fence(label, s string) string {
	longest, run := 2, 0
	for i := range len(s) {
		if s[i] != '`' {
			run = 0
			continue
		}
		run++
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + Line(strings.ReplaceAll(label, "`", "")) + "\n" + strings.TrimSuffix(s, "\n") + "\n" + fence
}
