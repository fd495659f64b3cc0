// Package limit defines the size limits that several decoders enforce.
package limit

import (
	"sync/atomic"

	"github.com/gatekeeper/gatekeeper/analysis/input"
)

// The limits apply to each file.
const (
	MaxFileBytes         = 16 << 30
	MaxRows              = 100_000_000
	MaxColumns           = 100_000
	MaxRowBytes          = 4 << 20
	MaxDecompressedBytes = 2 << 30

	maxCells = 200_000_000 // rows times requested columns
)

// ComputeMaxRows returns the row limit when columnCount columns are requested.
func ComputeMaxRows(columnCount int) int { return min(MaxRows, maxCells/max(columnCount, 1)) }

// CheckRowCount returns an input.Error if rowCount exceeds ComputeMaxRows(columnCount).
func CheckRowCount(rowCount, columnCount int) error {
	if rowCount > ComputeMaxRows(columnCount) {
		return input.Errorf("", "the table exceeds the limit of %d rows, or of %d cells in the requested columns. Use a sample of its rows.", MaxRows, maxCells)
	}
	return nil
}

// CheckColumnCount returns an input.Error if columnCount exceeds MaxColumns.
func CheckColumnCount(columnCount int) error {
	if columnCount > MaxColumns {
		return input.Errorf("", "the table exceeds the limit of %d columns. Remove the columns that the gate does not read.", MaxColumns)
	}
	return nil
}

// ByteCounter sums the bytes used by all columns of a file. It is safe for concurrent use.
type ByteCounter struct{ total atomic.Int64 }

// Add adds byteCount and returns the new total.
func (c *ByteCounter) Add(byteCount int) int64 { return c.total.Add(int64(byteCount)) }
