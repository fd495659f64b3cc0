// Package memory counts the bytes that decoded inputs occupy, against a budget that a context carries.
package memory

import (
	"context"
	"errors"
	"math"
	"sync/atomic"
)

// ErrExceeded is the error of Reserve. When it occurs depends on the core count, so it must never become a finding.
var ErrExceeded = errors.New("the memory budget is exceeded")

// Account counts reserved bytes, which also count in its ancestors. It is safe for concurrent use.
// A nil Account counts nothing.
type Account struct {
	parent     *Account
	maxBytes   int64
	usedBytes  atomic.Int64
	isExceeded atomic.Bool
}

type contextKey struct{}

// WithBudget returns a context whose account is a new child of that of ctx, limited to maxBytes.
func WithBudget(ctx context.Context, maxBytes int64) (context.Context, *Account) {
	account := &Account{parent: FromContext(ctx), maxBytes: maxBytes}
	return context.WithValue(ctx, contextKey{}, account), account
}

// WithAccount is WithBudget with no limit other than those of the ancestors.
func WithAccount(ctx context.Context) (context.Context, *Account) {
	return WithBudget(ctx, math.MaxInt64)
}

// WithDetachedAccount is WithAccount for memory that may outlive the account of ctx. The new account is a child of the root.
func WithDetachedAccount(ctx context.Context) (context.Context, *Account) {
	root := FromContext(ctx)
	for root != nil && root.parent != nil {
		root = root.parent
	}
	return WithAccount(context.WithValue(ctx, contextKey{}, root))
}

// FromContext returns the account of ctx, or nil.
func FromContext(ctx context.Context) *Account {
	account, _ := ctx.Value(contextKey{}).(*Account)
	return account
}

// Reserve counts byteCount bytes before they are allocated. Once a or an ancestor has exceeded its limit, it returns ErrExceeded.
func (a *Account) Reserve(byteCount int) (err error) {
	for ; a != nil; a = a.parent {
		if a.usedBytes.Add(int64(byteCount)) > a.maxBytes {
			a.isExceeded.Store(true)
		}
		if a.IsExceeded() {
			err = ErrExceeded
		}
	}
	return err
}

// Release subtracts the bytes of a from a and from its ancestors.
func (a *Account) Release() {
	for usedBytes := a.UsedBytes(); a != nil; a = a.parent {
		a.usedBytes.Add(-usedBytes)
	}
}

// UsedBytes returns the bytes that are reserved and not released.
func (a *Account) UsedBytes() int64 {
	if a == nil {
		return 0
	}
	return a.usedBytes.Load()
}

// IsExceeded reports whether a has ever exceeded its own limit.
func (a *Account) IsExceeded() bool { return a != nil && a.isExceeded.Load() }
