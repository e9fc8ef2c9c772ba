package proc

import (
	"os"
	"syscall"
	"time"
)

const (
	rescanEvery = 25 * time.Millisecond
	// killPatience bounds the wait for what SIGKILL cannot end: another user's process, or one stuck in the kernel.
	killPatience = 8 * time.Second
)

// sweep ends every process of the job, politely at first.
func (s *supervisor) sweep() {
	asked := map[int]bool{}
	for began := time.Now(); time.Since(began) < grace+killPatience; {
		childrenLeft := s.reap()
		if !childrenLeft && adoptsOrphans {
			return
		}
		members := s.tree.members()
		if !childrenLeft && len(members) == 0 {
			return
		}
		for target := range signalTargets(members) {
			// A target may be gone by now, and whatever was missed shows in the next round.
			switch {
			case time.Since(began) >= grace:
				_ = syscall.Kill(target, syscall.SIGKILL)
			case !asked[target]:
				asked[target] = true
				_ = syscall.Kill(target, syscall.SIGTERM)
				_ = syscall.Kill(target, syscall.SIGCONT)
			}
		}
		select {
		case <-s.childEnded:
		case <-time.After(rescanEvery):
		}
	}
}

// signalTargets names whole process groups, since no fork can outrun a signal to its group.
// They hold no strangers: groups never span sessions, and the supervisor began a new one.
func signalTargets(members []process) map[int]bool {
	self := os.Getpid()
	targets := map[int]bool{}
	for _, p := range members {
		if p.group == self || p.group <= 1 {
			targets[p.pid] = true
		} else {
			targets[-p.group] = true
		}
	}
	return targets
}
