package plan

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReferenceHasValidExamplesAndEveryKey(t *testing.T) {
	data, err := os.ReadFile("../../docs/plans.md")
	require.NoError(t, err)
	examples := strings.Split(string(data), "```toml\n")[1:]
	require.NotEmpty(t, examples)
	for _, example := range examples {
		example, _, _ = strings.Cut(example, "```")
		_, problems := parse(example, Options{})
		assert.Empty(t, problems)
	}
	for _, table := range []any{Plan{}, Task{}, Gate{}, KnownFail{}} {
		for field := range reflect.TypeOf(table).Fields() {
			if key := field.Tag.Get("toml"); key != "" && key != "-" && key != "condition" && key != "rule" {
				assert.Contains(t, string(data), "| `"+key+"` |")
			}
		}
	}
}
