package parallel

import "sync"

// Memo caches the result of a computation for each key. The zero value is ready for concurrent use.
type Memo struct{ entries sync.Map }

// Get calls compute at most once for key; concurrent callers wait for that call. Errors are cached too.
// Callers that share a Memo use distinct key types, so that their keys cannot collide.
func (m *Memo) Get[K comparable, V any](key K, compute func() (V, error)) (V, error) {
	entry, ok := m.entries.Load(key)
	if !ok {
		entry, _ = m.entries.LoadOrStore(key, sync.OnceValues(compute))
	}
	return entry.(func() (V, error))()
}
