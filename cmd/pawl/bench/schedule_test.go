//go:build bench

package bench

import (
	"fmt"
	"testing"
)

func BenchmarkUnevenPlan(b *testing.B) {
	r := newRig(b, 50)
	plan := tasks(1, 19, nil) + tasks(20, 24, func(n int) string { return fmt.Sprintf(`after = ["T%d"]`, n-1) })
	times := r.race(3, r.pawl("uneven", withCheck(check, plan), 24, "sleep 2; "+agent, "--jobs 4"))
	show(b, "18 tasks and a chain of 6; lower bound (s)", times[0], 12, 1.10)
}

func BenchmarkSlowCheck(b *testing.B) {
	r := newRig(b, 50)
	times := r.race(3, r.pawl("slow", withCheck("sleep 2; "+check, tasks(1, 8, nil)), 8, "sleep 2; "+agent, "--jobs 8 --gate-jobs 8"))
	show(b, "8 tasks behind a slow check; lower bound (s)", times[0], 6, 1.25)
}
