package revision

// Cache is a two-generation cache. It retains the entries used by the current check or the
// previous one, so that replaying a long history takes bounded memory. The zero value is empty.
type Cache[K comparable, V any] struct{ current, previous map[K]V }

// Rotate starts the next generation, and evicts the entries that the current one did not use.
func (c *Cache[K, V]) Rotate() { c.current, c.previous = nil, c.current }

// Get returns the value for key, and promotes it to the current generation.
func (c *Cache[K, V]) Get(key K) (V, bool) {
	value, ok := c.current[key]
	if !ok {
		if value, ok = c.previous[key]; ok {
			c.Put(key, value)
		}
	}
	return value, ok
}

// Put stores value under key.
func (c *Cache[K, V]) Put(key K, value V) {
	if c.current == nil {
		c.current = map[K]V{}
	}
	c.current[key] = value
}

// GetOrCompute returns the value for key, and calls compute on a cache miss. Errors are not cached.
func (c *Cache[K, V]) GetOrCompute(key K, compute func() (V, error)) (V, error) {
	if value, ok := c.Get(key); ok {
		return value, nil
	}
	value, err := compute()
	if err == nil {
		c.Put(key, value)
	}
	return value, err
}
