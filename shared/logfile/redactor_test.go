package logfile

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRedactorMasksWhatATextWritesOut(t *testing.T) {
	for in, want := range map[string]string{
		"has tok-4f9a1c77":                       "has [masked]",
		"API_KEY=abcd1234 run abcd1234":          "API_KEY=[masked] run [masked]",
		"API_KEY=tok-4f9a1c77.more run":          "API_KEY=[masked] run",
		"PASSWORD=pw run pw":                     "PASSWORD=[masked] run pw",
		`PASSWORD='a $b; c' SECRET="d e" run`:    `PASSWORD='[masked]' SECRET="[masked]" run`,
		"--agent-cmd=API_KEY=abcd1234 run":       "--agent-cmd=API_KEY=[masked] run",
		"run --api-key abc --token=def -v":       "run --api-key [masked] --token=[masked] -v",
		"-H 'Authorization: Bearer abcd1234'":    "-H 'Authorization: Bearer [masked]'",
		"--header=X-Api-Key: abcd1234":           "--header=X-Api-Key: [masked]",
		`{"api_key": "abcd1234"}`:                `{"api_key": "[masked]"}`,
		"https://h/p?a=1&token=abc&b=2":          "https://h/p?a=1&token=[masked]&b=2",
		"https://me:pw@h/r ssh://me:p@w@h/r":     "https://[masked]@h/r ssh://[masked]@h/r",
		"https://abcd1234@h/r refuses abcd1234":  "https://[masked]@h/r refuses [masked]",
		"https://x-access-token:abcd1234@host/r": "https://[masked]@host/r",
	} {
		assert.Equal(t, want, NewRedactor([]string{"A_TOKEN=tok-4f9a1c77"}).Text(in))
	}
}

func TestRedactorLeavesOrdinaryText(t *testing.T) {
	for _, in := range []string{
		`API_KEY=$OTHER TOKEN="$(cat t)" run`, "--token-file secrets/t --max-tokens 100000", "SSH_KEY=~/.ssh/id",
		"--no-auth --verbose", "ssh://git@host/r git@host:r", "http://localhost:8080/@me", "the key: it is lost",
	} {
		assert.Equal(t, in, NewRedactor(nil).Text(in))
	}
}

func TestRedactorRemembersTheSecretsOfCommandsButNotOfProse(t *testing.T) {
	r := NewRedactor(nil)
	assert.Equal(t,
		[]string{"run", "--api-key", "[masked]", "--auth", "-v", "TOKEN=[masked]", "https://[masked]@h"},
		r.Command([]string{"run", "--api-key", "two words", "--auth", "-v", "TOKEN=abcd1234", "https://u:efgh5678@h"}))
	r.Hide("https://hooks.example/T0/B0")
	r.Text("add basic validation")
	assert.Equal(t, "[masked], [masked], [masked], [masked], validation",
		r.Text("two words, abcd1234, efgh5678, https://hooks.example/T0/B0, validation"))
}
