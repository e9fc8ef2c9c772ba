//go:build soak && linux

package survival

import (
	"flag"
	"fmt"
	"sync"
	"testing"

	"github.com/sourcegraph/conc"
)

var faultCount = flag.Int("faults", 10_000, "how many faults the soak of ordinary life deals at least")

// Two nights go side by side, each with the next seed, until enough faults have been dealt.
//
// A night takes a plan of 12 to 24 tasks through `run --review --mend`, `task undo`, `run --update` and `land`. Half of the
// nights have batches, and a quarter have 20 jobs and gate jobs. Whether work is then screened depends on timing, and is
// not counted. The run that docs/guarantees.md cites gave 4,671 commands, and landed 180 batches.
func TestSoakOrdinaryLife(t *testing.T) {
	if !inOwnMounts(t) {
		return
	}
	var mu sync.Mutex
	next, total, commands, tasks, batches, dealt := *seed, 0, 0, 0, 0, map[string]int{}
	takeSeed := func() (uint64, bool) {
		mu.Lock()
		defer mu.Unlock()
		next++
		return next - 1, total < *faultCount
	}
	var nights conc.WaitGroup
	for range 2 {
		nights.Go(func() {
			for seed, more := takeSeed(); more; seed, more = takeSeed() {
				t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
					l := newLife(t, seed, 8)
					defer func() {
						mu.Lock()
						defer mu.Unlock()
						for name, count := range l.dealt {
							total, dealt[name] = total+count, dealt[name]+count
						}
						commands, tasks, batches = commands+len(l.runs), tasks+len(l.ids), batches+l.batches
					}()
					l.live()
					l.requirePromisesKept()
				})
			}
		})
	}
	nights.Wait()
	t.Logf("%d faults (%v) met %d commands, on plans with %d tasks; %d batches landed", total, dealt, commands, tasks, batches)
}
