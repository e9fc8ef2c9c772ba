// Package web holds what the clients of forges and trackers share.
package web

import (
	"net/http"
	"net/netip"
	"net/url"
	"time"

	"github.com/pawl-run/pawl/shared/debuglog"
)

// FitForSecrets reports whether a token may be sent to an address: over https, or to loopback. One with a password in it is not.
func FitForSecrets(address *url.URL) bool {
	ip, err := netip.ParseAddr(address.Hostname())
	loopback := address.Hostname() == "localhost" || err == nil && ip.IsLoopback()
	return address.Host != "" && address.User == nil && (address.Scheme == "https" || address.Scheme == "http" && loopback)
}

// Transport gives up on a server that does not answer.
func Transport() http.RoundTripper {
	return logged{&http.Transport{
		Proxy: http.ProxyFromEnvironment, TLSHandshakeTimeout: 30 * time.Second, ResponseHeaderTimeout: time.Minute,
	}}
}

// logged puts each request in the debug log, without its query, which may be signed.
type logged struct{ next http.RoundTripper }

func (l logged) RoundTrip(request *http.Request) (*http.Response, error) {
	address := request.URL.Scheme + "://" + request.URL.Host + request.URL.Path
	logEnd := debuglog.Begin(request.Context(), "http", 0, "method", request.Method, "url", address)
	response, err := l.next.RoundTrip(request)
	if err != nil {
		logEnd("error", err)
		return nil, err
	}
	logEnd("status", response.StatusCode)
	return response, nil
}
