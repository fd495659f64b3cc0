// Package input defines the error for invalid user input.
package input

import (
	"errors"
	"fmt"
	"strings"
)

// Error reports an invalid input file, which makes a finding. Any other error means that the
// change could not be evaluated. An Error never quotes a cell, because tables may be restricted.
type Error struct {
	Path string
	// Line and Column are 1-based, and 0 if unknown.
	Line, Column int
	// Problem states what is invalid and how to fix it.
	Problem string
	// Err is an optional sentinel for errors.Is.
	Err error
}

// Errorf returns an Error for the file at path.
func Errorf(path, format string, args ...any) *Error {
	return &Error{Path: path, Problem: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string {
	var parts []string
	if e.Path != "" {
		parts = append(parts, e.Path)
	}
	switch {
	case e.Column > 0:
		parts = append(parts, fmt.Sprintf("line %d, column %d", e.Line, e.Column))
	case e.Line > 0:
		parts = append(parts, fmt.Sprintf("line %d", e.Line))
	}
	return strings.Join(append(parts, e.Problem), ": ")
}

func (e *Error) Unwrap() error { return e.Err }

// AsError returns the first Error in err's tree.
func AsError(err error) (*Error, bool) { return errors.AsType[*Error](err) }

// IgnoreError returns nil if err is an Error, and err otherwise.
func IgnoreError(err error) error {
	if _, ok := AsError(err); ok {
		return nil
	}
	return err
}
