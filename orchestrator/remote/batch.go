package remote

import (
	"context"
	"sync"
)

// batcher lets one git call serve all who asked while the last was under way.
// Each is served by a call that began after it asked.
type batcher[Item, Result any] struct {
	mu   sync.Mutex
	next *batch[Item, Result]
	due  chan struct{}
}

type batch[Item, Result any] struct {
	items  []Item
	result Result
	err    error
	done   chan struct{}
}

func newBatcher[Item, Result any]() *batcher[Item, Result] {
	return &batcher[Item, Result]{due: make(chan struct{}, 1)}
}

// serve runs until ctx ends.
func (b *batcher[Item, Result]) serve(ctx context.Context, do func(context.Context, []Item) (Result, error)) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-b.due:
		}
		b.mu.Lock()
		taken := b.next
		b.next = nil
		b.mu.Unlock()
		taken.result, taken.err = do(ctx, taken.items)
		close(taken.done)
	}
}

// ask returns a result that it shares with the rest of its batch.
func (b *batcher[Item, Result]) ask(ctx context.Context, item Item) (result Result, err error) {
	b.mu.Lock()
	if b.next == nil {
		b.next = &batch[Item, Result]{done: make(chan struct{})}
		b.due <- struct{}{}
	}
	joined := b.next
	joined.items = append(joined.items, item)
	b.mu.Unlock()
	select {
	case <-ctx.Done():
		return result, context.Cause(ctx)
	case <-joined.done:
		return joined.result, joined.err
	}
}
