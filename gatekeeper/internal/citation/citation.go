// Package citation checks the numbers in documents that a marker ties to a recomputed or committed value.
package citation

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/scoring"
)

// Citation is a marker and the number before it.
type Citation struct {
	Line int
	// Reference is the marker's text, such as runs/a/run.json#auc[seed=3].
	Reference string
	// Problem is the error message if the marker is malformed or follows no number.
	Problem string

	// start and end are the offsets of the number, without a percent sign.
	start, end int
	literal    string
	isPercent  bool
}

// maxNumberBytes limits the text before a marker that is searched for its number.
const maxNumberBytes = 80

var (
	markerPattern = regexp.MustCompile(`(?i)<!--\s*gatekeeper\s*:\s*`)
	// numberPattern matches the whole token before the marker, so that a part of 1.2.3 or 0,52 is never taken for a number.
	numberPattern  = regexp.MustCompile("([-+−–]?[.,]?[0-9](?:[0-9.,]*[0-9])?(?:[eE][-+−]?[0-9]+)?)[*_`$]*[ \u00a0\u202f]?(\\\\?%)?[*_`$]*[ \t]*$")
	literalPattern = regexp.MustCompile(`^[-+]?(?:[0-9]*|[1-9][0-9]{0,2}(?:,[0-9]{3})+)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]{1,3})?$`)
	minusReplacer  = strings.NewReplacer("−", "-", "–", "-")
)

// Parse returns the citations in a Markdown text. A marker inside code is an example, and is skipped.
func Parse(text string) (citations []Citation) {
	markers := markerPattern.FindAllStringIndex(text, maxCitations+1)
	if markers == nil {
		return nil
	}
	inCode := findCodeBytes(text)
	line, offset := 1, 0
	for _, marker := range markers {
		if inCode[marker[0]] {
			continue
		}
		line, offset = line+strings.Count(text[offset:marker[0]], "\n"), marker[0]
		c := Citation{Line: line}
		reference, _, isClosed := strings.Cut(text[marker[1]:min(len(text), marker[1]+maxReferenceBytes)], "-->")
		if c.Reference = strings.TrimSpace(reference); !isClosed || !strings.Contains(reference, "#") {
			c.Problem = "This marker is malformed. Write <!-- gatekeeper: RUN_FILE#METRIC -->, with a gate without runs or a JSON file in place of RUN_FILE if needed."
		} else {
			c.parseNumber(text, marker[0])
		}
		citations = append(citations, c)
	}
	if len(markers) > maxCitations {
		return []Citation{{Line: line, Problem: fmt.Sprintf("The document exceeds the limit of %d markers. Split it.", maxCitations)}}
	}
	return citations
}

// parseNumber reads the number that ends at offset end of text.
func (c *Citation) parseNumber(text string, end int) {
	start := max(0, end-maxNumberBytes)
	match := numberPattern.FindStringSubmatchIndex(text[start:end])
	if match == nil {
		c.Problem = "No number precedes this marker. Put the marker directly after the number, on the same line."
		return
	}
	c.start, c.end, c.isPercent = start+match[2], start+match[3], match[4] >= 0
	// In 0.51–0.53 and in [0.51,0.53], the character between the numbers is not a sign.
	if prefix := strings.TrimRight(text[:c.start], "%*_`"); prefix != "" && strings.ContainsAny(prefix[len(prefix)-1:], "0123456789") || strings.HasSuffix(prefix, "-->") {
		c.start = c.end - len(strings.TrimLeft(text[c.start:c.end], "-–,"))
	}
	c.literal = text[c.start:c.end]
	if !literalPattern.MatchString(minusReplacer.Replace(c.literal)) {
		c.Problem = fmt.Sprintf("%q is not a number. Use a point for decimals, and commas only between thousands.", c.literal)
	}
}

// toDisplayedUnit returns value in the unit of the citation.
func (c *Citation) toDisplayedUnit(value float64) float64 {
	if c.isPercent {
		return value * 100
	}
	return value
}

// MatchesValue reports whether the number is value, rounded to the digits written.
func (c *Citation) MatchesValue(value float64) bool {
	return scoring.MatchesLiteral(strings.ReplaceAll(minusReplacer.Replace(c.literal), ",", ""), c.toDisplayedUnit(value), 0)
}

var thousandsPattern = regexp.MustCompile(`^([0-9]+)([0-9]{3})`)

// FormatValue returns value with the digits, separators and sign style of the number.
func (c *Citation) FormatValue(value float64) string {
	mantissa, _, hasExponent := strings.Cut(strings.ToLower(c.literal), "e")
	_, decimals, _ := strings.Cut(mantissa, ".")
	format := byte('f')
	if hasExponent {
		format = 'e'
	}
	text := strconv.FormatFloat(math.Abs(c.toDisplayedUnit(value)), format, len(decimals), 64)
	for strings.Contains(c.literal, ",") && thousandsPattern.MatchString(text) {
		text = thousandsPattern.ReplaceAllString(text, "$1,$2")
	}
	switch {
	case value < 0 && strings.HasPrefix(c.literal, "−"):
		return "−" + text
	case value < 0:
		return "-" + text
	case strings.HasPrefix(c.literal, "+"):
		return "+" + text
	}
	return text
}
