package strictjson

import (
	"encoding/json/jsontext"
	"fmt"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

const (
	// maxProblems bounds the number of messages for one document.
	maxProblems    = 100
	maxQuotedBytes = 120
)

// Problem is one validation error in a decoded value.
type Problem struct {
	// Pointer is the RFC 6901 location of the error, relative to the decoded value.
	Pointer string
	// Message is a complete sentence that names the key and the fix.
	Message string
	// Since is the value of report.Finding.Since.
	Since report.RulesRevision
}

// Collector accumulates distinct problems, up to maxProblems.
type Collector struct{ Problems []Problem }

// IsFull reports whether Add ignores new problems.
func (c *Collector) IsFull() bool { return len(c.Problems) >= maxProblems }

// Add records a problem at the location at. The message is the key path followed by the formatted text.
func (c *Collector) Add(at jsontext.Pointer, format string, args ...any) {
	if c.IsFull() {
		return
	}
	subject := "The top level"
	if at != "" {
		subject = TruncateText(strings.Join(slices.Collect(at.Tokens()), "."))
	}
	problem := Problem{Pointer: string(at), Message: subject + " " + fmt.Sprintf(format, args...)}
	if !slices.Contains(c.Problems, problem) {
		c.Problems = append(c.Problems, problem)
	}
}

// MarkAddedIn calls add, and marks the problems that it records as first reported by revision.
func (c *Collector) MarkAddedIn(revision report.RulesRevision, add func()) {
	start := len(c.Problems)
	add()
	for i := start; i < len(c.Problems); i++ {
		c.Problems[i].Since = revision
	}
}

// AddError records a problem at the location at for err, or for each error that err joins.
func (c *Collector) AddError(at jsontext.Pointer, err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, inner := range joined.Unwrap() {
			c.AddError(at, inner)
		}
		return
	}
	c.Add(at, "is not valid: %s.", strings.ReplaceAll(strings.TrimSuffix(err.Error(), "."), "`", `"`))
}

// HasProblem reports whether at, or any location under it, has a problem.
func (c *Collector) HasProblem(at jsontext.Pointer) bool {
	return slices.ContainsFunc(c.Problems, func(p Problem) bool { return at.Contains(jsontext.Pointer(p.Pointer)) })
}

// DescribeValue returns a noun phrase for value, for use in a message.
func DescribeValue(value jsontext.Value) string {
	switch value.Kind() {
	case jsontext.KindBeginObject:
		return "a mapping"
	case jsontext.KindBeginArray:
		return "a list"
	case jsontext.KindString:
		return "the string " + TruncateText(string(value))
	case jsontext.KindInvalid, jsontext.KindNull:
		return "empty"
	}
	return TruncateText(string(value))
}

// TruncateText truncates user-supplied text to the length that a message may quote.
func TruncateText(text string) string { return report.Truncate(text, maxQuotedBytes) }
