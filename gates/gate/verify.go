package gate

import (
	"context"
	"fmt"

	"github.com/pawl-run/pawl/shared/shell"
	"github.com/pawl-run/pawl/store/journal"
	"github.com/pawl-run/pawl/store/plan"
)

// What bash exits with when it cannot even start a command.
const (
	exitNotExecutable = 126
	exitNotFound      = 127
)

// Verify runs the gate's known-fail case once, which may spoil the checkout. The result is Pass
// if the case failed as it should, Fail if it passed or failed in another way, and NoAnswer if
// it could not be tried to its end. Errors are as for Run.
func Verify(ctx context.Context, g *plan.Gate, at Place) (journal.Verdict, error) {
	known := g.KnownFail
	if known == nil {
		return journal.Verdict{Result: journal.NoAnswer, Reason: "the gate has no known_fail case"}, nil
	}
	// A separate command that fails would otherwise vouch for `true`.
	if g.StdoutMatches == "" && shell.CannotFail(g.Run) {
		return journal.Verdict{Result: journal.Fail, Reason: "its own command cannot fail"}, nil
	}
	return judge(g, at, func(r *runner) (journal.Verdict, error) {
		if known.Break == "" {
			verdict, err := r.run(ctx, known.Run, "")
			return expectFailure(verdict, known.Exit, "known_fail.run"), err
		}
		verdict, err := r.run(ctx, known.Break, "")
		if err != nil || verdict.Result != journal.Pass {
			verdict.Result, verdict.Reason = journal.NoAnswer, "known_fail.break itself failed: "+verdict.Reason
			return verdict, err
		}
		verdict, err = r.run(ctx, g.Run, g.StdoutMatches)
		return expectFailure(verdict, known.Exit, "after known_fail.break, the gate"), err
	})
}

func expectFailure(v journal.Verdict, exit int, subject string) journal.Verdict {
	switch {
	case v.Result == journal.NoAnswer:
		v.Reason = subject + " gave no answer: " + v.Reason
	case v.Result == journal.Pass:
		v.Result, v.Reason = journal.Fail, subject+" passed, but must fail"
	case exit != 0 && v.Exit != exit:
		v.Reason = fmt.Sprintf("%s failed with exit %d, but must fail with exit %d", subject, v.Exit, exit)
	case exit == 0 && (v.Exit == exitNotExecutable || v.Exit == exitNotFound):
		v.Reason = fmt.Sprintf("%s failed only because a command could not be started (exit %d)", subject, v.Exit)
	default:
		v.Result, v.Reason, v.Tail = journal.Pass, fmt.Sprintf("%s failed as it should: %s", subject, v.Reason), ""
	}
	return v
}
