package github

import (
	"bytes"
	"io"
	"net/http"
	"strconv"
	"time"
)

const (
	tries       = 4
	longestWait = 5 * time.Minute
	// largestAnswer is far more than a page of a hundred issues of the greatest length.
	largestAnswer = 64 << 20
)

// limitError is a rate limit that lasts too long to wait for.
type limitError struct{ until time.Time }

func (e *limitError) Error() string {
	return "GitHub's rate limit is reached; repeat the command after " + e.until.Format("15:04:05 MST")
}

// patient waits out rate limits, and repeats reads that fail. A write that fails otherwise may have happened, and is not repeated.
type patient struct{ next http.RoundTripper }

func (p patient) RoundTrip(request *http.Request) (*http.Response, error) {
	for try := 1; ; try++ {
		response, body, err := p.once(request)
		var wait time.Duration
		var limited bool
		if err == nil {
			wait, limited = limitOf(response, body, try, time.Now())
		}
		switch failed := err != nil || response.StatusCode >= http.StatusInternalServerError; {
		case limited && (try == tries || wait > longestWait):
			return nil, &limitError{time.Now().Add(wait)}
		case limited:
		case failed && request.Method == http.MethodGet && try < tries:
			wait = 100 * time.Millisecond << try
		default:
			return response, err
		}
		select {
		case <-request.Context().Done():
			return nil, request.Context().Err()
		case <-time.After(wait):
		}
	}
}

func (p patient) once(request *http.Request) (_ *http.Response, body []byte, err error) {
	if request = request.Clone(request.Context()); request.GetBody != nil {
		if request.Body, err = request.GetBody(); err != nil {
			return nil, nil, err
		}
	}
	response, err := p.next.RoundTrip(request)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(io.LimitReader(response.Body, largestAnswer)); err != nil {
		return nil, nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, body, nil
}

// limitOf follows GitHub's order: Retry-After, then the reset of a limit that is used up, then a minute that doubles.
func limitOf(response *http.Response, body []byte, try int, now time.Time) (wait time.Duration, limited bool) {
	refused := response.StatusCode == http.StatusForbidden || response.StatusCode == http.StatusTooManyRequests
	// GraphQL answers 200. Quotes inside a JSON string are escaped, so nobody's comment can match.
	if !refused && !bytes.Contains(body, []byte(`"type":"RATE_LIMIT`)) {
		return 0, false
	}
	if seconds, err := strconv.Atoi(response.Header.Get("Retry-After")); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	reset, err := strconv.ParseInt(response.Header.Get("X-RateLimit-Reset"), 10, 64)
	if err == nil && response.Header.Get("X-RateLimit-Remaining") == "0" {
		return max(time.Unix(reset, 0).Sub(now), 0) + time.Second, true
	}
	return time.Minute << (try - 1), response.StatusCode != http.StatusForbidden || bytes.Contains(body, []byte("rate limit"))
}
