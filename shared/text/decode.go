package text

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// EncodingError says where a file stops being text that Decode can read.
type EncodingError struct {
	Line   int
	Reason string
}

func (e *EncodingError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Reason) }

// Decode reads a text file as editors save it: UTF-8 or UTF-16, with or without a byte-order mark,
// and with any line ends, which become LF. Older encodings cannot be told apart, so they are
// refused with an *EncodingError.
func Decode(data []byte) (string, error) {
	if utf16 := detectUTF16(data); utf16 != nil {
		decoded, err := utf16.NewDecoder().Bytes(data)
		if err != nil || len(data)%2 != 0 {
			return "", errors.Join(err, &EncodingError{
				Line:   1 + bytes.Count(decoded, []byte("\n")),
				Reason: "the file is UTF-16 that ends in half a character; save it as UTF-8",
			})
		}
		data = decoded
	}
	s := lineEnds.Replace(strings.TrimPrefix(string(data), "\ufeff"))
	for i, r := range s {
		if r == 0 || r == utf8.RuneError && !strings.HasPrefix(s[i:], string(utf8.RuneError)) {
			return "", &EncodingError{
				Line:   1 + strings.Count(s[:i], "\n"),
				Reason: fmt.Sprintf("byte 0x%02X is not UTF-8 text (the file is binary, or in another encoding such as Latin-1); save it as UTF-8", s[i]),
			}
		}
	}
	return s, nil
}

// detectUTF16 goes by the byte-order mark, or else by the zero half of a first character in ASCII.
func detectUTF16(data []byte) encoding.Encoding {
	switch {
	case len(data) < 2:
		return nil
	case data[0] == 0xFF && data[1] == 0xFE, data[0] != 0 && data[1] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case data[0] == 0xFE && data[1] == 0xFF, data[0] == 0 && data[1] != 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return nil
}
