package input

import "fmt"

// RequestError rejects a command's arguments. Its text is a complete sentence for the user.
type RequestError struct{ reason string }

func (e *RequestError) Error() string { return e.reason }

// Rejectf returns a RequestError.
func Rejectf(format string, args ...any) error { return &RequestError{fmt.Sprintf(format, args...)} }
