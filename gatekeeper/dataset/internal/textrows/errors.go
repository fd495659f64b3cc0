package textrows

import (
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/datafile"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/limit"
)

// NewEmptyFileError reports a file with no header and no rows.
func NewEmptyFileError() error { return datafile.Errorf("the file is empty. Write the table to it.") }

// NewRowTooLongError reports that the row starting at line exceeds limit.MaxRowBytes.
func NewRowTooLongError(line int) error {
	return datafile.Errorf("the row at line %d exceeds the limit of %d MB. Add any missing closing quote, or shorten the row.", line, limit.MaxRowBytes>>20)
}

// NewUnclosedQuoteError reports a malformed quoted cell in the row starting at line.
func NewUnclosedQuoteError(line int) error {
	return datafile.Errorf("the row at line %d has a quote that is not closed at the end of its cell. Inside a quoted cell, escape a quote by doubling it.", line)
}
