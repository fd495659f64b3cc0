// Package parallel runs nested loops on one pool of GOMAXPROCS workers, common to seeds, folds and
// metrics.
package parallel

import (
	"context"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// activeWorkers counts the running workers, excluding the goroutine that started the outermost loop.
var activeWorkers atomic.Int64

func tryAcquireCore() bool {
	if activeWorkers.Add(1) < int64(runtime.GOMAXPROCS(0)) {
		return true
	}
	activeWorkers.Add(-1)
	return false
}

// ForEach starts work(0) … work(n-1) in order, on the caller's goroutine and on any core that is or becomes
// idle. It returns the error of the lowest failed index, so the result is deterministic. A panic becomes
// an error.
func ForEach(ctx context.Context, n int, work func(i int) error) error {
	l := loop{n: n, work: work, firstFailedIndex: n}
	l.runWorker(ctx)
	// The caller's core is free for inner loops while it waits.
	activeWorkers.Add(-1)
	l.workers.Wait()
	activeWorkers.Add(1)
	return l.err
}

type loop struct {
	n       int
	work    func(int) error
	next    atomic.Int64
	workers sync.WaitGroup

	mu               sync.Mutex
	firstFailedIndex int
	err              error
}

func (l *loop) runWorker(ctx context.Context) {
	for {
		i := int(l.next.Add(1) - 1)
		if i >= l.n {
			return
		}
		if i+1 < l.n && tryAcquireCore() {
			l.workers.Go(func() {
				defer activeWorkers.Add(-1)
				l.runWorker(ctx)
			})
		}
		if err := l.runItem(ctx, i); err != nil {
			l.recordError(i, err)
		}
	}
}

func (l *loop) runItem(ctx context.Context, i int) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v\n%s", cause, debug.Stack())
		}
	}()
	if err := ctx.Err(); err != nil {
		return err
	}
	return l.work(i)
}

func (l *loop) recordError(i int, err error) {
	l.next.Store(int64(l.n))
	l.mu.Lock()
	defer l.mu.Unlock()
	if i < l.firstFailedIndex {
		l.firstFailedIndex, l.err = i, err
	}
}

// Map returns work's result for each item, in the items' order.
func Map[In, Out any](ctx context.Context, items []In, work func(In) (Out, error)) ([]Out, error) {
	results := make([]Out, len(items))
	err := ForEach(ctx, len(items), func(i int) (err error) {
		results[i], err = work(items[i])
		return err
	})
	return results, err
}
