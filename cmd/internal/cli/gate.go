package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/pawl-run/pawl/cmd/internal/view"
	"github.com/pawl-run/pawl/orchestrator/hand"
	"github.com/pawl-run/pawl/orchestrator/project"
	"github.com/pawl-run/pawl/orchestrator/status"
	"github.com/pawl-run/pawl/store/plan"
)

func gateCommand() *cobra.Command {
	list := reporting(&cobra.Command{
		Use: "list [PLAN]", Short: "List the gates, and whether each was seen to fail", Args: arguments(0, 1), Annotations: openToSessions,
		RunE: onPlan(func(cmd *cobra.Command, p *project.Plan) error { return report(cmd, status.GatesOf(p), view.Gates) }),
	})
	return family("gate", "Add, list, run or verify gates", gateAddCommand(), list,
		askGates("run", "Run gates on a snapshot of your working tree", hand.RunGates, view.GateRuns, func(*plan.Gate) bool { return true }),
		askGates("verify", "Show that gates can fail", hand.VerifyGates, view.Verifications, func(g *plan.Gate) bool { return g.KnownFail != nil }))
}

// askGates is a command that puts one gate, or all for which inAll is true, to a test.
func askGates(verb, short string, ask func(context.Context, *project.Plan, []*plan.Gate) ([]hand.Outcome, error),
	show func([]hand.Outcome) string, inAll func(*plan.Gate) bool,
) *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use: verb + " [PLAN] G | --all", Short: short, Args: arguments(0, 2),
		RunE: onPlanOrItem(func(cmd *cobra.Command, p *project.Plan, id string) error {
			if all == (id != "") {
				return usageError(cmd, errors.New("name a gate, or pass --all"))
			}
			gates := slices.DeleteFunc(p.AllGates(), func(g *plan.Gate) bool {
				if all && !inAll(g) && g.Kind != plan.Report {
					cmd.PrintErrf("%q has no known_fail case, and is passed over\n", g.Name())
				}
				return all && !inAll(g) || !all && g.ID != id
			})
			if task := p.Task(id); len(gates) == 0 && task != nil && p.GateOf(task) != nil {
				gates = append(gates, p.GateOf(task))
			}
			if len(gates) == 0 && !all {
				return fmt.Errorf("plan %s has no gate %q; `pawl gate list %[1]s` lists them", p.ID, id)
			}
			outcomes, err := ask(cmd.Context(), p, gates)
			if err != nil {
				return err
			}
			return answer(cmd, hand.AllOK(outcomes), outcomes, show)
		}),
	}
	cmd.Flags().BoolVar(&all, "all", false, "every gate")
	return reporting(cmd)
}
