package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/pawl-run/pawl/orchestrator/delivery/internal/web"
	"github.com/pawl-run/pawl/shared/debuglog"
	"github.com/pawl-run/pawl/shared/proc"
	"github.com/pawl-run/pawl/store/config"
)

// Place is a repository on some GitHub.
type Place struct {
	// Host is that of its web pages.
	Host, Owner, Name string
	api               string
	// named is true if the user gave the API's address.
	named bool
}

// Locate finds the repository that a git remote's address stands for, or nil where that is no GitHub.
func Locate(address string, settings config.GitHub, getenv func(string) string) (*Place, error) {
	host, path := splitAddress(address)
	api := cmp.Or(settings.URL, getenv("GITHUB_API_URL"))
	place := &Place{named: api != ""}
	switch {
	case place.named:
	case host == "github.com" || host == "ssh.github.com" || host == "www.github.com" || strings.HasPrefix(host, "github.com-"):
		api = "https://api.github.com" // The last form is the usual alias for a second SSH key.
	case strings.HasSuffix(host, ".ghe.com"):
		api = "https://api." + host
	case strings.HasPrefix(host, "github.") || host != "" && strings.EqualFold(host, getenv("GH_HOST")):
		api = "https://" + host + "/api/v3"
	default:
		return nil, nil
	}
	parsed, err := url.Parse(api)
	if err != nil || !web.FitForSecrets(parsed) {
		return nil, fmt.Errorf("GitHub's API needs an https address without a password, and a token is never sent over plain http; " +
			"correct `url` under [github] in the settings, or GITHUB_API_URL")
	}
	place.api, place.Host = strings.TrimRight(api, "/")+"/", parsed.Host
	if strings.Trim(parsed.Path, "/") == "" {
		place.Host = strings.TrimPrefix(place.Host, "api.")
	}
	repository := cmp.Or(settings.Repository, getenv("GITHUB_REPOSITORY"), path)
	place.Owner, place.Name, _ = strings.Cut(repository, "/")
	if !isName(place.Owner) || !isName(place.Name) {
		return nil, fmt.Errorf(`%q names no repository on GitHub; set repository = "owner/name" under [github] in the settings`, repository)
	}
	return place, nil
}

// splitAddress reads a URL, or scp's user@host:path. A local path has no host.
func splitAddress(address string) (host, path string) {
	if parsed, err := url.Parse(address); err == nil && strings.Contains(address, "://") {
		if host, path = parsed.Hostname(), parsed.Path; parsed.Scheme == "https" {
			host = strings.TrimSuffix(parsed.Host, ":443")
		}
	} else if before, after, found := strings.Cut(address, ":"); found && !strings.Contains(before, "/") && !strings.HasPrefix(after, "//") {
		host, path = before[strings.LastIndex(before, "@")+1:], after
	}
	return strings.ToLower(host), strings.TrimSuffix(strings.Trim(path, "/"), ".git")
}

func isName(name string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyz0123456789-_."
	return strings.Trim(name, ".") != "" && strings.Trim(strings.ToLower(name), allowed) == ""
}

// tokenVariables keeps a token for github.com from a server that only a remote's address names.
func (p *Place) tokenVariables() []string {
	public, enterprise := []string{"GH_TOKEN", "GITHUB_TOKEN"}, []string{"GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"}
	switch {
	case p.Host == "github.com" || strings.HasSuffix(p.Host, ".ghe.com"):
		return public
	case p.named:
		return slices.Concat(enterprise, public)
	default:
		return enterprise
	}
}

// ErrNoToken means that neither the environment nor `gh` has one.
var ErrNoToken = errors.New("there is no token")

func (p *Place) token(ctx context.Context) (string, error) {
	variables := p.tokenVariables()
	for _, name := range variables {
		if token := strings.TrimSpace(os.Getenv(name)); token != "" {
			return token, nil
		}
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	out, err := proc.Capture(ctx, proc.Command{Argv: []string{"gh", "auth", "token", "--hostname", p.Host}})
	if token := strings.TrimSpace(string(out)); err == nil && token != "" {
		debuglog.Hide(token)
		return token, nil
	}
	return "", fmt.Errorf("%w for %s; set %s, or run `gh auth login --hostname %[2]s`", ErrNoToken, p.Host, variables[0])
}
