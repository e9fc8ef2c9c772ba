package logfile

import (
	"flag"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestMask(t *testing.T) {
	for _, test := range []struct{ variable, in, want string }{
		{"ANTHROPIC_API_KEY=sk-abc12345", "key sk-abc12345, sk-abc12345", "key [masked], [masked]"},
		{"PGPASSWORD=correcthorse", "correcthorse", "[masked]"},
		{"npm_config__authToken=abcd1234", "abcd1234", "[masked]"},
		{"AWS_SECRET_ACCESS_KEY=/x9Kq/7Lm2", "/x9Kq/7Lm2", "[masked]"},
		{"A_SECRET=one\"two\n<three>", `"one\"two\n<three>" "one\"two\n\u003cthree\u003e"`, `"[masked]" "[masked]"`},
		{"DATABASE_URL=pg://me:hunter%402000@db/x", "pg://me:hunter%402000@db/x hunter@2000", "pg://me:[masked]@db/x [masked]"},
		{"DATABASE_URL=pg://postgres:postgres@db", "pg://postgres:postgres@db", "pg://postgres:[masked]@db"},
	} {
		assert.Equal(t, test.want, Mask([]string{test.variable}, test.in))
	}
}

func TestMaskLeavesOrdinaryValues(t *testing.T) {
	for _, variable := range []string{
		"API_KEY=short", "API_KEY=", "AUTH=disabled", "A_TOKEN=xxxxxxxxxx", "MAX_TOKEN=100000000", "PWD=/home/me/project",
		"SSH_KEY=~/.ssh/id_rsa", "TOKEN_FILE=secrets/token", "GIT_AUTHOR_NAME=Ada Lovelace", "KEYBOARD=dvorak-classic",
		"GIT_CONFIG_KEY_0=user.email", "SITE=http://localhost:8080/@me",
	} {
		assert.Equal(t, variable, Mask([]string{variable}, variable))
	}
}

func TestMaskingDoesNotDependOnHowWritesAreSplit(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	values := []string{"abababab", "ababababcc", "babccabab"}
	env := []string{"A_TOKEN=" + values[0], "B_TOKEN=" + values[1], "C_TOKEN=" + values[2]}
	rapid.Check(t, func(t *rapid.T) {
		in := strings.Join(rapid.SliceOf(rapid.SampledFrom(append(values, "a", "ab", "cc", "\n"))).Draw(t, "parts"), "")
		m := masker{secrets: secretsOf(env)}
		var out []byte
		for rest := in; rest != ""; {
			n := rapid.IntRange(1, len(rest)).Draw(t, "write")
			out, rest = append(out, m.mask([]byte(rest[:n]), false)...), rest[n:]
		}
		out = append(out, m.mask(nil, true)...)
		require.Equal(t, Mask(env, in), string(out))
		for _, value := range values {
			require.NotContains(t, string(out), value)
		}
	})
}
