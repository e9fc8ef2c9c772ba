package github

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pawl-run/pawl/store/config"
)

func noEnvironment(string) string { return "" }

func TestLocate(t *testing.T) {
	for _, c := range []struct{ address, url, api, host, token string }{
		{"https://github.com/acme/shop.git", "", "https://api.github.com/", "github.com", "GH_TOKEN"},
		{"https://me:secret@github.com/acme/shop/", "", "https://api.github.com/", "github.com", "GH_TOKEN"},
		{"git@github.com-work:acme/shop.git", "", "https://api.github.com/", "github.com", "GH_TOKEN"},
		{"ssh://git@ssh.github.com:443/acme/shop.git", "", "https://api.github.com/", "github.com", "GH_TOKEN"},
		{"acme@acme.ghe.com:acme/shop.git", "", "https://api.acme.ghe.com/", "acme.ghe.com", "GH_TOKEN"},
		{"https://github.example:8443/acme/shop", "", "https://github.example:8443/api/v3/", "github.example:8443", "GH_ENTERPRISE_TOKEN"},
		{"git@code.example:acme/shop", "https://code.example/api/v3/", "https://code.example/api/v3/", "code.example", "GH_ENTERPRISE_TOKEN"},
		{"git@code.example:acme/shop", "http://[::1]:80", "http://[::1]:80/", "[::1]:80", "GH_ENTERPRISE_TOKEN"},
	} {
		place, err := Locate(c.address, config.GitHub{URL: c.url}, noEnvironment)
		require.NoError(t, err, c.address)
		assert.Equal(t, &Place{Host: c.host, Owner: "acme", Name: "shop", api: c.api, named: c.url != ""}, place)
		assert.Equal(t, c.token, place.tokenVariables()[0], c.address)
	}
}

func TestOtherRemotesAreNoGitHub(t *testing.T) {
	for _, address := range []string{"git@gitlab.example:acme/shop.git", "/srv/github.com/shop.git", "../a:b", "file:///github.com/acme/shop"} {
		place, err := Locate(address, config.GitHub{}, noEnvironment)
		require.NoError(t, err)
		assert.Nil(t, place, address)
	}
}

func TestATokenGoesOnlyWhereItBelongs(t *testing.T) {
	for _, url := range []string{"http://code.example/api/v3", "http://localhost.example", "http://127.0.0.1@code.example", "code.example"} {
		_, err := Locate("git@code.example:acme/shop", config.GitHub{URL: url}, noEnvironment)
		require.ErrorContains(t, err, "never sent over plain http", url)
	}
	place, err := Locate("git@github.example:acme/shop", config.GitHub{}, noEnvironment)
	require.NoError(t, err)
	assert.NotContains(t, place.tokenVariables(), "GH_TOKEN")

	_, err = Locate("git@github.example:acme/shop", config.GitHub{Repository: "acme/../user"}, noEnvironment)
	require.ErrorContains(t, err, "names no repository")
}

func TestLimitOf(t *testing.T) {
	usedUp := http.Header{"X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset": {"1030"}}
	for name, c := range map[string]struct {
		status int
		header http.Header
		body   string
		// wait is zero where there is no limit.
		wait time.Duration
	}{
		"retry after":           {403, http.Header{"Retry-After": {"7"}}, "", 7 * time.Second},
		"primary":               {403, usedUp, "", 31 * time.Second},
		"secondary, no headers": {403, nil, "You have exceeded a secondary rate limit", 2 * time.Minute},
		"GraphQL":               {200, usedUp, `{"errors":[{"type":"RATE_LIMITED"}]}`, 31 * time.Second},
		"the last allowed":      {200, usedUp, "{}", 0},
		"a comment about it":    {200, nil, `{"body":"\"type\":\"RATE_LIMITED\""}`, 0},
		"missing rights":        {403, nil, "Resource not accessible", 0},
	} {
		wait, limited := limitOf(&http.Response{StatusCode: c.status, Header: c.header}, []byte(c.body), 2, time.Unix(1000, 0))
		if assert.Equal(t, c.wait > 0, limited, name) && limited {
			assert.Equal(t, c.wait, wait, name)
		}
	}
}
