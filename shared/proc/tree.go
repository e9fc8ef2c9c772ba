package proc

import "os"

// process is a row of the system's process table.
type process struct {
	pid, parent, group int
	// born tells apart processes that had the same pid. Its unit is the system's.
	born int64
}

// tree finds the processes of the supervisor's job, by ancestry.
type tree struct {
	// root is the job's own process, and the id of its process group.
	root int
	// known maps the pids last found to their births.
	known map[int]int64
}

func (t *tree) members() []process {
	self := os.Getpid()
	var members []process
	others := map[int][]process{}
	for _, p := range processTable() {
		if p.parent == self || t.lost(p) {
			members = append(members, p)
		} else {
			others[p.parent] = append(others[p.parent], p)
		}
	}
	t.known = map[int]int64{}
	for i := 0; i < len(members); i++ {
		p := members[i]
		t.known[p.pid] = p.born
		members = append(members, others[p.pid]...)
	}
	return members
}

// lost recognises the job's orphans on a system that does not hand them to the supervisor.
func (t *tree) lost(p process) bool {
	born, seen := t.known[p.pid]
	return !adoptsOrphans && (p.group == t.root || (seen && born == p.born))
}
