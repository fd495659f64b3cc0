package contract

import (
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// maxNumberLength bounds the cost of arithmetic on a number. A longer literal is a string.
const maxNumberLength = 400

// getGrammar returns the number and timestamp patterns of YAML 1.2 (core) and of PyYAML's YAML 1.1 (legacy).
var getGrammar = sync.OnceValue(func() (g struct{ core, legacyInt, legacyFloat, base60, timestamp *regexp.Regexp }) {
	g.core = regexp.MustCompile(`^([-+]?(\.\d+|\d+(\.\d*)?)([eE][-+]?\d+)?|0o[0-7]+|0x[\da-fA-F]+)$`)
	g.legacyInt = regexp.MustCompile(`^[-+]?(0b[01_]+|0[0-7_]*|[1-9][\d_]*|0x[\da-fA-F_]+)$`)
	g.legacyFloat = regexp.MustCompile(`^([-+]?\d[\d_]*\.[\d_]*|\.\d[\d_]*)([eE][-+]\d+)?$`)
	g.base60 = regexp.MustCompile(`^[-+]?([1-9][\d_]*(:[0-5]?\d)+|\d[\d_]*(:[0-5]?\d)+\.[\d_]*)$`)
	g.timestamp = regexp.MustCompile(`^(\d{4})-(\d\d?)-(\d\d?)(?:(?:[Tt]|[ \t]+)(\d\d?):(\d\d):(\d\d)(?:\.\d*)?(?:[ \t]*(?:Z|([-+]\d\d?)(?::(\d\d))?))?)?$`)
	return g
})

// resolveType sets the type of an unquoted scalar. A number in either YAML version is a Number, but yes, no, on,
// off and 1:30 are strings, as in YAML 1.2.
func (n *Node) resolveType() {
	switch n.literal {
	case "", "~", "null", "Null", "NULL":
		n.Kind, n.Text, n.canonical = Null, "null", "null"
	case "true", "True", "TRUE":
		n.Kind, n.Text, n.canonical = Bool, "true", "1"
	case "false", "False", "FALSE":
		n.Kind, n.Text, n.canonical = Bool, "false", "0"
	case "yes", "Yes", "YES", "on", "On", "ON":
		n.ambiguous, n.canonical = true, "1"
	case "no", "No", "NO", "off", "Off", "OFF":
		n.ambiguous, n.canonical = true, "0"
	case ".nan", ".NaN", ".NAN", ".inf", ".Inf", ".INF", "+.inf", "+.Inf", "+.INF", "-.inf", "-.Inf", "-.INF":
		// JSON has no NaN or infinity, so the value remains a string, which no bound accepts.
		n.ambiguous, n.canonical = true, strings.ToLower(strings.TrimPrefix(n.literal, "+"))
	default:
		if strings.IndexByte("+-.0123456789", n.literal[0]) >= 0 && len(n.literal) <= maxNumberLength {
			n.resolveNumeric()
		}
	}
}

func (n *Node) resolveNumeric() {
	g, digits := getGrammar(), strings.ReplaceAll(n.literal, "_", "")
	core, legacyInt := g.core.MatchString(n.literal), g.legacyInt.MatchString(n.literal)
	legacy := legacyInt || g.legacyFloat.MatchString(n.literal)
	switch {
	case core || legacy:
		n.ambiguous = core != legacy || n.isOctal()
		if integer, ok := new(big.Int).SetString(digits, 0); ok {
			n.Kind, n.Text, n.canonical = Number, integer.String(), integer.String()
		} else if value, err := strconv.ParseFloat(digits, 64); err == nil {
			n.Kind, n.Text, n.canonical = Number, formatNumber(value), formatNumber(value)
		} else {
			n.ambiguous, n.canonical = true, strings.TrimPrefix(strings.ToLower(formatNumber(value)), "+")
			n.canonical = strings.Replace(n.canonical, "inf", ".inf", 1)
		}
	case g.base60.MatchString(n.literal):
		n.ambiguous, n.canonical = true, formatNumber(parseBase60(digits))
	default:
		if parts := g.timestamp.FindStringSubmatch(n.literal); parts != nil {
			n.ambiguous, n.canonical = true, formatTimestamp(parts[1:])
		}
	}
}

// isOctal reports whether n is a literal such as 017, which is 15 in YAML 1.1 and 17 in YAML 1.2.
func (n *Node) isOctal() bool {
	digits := strings.TrimLeft(n.literal, "+-")
	return n.unquoted && strings.HasPrefix(digits, "0") && strings.Trim(digits, "01234567") == "" && len(strings.TrimLeft(digits, "0")) > 1
}

// formatNumber returns the canonical text of value, which is the same for equal integers and floats.
func formatNumber(value float64) string {
	switch {
	case value == 0:
		return "0"
	case value == math.Trunc(value):
		return strconv.FormatFloat(value, 'f', 0, 64)
	case math.Abs(value) < 1e-6:
		return strconv.FormatFloat(value, 'e', -1, 64)
	}
	return strconv.FormatFloat(value, 'f', -1, 64)
}

func parseBase60(text string) float64 {
	total := 0.0
	for part := range strings.SplitSeq(strings.TrimLeft(text, "+-"), ":") {
		digit, _ := strconv.ParseFloat(part, 64) // the grammar allows only digits
		total = float64(total*60) + digit
	}
	if text[0] == '-' {
		return -total
	}
	return total
}

// formatTimestamp converts parts (year, month, day, hour, minute, second, zone hour, zone minute) to RFC 3339 in
// UTC.
func formatTimestamp(parts []string) string {
	var v [8]int
	for i, part := range parts {
		v[i], _ = strconv.Atoi(part) // a missing part is 0
	}
	if strings.HasPrefix(parts[6], "-") {
		v[7] = -v[7]
	}
	return time.Date(v[0], time.Month(v[1]), v[2], v[3]-v[6], v[4]-v[7], v[5], 0, time.UTC).Format(time.RFC3339)
}

// applyTag sets the type of a scalar from its standard tag, and reports whether the literal is valid for that tag.
func (n *Node) applyTag() bool {
	if n.tag == "!!str" {
		return true
	}
	n.resolveType()
	switch n.tag {
	case "!!null":
		return n.Kind == Null
	case "!!bool":
		return n.Kind == Bool
	case "!!int", "!!float":
		return n.Kind == Number && !n.ambiguous
	}
	return false
}
