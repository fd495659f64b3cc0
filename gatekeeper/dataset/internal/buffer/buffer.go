// Package buffer resizes and converts slices with few allocations.
package buffer

import "unsafe"

// Resize returns a slice of the given length that reuses items if possible. Its values are undefined.
func Resize[T any](items []T, length int) []T {
	if cap(items) < length {
		return make([]T, length, length+length/8) // the next length may be slightly larger
	}
	return items[:length]
}

// Grow ensures capacity for count more items. It doubles the capacity, which produces less
// garbage than append's smaller growth factor.
func Grow[T any](items []T, count int) []T {
	if len(items)+count <= cap(items) {
		return items
	}
	return Reserve(items, max(2*len(items), len(items)+count))
}

// Reserve copies items to a slice of the given capacity. Unlike slices.Grow it does not write
// to the unused capacity, which therefore occupies no physical memory.
func Reserve[T any](items []T, capacity int) []T {
	return append(make([]T, 0, capacity), items...)
}

// AsString converts text without copying. The caller must not modify text afterwards.
func AsString(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

// AsBytes converts text without copying. The caller must not modify the result.
func AsBytes(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }
