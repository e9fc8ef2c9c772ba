// Package reset reads from a provider's error message when its limit ends.
// The message must be the program's own: prose and tool output may say anything.
//
// Of the built-in agents, only opencode passes on the Retry-After header, and only once it gives up.
package reset

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/pawl-run/pawl/shared/lazy"
)

const (
	// horizon is beyond the longest limit, a year's; a later time is taken to be misread.
	horizon = 400 * 24 * time.Hour
	// nearHorizon holds for a day that names no year, which may be one that has just passed.
	nearHorizon = 45 * 24 * time.Hour
)

const (
	cue    = `(?i)(?:\b|_)(?:reset(?:s|ting)?|again|retry(?:ing)?|until|available|wait|access|resumes?|renews?|restored|lift(?:s|ed)?)`
	amount = `(\d+(?:\.\d+)?) ?(weeks?|days?|hours?|hrs?|minutes?|mins?|milliseconds?|seconds?|secs?|ms|[wdhms])`
	// joint is what stands between a cue and its time, in prose or in JSON.
	joint = `[\s_-]*(?:at|on|in|after|for|delay|time|seconds|about|[\s_~\\":=])*`
)

var (
	epoch      = lazy.Regexp(`(?:` + cue + joint + `|\|)(\d{13}|\d{10})\b`)
	timestamp  = lazy.Regexp(cue + joint + `(\d{4}-\d\d-\d\d)(?:(?:T|,? at |,? )(\d\d:\d\d)(:\d\d(?:\.\d+)?)?)? ?\(?(Z\b|UTC|GMT|[+-]\d\d:\d\d)?`)
	httpDate   = lazy.Regexp(`(?i)retry-after` + joint + `(\w{3}, \d\d \w{3} \d{4} [\d:]{8} GMT)`)
	span       = lazy.Regexp(cue + joint + `((?:` + amount + `(?:,? and |,? )?)+)\b`)
	spanPart   = lazy.Regexp(`(?i)` + amount)
	bareNumber = lazy.Regexp(`(?i)(?:retry[ _-]?after|resets_in_seconds)` + joint + `(\d+(?:\.\d+)?)(?:$|[^\w:-])`)
)

// Parse returns the time that message states, or the zero time. A time of day that names no zone
// is in now's. The result may lie just before now.
func Parse(message string, now time.Time) time.Time {
	message = strings.Join(strings.Fields(message), " ")
	for _, read := range []func(string, time.Time) time.Time{absolute, relative, wallClock} {
		if at := read(message, now); at.Sub(now).Abs() <= horizon {
			return at.UTC()
		}
	}
	return time.Time{}
}

func absolute(message string, now time.Time) (at time.Time) {
	if m := epoch().FindStringSubmatch(message); m != nil {
		seconds, _ := strconv.ParseInt(m[1][:10], 10, 64)
		return time.Unix(seconds, 0)
	}
	if m := httpDate().FindStringSubmatch(message); m != nil {
		at, _ = http.ParseTime(m[1])
		return at
	}
	m := timestamp().FindStringSubmatch(message)
	if m == nil {
		return at
	}
	stated, zone := m[1]+" "+cmp.Or(m[2], "00:00")+cmp.Or(m[3], ":00"), m[4]
	switch {
	case zone == "":
		at, _ = time.ParseInLocation(time.DateTime, stated, now.Location())
	case strings.Contains(zone, ":"):
		at, _ = time.Parse(time.DateTime+"Z07:00", stated+zone)
	default:
		at, _ = time.Parse(time.DateTime, stated)
	}
	return at
}

func relative(message string, now time.Time) time.Time {
	var parts [][]string
	if m := span().FindStringSubmatch(message); m != nil {
		parts = spanPart().FindAllStringSubmatch(m[1], -1)
	} else if m = bareNumber().FindStringSubmatch(message); m != nil {
		parts = [][]string{{"", m[1], "s"}}
	}
	var total float64
	for _, part := range parts {
		count, _ := strconv.ParseFloat(part[1], 64)
		total += count * float64(unit(strings.ToLower(part[2])))
	}
	if parts == nil || total > float64(horizon) {
		return time.Time{}
	}
	return now.Add(time.Duration(total))
}

func unit(name string) time.Duration {
	if name == "ms" || strings.HasPrefix(name, "milli") {
		return time.Millisecond
	}
	return map[byte]time.Duration{'w': 7 * 24 * time.Hour, 'd': 24 * time.Hour, 'h': time.Hour, 'm': time.Minute, 's': time.Second}[name[0]]
}
