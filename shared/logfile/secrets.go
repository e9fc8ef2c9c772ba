package logfile

import (
	"bytes"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/pawl-run/pawl/shared/lazy"
)

// minSecret is the length below which masking a value would spoil ordinary output.
const minSecret = 8

var (
	secretName = lazy.Regexp(
		`(?i)(TOKEN|SECRETS?|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|(API|ACCESS|SECRET|PRIVATE)KEY|(^|_)(KEYS?|PASS|PWD|PAT|AUTH|AUTHORIZATION|COOKIE))(_|$)`)
	aboutSecret = lazy.Regexp(`(?i)_(FILE|PATH|DIR|SOCK|NAME|USER|USERNAME|TYPE|MODE|METHOD|HOST)$|^GIT_CONFIG_KEY_`)
	// A base64 key may start with a slash, but hardly with the name of a top-level folder.
	pathValue   = lazy.Regexp(`^(~/|\.\.?/|/[A-Z]?[a-z._-]+(/|$))`)
	commonValue = lazy.Regexp(`(?i)^(\d{1,11}|password|postgres|changeme|disabled|required|optional|undefined|localhost|development|production)$`)
	urlPassword = lazy.Regexp(`://[^\s:/@]*:([^\s/]+)@`)
)

// secret is a byte string that must not be stored, and what stands in for it.
type secret struct{ value, mask []byte }

// secretsOf returns the secrets of env in each spelling that output may have, longest first.
func secretsOf(env []string) []secret {
	masks := map[string]string{}
	add := func(value, mask string) {
		for _, spelling := range spellings(value) {
			masks[spelling] = mask
		}
	}
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		value = strings.TrimSpace(value)
		if namedLikeSecret(name, value) && !trivial(value) {
			add(value, masked)
		}
		for _, match := range urlPassword().FindAllStringSubmatch(value, -1) {
			password := match[1]
			if trivial(password) {
				add(":"+password+"@", ":"+masked+"@")
				continue
			}
			add(password, masked)
			if decoded, err := url.PathUnescape(password); err == nil && !trivial(decoded) {
				add(decoded, masked)
			}
		}
	}
	var secrets []secret
	for value, mask := range masks {
		secrets = append(secrets, secret{[]byte(value), []byte(mask)})
	}
	return longestFirst(secrets)
}

func namedLikeSecret(name, value string) bool {
	return secretName().MatchString(name) && !aboutSecret().MatchString(name) && !pathValue().MatchString(value)
}

func longestFirst(secrets []secret) []secret {
	slices.SortFunc(secrets, func(a, b secret) int { return len(b.value) - len(a.value) })
	return secrets
}

func trivial(value string) bool {
	return len(value) < minSecret || strings.Trim(value, value[:1]) == "" || commonValue().MatchString(value)
}

// spellings returns value as it is, and as the common JSON encoders write it inside a string.
func spellings(value string) []string {
	all := []string{value}
	for _, escapeHTML := range []bool{false, true} {
		var quoted bytes.Buffer
		encoder := json.NewEncoder(&quoted)
		encoder.SetEscapeHTML(escapeHTML)
		if encoder.Encode(value) == nil {
			escaped := strings.TrimSuffix(quoted.String()[1:], "\"\n")
			all = append(all, escaped, strings.ReplaceAll(escaped, "/", `\/`))
		}
	}
	return all
}
