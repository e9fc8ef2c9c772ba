package plan

import (
	"fmt"
	"strings"
)

const (
	maxCycles     = 20
	maxCycleShown = 12
)

// step is a task on the path being walked, and how many of its dependencies have been followed.
type step struct {
	task     *Task
	followed int
}

// cycles reports the dependencies that close a cycle. The walk keeps its own stack, since a chain
// can be as long as the plan.
func (c *checker) cycles(list *place) {
	const finished = -1
	order := make(map[*Task]int, len(c.plan.Tasks))
	for i, task := range c.plan.Tasks {
		order[task] = i
	}
	// depth is a task's position on the path, from 1; zero until it is reached.
	depth := make(map[*Task]int, len(c.plan.Tasks))
	found := 0
	for _, start := range c.plan.Tasks {
		if depth[start] != 0 {
			continue
		}
		depth[start] = 1
		for path := []step{{task: start}}; len(path) > 0 && found < maxCycles; {
			last := &path[len(path)-1]
			if last.followed == len(last.task.After) {
				depth[last.task], path = finished, path[:len(path)-1]
				continue
			}
			next := c.plan.tasks[last.task.After[last.followed]]
			last.followed++
			switch {
			case next == nil || depth[next] == finished:
			case depth[next] == 0:
				path = append(path, step{task: next})
				depth[next] = len(path)
			default:
				found++
				c.fail(list.Item(order[next]).Key("after"), "dependency cycle: %s (each comes after the next); remove one of these from after",
					describeCycle(path[depth[next]-1:]))
			}
		}
	}
}

func describeCycle(cycle []step) string {
	var ids []string
	for _, step := range cycle[:min(len(cycle), maxCycleShown)] {
		ids = append(ids, step.task.ID)
	}
	if hidden := len(cycle) - maxCycleShown; hidden > 0 {
		ids = append(ids, fmt.Sprintf("(%d more)", hidden))
	}
	return strings.Join(append(ids, cycle[0].task.ID), " -> ")
}
