package report

import "strings"

// Truncate shortens text to at most maxBytes, at a UTF-8 boundary, and ends it with an ellipsis if one fits.
func Truncate(text string, maxBytes int) string {
	const ellipsis = "…"
	switch {
	case len(text) <= maxBytes:
		return text
	case maxBytes < len(ellipsis):
		return ""
	}
	return strings.ToValidUTF8(text[:maxBytes-len(ellipsis)], "") + ellipsis
}
