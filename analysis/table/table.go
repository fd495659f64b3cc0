// Package table stores columns in memory and selects their rows. Tables and columns are immutable once
// built, so metrics may read them concurrently.
package table

// Source is the file that a column was read from.
type Source struct {
	Path string
	// LocateRow formats the location of a 0-based data row in the file, such as "line 12".
	LocateRow func(row int) string
}

// Column is numeric if every non-missing cell is a number, and text otherwise.
type Column struct {
	Name string
	// Numbers is NaN where a cell is missing. True and false are 1 and 0.
	Numbers []float64
	// Codes index Levels, and are -1 where a cell is missing.
	Codes  []int32
	Levels []string

	Source *Source
	// origin maps rows to the source's rows. nil is the identity.
	origin []int32
}

// Table is a set of equal-length columns, with the names that the contract uses.
type Table struct {
	Path     string
	RowCount int
	Columns  []*Column
}
