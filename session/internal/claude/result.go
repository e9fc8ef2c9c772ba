package claude

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/pawl-run/pawl/session/internal/adapter"
	"github.com/pawl-run/pawl/shared/lazy"
	"github.com/pawl-run/pawl/shared/text"
	"github.com/pawl-run/pawl/store/journal"
)

// ownWords tells the program's error messages from a model's last words, in releases that give no reason.
var ownWords = lazy.Regexp(`^(API Error|You.ve hit your|Claude (AI )?usage limit|Invalid API key|Not logged in|Credit balance|Prompt is too long)`)

// result is the stream's last record. Its subtype is "success" even after a failed request.
type result struct {
	IsError bool     `json:"is_error"`
	Reason  string   `json:"terminal_reason"`
	Status  int      `json:"api_error_status"`
	Text    string   `json:"result"`
	Errors  []string `json:"errors"`
	Turns   *int     `json:"num_turns"`
	Usage   *tokens  `json:"usage"`
	CostUSD *float64 `json:"total_cost_usd"`
	Denials []struct {
		Tool string `json:"tool_name"`
	} `json:"permission_denials"`
}

// events takes the error of the message before the result as failure, which the result lacks.
func (r *result) events(subtype, failure string) (events []adapter.Event) {
	if r.Usage != nil || r.CostUSD != nil {
		usage := cmp.Or(r.Usage, &tokens{}).usage()
		usage.CostUSD = r.CostUSD
		events = append(events, adapter.Usage{Usage: usage})
	}
	end := adapter.End{Ending: r.ending(subtype, failure)}
	switch {
	case end.Ending != journal.Finished:
		end.Detail = cmp.Or(strings.Join(r.Errors, "; "), r.Text, r.Reason, subtype)
	case r.Turns != nil && *r.Turns == 0:
		end.Ending, end.Detail = journal.Crashed, "the prompt never reached the model"
	default:
		end.Message, end.Detail = r.Text, r.denied()
	}
	return append(events, end)
}

func (r *result) ending(subtype, failure string) journal.Ending {
	switch {
	case !r.IsError && (r.Reason == "completed" || (r.Reason == "" && subtype == "success")):
		return journal.Finished
	case r.Reason == "prompt_too_long":
		return journal.ContextFull
	case r.Reason == "max_turns", r.Reason == "budget_exhausted", strings.HasPrefix(subtype, "error_max_"):
		return journal.OutOfTurns
	// An empty account is like a lost login: no session can succeed until a person acts.
	case failure == "authentication_failed", failure == "billing_error", r.Status == http.StatusUnauthorized:
		return journal.Login
	case failure == "rate_limit", r.Status == http.StatusTooManyRequests:
		return journal.RateLimited
	case failure == "server_error", failure == "overloaded", r.Status >= http.StatusInternalServerError:
		return journal.Overloaded
	case r.IsError && (r.Reason == "api_error" || (r.Reason == "" && ownWords().MatchString(r.Text))):
		return adapter.Classify(r.Status, r.Text)
	}
	return journal.Crashed
}

func (r *result) denied() string {
	if len(r.Denials) == 0 {
		return ""
	}
	var tools []string
	for _, denial := range r.Denials {
		tools = append(tools, denial.Tool)
	}
	return "permission was denied for " + text.List(tools, 5)
}
