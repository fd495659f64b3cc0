package scoring

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/theory/jsonpath"
)

// claim is the result of a JSONPath query on a run file. value is nil unless matchCount is 1.
type claim struct {
	value      any
	matchCount int
}

func (r *RunFile) findClaim(query *jsonpath.Path) claim {
	nodes := query.Select(r.content)
	if len(nodes) != 1 {
		return claim{matchCount: len(nodes)}
	}
	// R's jsonlite encodes every scalar as a one-element list.
	if list, ok := nodes[0].([]any); ok && len(list) == 1 {
		return claim{list[0], 1}
	}
	return claim{nodes[0], 1}
}

// isMissing reports whether the query matched nothing or null, which also means "no value" in reports.
func (c claim) isMissing() bool { return c.matchCount <= 1 && c.value == nil }

// String describes the claim for a message. It never quotes a string value.
func (c claim) String() string {
	switch value := c.value.(type) {
	case json.Number:
		return fmt.Sprintf("%.40s", value)
	case bool:
		return strconv.FormatBool(value)
	case string:
		return "a string"
	case []any:
		return "a list"
	case map[string]any:
		return "an object"
	}
	if c.matchCount > 1 {
		return fmt.Sprintf("%d values", c.matchCount)
	}
	return "no value"
}

// toText returns a string value, a number's literal, or "" for a missing claim. ok is false for any other claim.
func (c claim) toText() (text string, ok bool) {
	switch value := c.value.(type) {
	case string:
		return value, true
	case json.Number:
		return value.String(), true
	}
	return "", c.isMissing()
}

// toNumber returns NaN unless the claim is a finite number.
func (c claim) toNumber() float64 {
	if literal, ok := c.value.(json.Number); ok {
		if number, err := literal.Float64(); err == nil && !math.IsInf(number, 0) {
			return number
		}
	}
	return math.NaN()
}

// toList returns nil unless the claim is a non-empty list of finite numbers.
func (c claim) toList() []float64 {
	items, _ := c.value.([]any)
	var numbers []float64
	for _, item := range items {
		number := claim{item, 1}.toNumber()
		if math.IsNaN(number) {
			return nil
		}
		numbers = append(numbers, number)
	}
	return numbers
}

func (c claim) matchesValue(value, tolerance float64) bool {
	literal, _ := c.value.(json.Number)
	return MatchesLiteral(literal.String(), value, tolerance)
}

// MatchesLiteral reports whether a number's literal is within tolerance of value, or equals value
// rounded to the literal's precision. An exact tie may be rounded in either direction.
func MatchesLiteral(literal string, value, tolerance float64) bool {
	number := claim{json.Number(literal), 1}.toNumber()
	// epsilon covers the rounding error of the subtraction: 0.97 − 0.96 exceeds 0.01.
	epsilon := math.Abs(number) / (1 << 51)
	return math.Abs(number-value) <= max(tolerance, computeMaxRoundingError(literal, number))+epsilon
}

// computeMaxRoundingError returns half a unit in the last digit of literal, whose value is number.
func computeMaxRoundingError(literal string, number float64) float64 {
	mantissa, exponentText, _ := strings.Cut(strings.ToLower(literal), "e")
	_, decimals, _ := strings.Cut(mantissa, ".")
	exponent, _ := strconv.ParseInt(exponentText, 10, 32)
	lastDigitExponent := int(exponent) - len(decimals)
	if number == 0 {
		lastDigitExponent = min(lastDigitExponent, 0) // Otherwise 0e9 would match every value.
	}
	return math.Pow10(lastDigitExponent) / 2
}

// parseVerdict interprets the claim as a verdict: a boolean, 0 or 1, or a string such as "PASS".
func (c claim) parseVerdict() (passed, ok bool) {
	token := c.String()
	if text, isString := c.value.(string); isString {
		token = strings.ToLower(text)
	}
	switch token {
	case "true", "1", "pass", "passed":
		return true, true
	case "false", "0", "fail", "failed", "inconclusive":
		return false, true
	}
	return false, false
}
