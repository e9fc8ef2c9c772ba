package delivery

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEvidenceKeepsWhatPeopleWrote(t *testing.T) {
	for _, body := range []string{"mine", "mine\n" + withEvidence("", "old") + "\nmine", evidenceStart + " mine"} {
		updated := withEvidence(body, "new")
		assert.Equal(t, strings.Count(body, "mine"), strings.Count(updated, "mine"))
		assert.NotContains(t, updated, "old")
		assert.Contains(t, updated, "\nnew\n")
		assert.Equal(t, updated, withEvidence(updated, "new"))
	}
}

func TestParseIssue(t *testing.T) {
	for ref, want := range map[string]struct {
		repository string
		number     int
	}{
		"#12": {"", 12}, "12": {"", 12}, "https://code.example/acme/shop/issues/12#issuecomment-1": {"code.example/acme/shop", 12},
		"12 monkeys": {}, "-12": {}, "#": {}, "https://code.example/acme/shop/pull/12": {}, "Mend #12": {},
	} {
		repository, number := parseIssue(ref)
		assert.Equal(t, want.repository, repository, ref)
		assert.Equal(t, want.number, number, ref)
	}
}
