package driver

import (
	"sync"
)

// news carries what other goroutines have for the driver before their work is over. Posting never blocks.
type news struct {
	mu      sync.Mutex
	unread  []func()
	arrived chan struct{}
}

func (n *news) post(act func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.unread = append(n.unread, act)
	select {
	case n.arrived <- struct{}{}:
	default:
	}
}

func (n *news) read() {
	n.mu.Lock()
	unread := n.unread
	n.unread = nil
	n.mu.Unlock()
	for _, act := range unread {
		act()
	}
}
