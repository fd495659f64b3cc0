package table

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// matchNormalizedValues rematches, after normalizeText, the cells that matched no value exactly, so that no
// row is silently excluded. A variant of a value matches if it is the column's only variant. With two
// variants it may be a typo or a different category, so it is Unknown.
func (c *Column) matchNormalizedValues(values Values, positions []int32) {
	if !slices.Contains(positions, Unlisted) {
		return
	}
	const ambiguous = Unknown
	positionByText := map[string]int32{}
	for i, v := range values {
		for _, text := range []string{v.text, v.selection} {
			if previous, seen := positionByText[normalizeText(text)]; seen && previous != int32(i) {
				positionByText[normalizeText(text)] = ambiguous
			} else if text != "" {
				positionByText[normalizeText(text)] = int32(i)
			}
		}
	}
	isDateList := values.areDates()
	levelPositions, variantCounts := make([]int32, len(c.Levels)), map[int32]int{}
	for code, level := range c.Levels {
		normalized := normalizeText(level)
		position, ok := positionByText[normalized]
		switch {
		case ok:
			variantCounts[position]++
		case isDateList && !isDate(normalized):
			position = Unknown
		default:
			position = Unlisted
		}
		levelPositions[code] = position
	}
	for row, code := range c.Codes {
		if positions[row] == Unlisted {
			if positions[row] = levelPositions[code]; positions[row] >= 0 && variantCounts[positions[row]] > 1 {
				positions[row] = Unknown
			}
		}
	}
}

// normalizeText removes differences in case, Unicode form, padding, a trailing period, and the midnight
// timestamp that some programs append to a date.
func normalizeText(text string) string {
	text = strings.TrimFunc(strings.ToLower(norm.NFKC.String(text)), func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) })
	if dateLength := len(time.DateOnly); len(text) > dateLength && strings.Trim(text[dateLength:], " t0:.z") == "" && isDate(text[:dateLength]) {
		return text[:dateLength]
	}
	return strings.TrimSuffix(text, ".")
}

func isDate(text string) bool {
	_, err := time.Parse(time.DateOnly, text)
	return err == nil
}

func (vs Values) areDates() bool {
	return len(vs) > 0 && !slices.ContainsFunc(vs, func(v Value) bool { return !isDate(v.text) })
}
