package document

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// FormatInteger formats n with thousands separators.
func FormatInteger(n int) string {
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// FormatCount formats n followed by noun, with the suffix "s" unless n is 1.
func FormatCount(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return FormatInteger(n) + " " + noun
}

// FormatExact returns the shortest decimal string that parses back to value.
func FormatExact(value float64) string {
	if value == 0 {
		return "0" // never "-0"
	}
	if magnitude := math.Abs(value); magnitude < 1e-6 || magnitude >= 1e15 {
		return strconv.FormatFloat(value, 'e', -1, 64)
	}
	return strconv.FormatFloat(value, 'f', -1, 64)
}

// FormatRounded formats value with the given number of significant digits, never rounding its integer part. A value that
// needs fewer digits is formatted exactly.
func FormatRounded(value float64, digits int) string {
	scientific := strconv.FormatFloat(value, 'e', digits-1, 64)
	if rounded, _ := strconv.ParseFloat(scientific, 64); rounded == value || math.IsNaN(value) {
		return FormatExact(value)
	}
	_, power, _ := strings.Cut(scientific, "e")
	exponent, _ := strconv.Atoi(power)
	if exponent < -6 || exponent >= 15 {
		return scientific
	}
	return strconv.FormatFloat(value, 'f', max(0, digits-1-exponent), 64)
}

// FormatPercent formats probability p. It returns 0% or 100% only if p is exactly 0 or 1.
func FormatPercent(p float64) string {
	switch {
	case p > 0 && p < 0.01:
		return "under 1%"
	case p > 0.99 && p < 1:
		return "over 99%"
	}
	return fmt.Sprintf("%.0f%%", 100*p)
}

// NewCommitSpan returns a monospace span with the abbreviated sha.
func NewCommitSpan(sha string) Span {
	const abbreviatedLength = 10
	if len(sha) > abbreviatedLength && strings.Trim(sha, "0123456789abcdef") == "" {
		sha = sha[:abbreviatedLength]
	}
	return NewCodeSpan(sha)
}

// FormatCommand quotes arguments as a command line that a shell parses back to the same arguments.
func FormatCommand(arguments ...string) string {
	quoted := make([]string, len(arguments))
	for i, argument := range arguments {
		quoted[i] = quoteShellArgument(argument)
	}
	return strings.Join(quoted, " ")
}

func quoteShellArgument(argument string) string {
	needsQuoting := func(r rune) bool { return r > '~' || !isAlphanumeric(byte(r)) && !strings.ContainsRune("-_./:,+", r) }
	if argument != "" && !strings.ContainsFunc(argument, needsQuoting) {
		return argument
	}
	if EscapeNonGraphic(argument) == argument && isSafeUnescaped(argument) {
		return "'" + strings.ReplaceAll(argument, "'", `'\''`) + "'"
	}
	// Renderers would escape this argument, so use ANSI-C quoting with octal bytes.
	var out strings.Builder
	for _, c := range []byte(argument) {
		if needsQuoting(rune(c)) {
			fmt.Fprintf(&out, `\%03o`, c)
		} else {
			out.WriteByte(c)
		}
	}
	return "$'" + out.String() + "'"
}

// FormatDecimal formats value with at most 14 significant digits, which removes the floating-point error of a sum or
// product of short decimals.
func FormatDecimal(value float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'e', 13, 64), 64)
	return FormatExact(rounded)
}
