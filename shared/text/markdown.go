package text

import "strings"

// Markdown puts s on one line, escaped so that it is plain text there: no markup, link, tag, table cell or mention.
func Markdown(s string) string {
	var out strings.Builder
	for _, r := range Line(s) {
		switch {
		case r == '<':
			out.WriteString("&lt;")
		case r == '@':
			out.WriteString("@\u200b") // Forges find mentions after they have read the escapes.
		case strings.ContainsRune("\\`*_[]>|#&~$", r):
			out.WriteString(`\` + string(r))
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}
