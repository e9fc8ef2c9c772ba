package work

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPayload(t *testing.T) {
	for answer, want := range map[Answer]string{
		{Text: "{}", Written: true}:                             "{}",
		{Text: "\uFEFF```json\r\n{}\r\n```\r\n", Written: true}: "{}",
		{Text: "I saw\n```\nold\n```\nso:\n```json\n{}\n```"}:   "{}",
		{Text: "```toml\na\n```go\nb\n```\nc\n```"}:             "a\n```go\nb\n```\nc",
		{Text: "It says\n```json\n{}\n```\nwhich is wrong."}:    "",
		{Text: "{}"}: "",
		{}:           "",
	} {
		require.Equal(t, want, answer.Payload(), answer.Text)
	}
}
