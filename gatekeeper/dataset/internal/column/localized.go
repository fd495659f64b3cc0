package column

import (
	"math"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/analysis/table"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/buffer"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/datafile"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/number"
)

// localizedNumber is a cell parsed with one decimal separator.
type localizedNumber struct {
	value   float64
	kind    number.Kind
	grouped bool   // the cell has thousands separators
	digits  string // the cell without thousands separators
}

func parseLocalizedNumber(cell string, decimalSeparator byte) localizedNumber {
	if unsigned, ok := strings.CutPrefix(cell, "\u2212"); ok { // the minus sign of Nordic locales
		cell = "-" + unsigned
	}
	if value, kind := number.ParseCell(buffer.AsBytes(cell), decimalSeparator); kind != number.Invalid {
		return localizedNumber{value, kind, false, cell}
	}
	digits, ok := removeThousandsSeparators(cell, decimalSeparator)
	if !ok {
		return localizedNumber{}
	}
	value, kind := number.ParseCell([]byte(digits), decimalSeparator)
	return localizedNumber{value, kind, true, digits}
}

// removeThousandsSeparators normalizes a cell such as 1,234.5, 1.234,5 or 1 234.
func removeThousandsSeparators(cell string, decimalSeparator byte) (string, bool) {
	const digits = "0123456789"
	unsigned := strings.TrimLeft(cell, "+-")
	rest := strings.TrimLeft(unsigned, digits)
	if leadingDigits := len(unsigned) - len(rest); leadingDigits < 1 || leadingDigits > 3 || unsigned[0] == '0' {
		return "", false
	}
	for _, separator := range []string{",", ".", " ", "'", "\u00a0", "\u202f"} {
		if separator[0] == decimalSeparator || !strings.HasPrefix(rest, separator) {
			continue
		}
		for strings.HasPrefix(rest, separator) {
			group := rest[len(separator):]
			if rest = strings.TrimLeft(group, digits); len(group)-len(rest) != 3 {
				return "", false
			}
		}
		return strings.ReplaceAll(cell[:len(cell)-len(rest)], separator, "") + rest, rest == "" || rest[0] == decimalSeparator
	}
	return "", false
}

// cellCounter counts the cells of one category and records the index of the first.
type cellCounter struct{ count, firstIndex int }

func (c *cellCounter) addIndex(i int) {
	if c.count++; c.count == 1 {
		c.firstIndex = i
	}
}

// SeparatorDetector infers the decimal separator from a sample of cells.
type SeparatorDetector struct {
	pointOnly, commaOnly           cellCounter // cells that are numeric only with that decimal separator
	ambiguousPoint, ambiguousComma cellCounter // cells such as 1.234 and 1,234
	grouped                        bool        // some cell has unambiguous thousands separators
	nonNumericCount                int
}

// AddCell classifies cell. The index identifies it in error messages.
func (d *SeparatorDetector) AddCell(index int, cell string) {
	point := parseLocalizedNumber(cell, '.')
	comma := point
	if strings.ContainsAny(cell, ".,") {
		comma = parseLocalizedNumber(cell, ',')
	}
	switch {
	case point.kind == number.Invalid && comma.kind == number.Invalid:
		d.nonNumericCount++
	case comma.kind == number.Invalid:
		d.pointOnly.addIndex(index)
		d.grouped = d.grouped || point.grouped
	case point.kind == number.Invalid:
		d.commaOnly.addIndex(index)
		d.grouped = d.grouped || comma.grouped
	case point.grouped && !comma.grouped:
		d.ambiguousComma.addIndex(index)
	case comma.grouped && !point.grouped:
		d.ambiguousPoint.addIndex(index)
	}
}

// DetectSeparator returns the decimal separator that the cells require: 0 if they require both,
// and fallback if they require neither.
func (d *SeparatorDetector) DetectSeparator(fallback byte) byte {
	switch {
	case d.pointOnly.count > 0 && d.commaOnly.count > 0:
		return 0
	case d.pointOnly.count > 0:
		return '.'
	case d.commaOnly.count > 0:
		return ','
	}
	return fallback
}

// HasOnlyAmbiguousPoints reports whether some cell is like 1.234, and none shows that a point is the decimal separator.
func (d *SeparatorDetector) HasOnlyAmbiguousPoints() bool {
	return d.ambiguousPoint.count > 0 && d.pointOnly.count == 0
}

// checkAmbiguity returns an error if column mixes separators or is ambiguous with decimalSeparator.
func (d *SeparatorDetector) checkAmbiguity(column *table.Column, decimalSeparator byte) error {
	if d.pointOnly.count > 0 && d.commaOnly.count > 0 {
		return datafile.Errorf("column %q has a decimal point at %s and a decimal comma at %s. Use one decimal separator throughout.",
			column.Name, locateCode(column, d.pointOnly.firstIndex), locateCode(column, d.commaOnly.firstIndex))
	}
	ambiguous, separator := d.ambiguousComma, "comma"
	if decimalSeparator == ',' || decimalSeparator == 0 && ambiguous.count == 0 {
		ambiguous, separator = d.ambiguousPoint, "point"
	}
	if ambiguous.count > 0 && !d.grouped {
		return datafile.Errorf("column %q is ambiguous at %s: a %s before three digits may be a decimal or a thousands separator. Save the file with commas between columns, decimal points and no thousands separators.",
			column.Name, locateCode(column, ambiguous.firstIndex), separator)
	}
	return nil
}

// parseLocalizedNumbers makes a text column numeric if every cell is a number in one locale. If
// only a majority is, it normalizes those cells, so that a metric can parse them and report the others.
func parseLocalizedNumbers(column *table.Column, fileSeparator byte) error {
	var detector SeparatorDetector
	for code, level := range column.Levels {
		if detector.AddCell(code, level); detector.nonNumericCount > max(len(column.Levels)/2, minNonNumericLimit) {
			return nil
		}
	}
	decimalSeparator := detector.DetectSeparator(fileSeparator)
	if err := detector.checkAmbiguity(column, decimalSeparator); err != nil {
		if 2*detector.nonNumericCount > len(column.Levels) && fileSeparator == '.' {
			return nil // a label column in which some labels resemble numbers
		}
		return err
	}
	if detector.nonNumericCount == 0 {
		if values, ok := parseLevels(column.Levels, decimalSeparator); ok {
			setNumbers(column, values)
			return nil
		}
	}
	if decimalSeparator == ',' || detector.grouped {
		normalizeLevels(column, decimalSeparator)
	}
	return nil
}

// minNonNumericLimit is the number of distinct non-numeric cells up to which a column is always scanned for numbers.
const minNonNumericLimit = 8

// parseLevels returns each level's value. It fails if that could merge ids, such as 007 and 7.
func parseLevels(levels []string, decimalSeparator byte) ([]float64, bool) {
	values, padded := make([]float64, len(levels)), false
	for code, level := range levels {
		parsed := parseLocalizedNumber(level, decimalSeparator)
		if parsed.kind == number.InexactInteger || parsed.kind == number.Invalid {
			return nil, false
		}
		values[code], padded = parsed.value, padded || parsed.kind == number.ZeroPaddedInteger
	}
	return values, !padded || len(slices.Compact(slices.Sorted(slices.Values(values)))) == len(values)
}

func setNumbers(column *table.Column, values []float64) {
	column.Numbers = make([]float64, len(column.Codes))
	for row, code := range column.Codes {
		if column.Numbers[row] = math.NaN(); code != MissingCode {
			column.Numbers[row] = values[code]
		}
	}
	column.Codes, column.Levels = nil, nil
}

// normalizeLevels rewrites the numeric levels with a decimal point and no thousands separators.
func normalizeLevels(column *table.Column, decimalSeparator byte) {
	var levels []string
	codes, newCodes := map[string]int32{}, make([]int32, len(column.Levels))
	for oldCode, level := range column.Levels {
		if parsed := parseLocalizedNumber(level, decimalSeparator); parsed.kind != number.Invalid {
			level = strings.Replace(parsed.digits, ",", ".", 1)
		}
		if _, exists := codes[level]; !exists {
			codes[level], levels = int32(len(levels)), append(levels, level)
		}
		newCodes[oldCode] = codes[level]
	}
	for row, code := range column.Codes {
		if code != MissingCode {
			column.Codes[row] = newCodes[code]
		}
	}
	column.Levels = levels
}
