package scaffold

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// formatDecimal formats number without an exponent, which YAML 1.1 would parse as a string.
func formatDecimal(number float64) string { return strconv.FormatFloat(number, 'f', -1, 64) }

// formatYAMLScalar quotes text unless every YAML parser reads it unquoted as the same string.
func formatYAMLScalar(text string) string {
	isIdentifier := regexp.MustCompile(`^[A-Za-z_][\w./-]*$`).MatchString(text)
	if isIdentifier && !regexp.MustCompile(`^(?i:true|false|yes|no|on|off|null)$`).MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}

func joinFormattedItems(items []string, separator string, format func(string) string) string {
	formatted := make([]string, len(items))
	for i, item := range items {
		formatted[i] = format(item)
	}
	return strings.Join(formatted, separator)
}

// mapping is a YAML flow mapping whose values are already formatted.
type mapping [][2]string

// with returns a copy of m in which key has value. An empty value removes the key.
func (m mapping) with(key, value string) mapping {
	m = slices.DeleteFunc(slices.Clone(m), func(entry [2]string) bool { return entry[0] == key })
	if value == "" {
		return m
	}
	return append(m, [2]string{key, value})
}

// withText is like with for a string value.
func (m mapping) withText(key, text string) mapping {
	if text == "" {
		return m
	}
	return m.with(key, formatYAMLScalar(text))
}

func (m mapping) String() string {
	entries := make([]string, len(m))
	for i, entry := range m {
		entries[i] = entry[0] + ": " + entry[1]
	}
	return "{" + strings.Join(entries, ", ") + "}"
}

func formatYAMLList(items []string) string {
	return "[" + joinFormattedItems(items, ", ", formatYAMLScalar) + "]"
}
