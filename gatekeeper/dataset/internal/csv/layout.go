package csv

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/column"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/limit"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/number"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/textrows"
)

// sampleRowCount is the number of rows used to detect the header, delimiter and decimal separator.
const sampleRowCount = 50

// record is a non-empty sampled row.
type record struct {
	cells         []string
	nonEmptyCount int  // number of non-empty cells
	width         int  // index of the last non-empty cell, plus one
	quoted        bool // the first cell is quoted
	endOffset     int  // offset after the terminating newline
}

// layout is the start of a file, parsed with one candidate delimiter.
type layout struct {
	dialect
	records     []record
	headerIndex int // index into records
	matchCount  int // number of requested names in the header
}

// Open selects the delimiter and header row that best match the requested names and the row
// widths, and advances reader to the first data row.
func Open(reader *textrows.Reader, requested []string) (*Decoder, error) {
	delimiters := []byte(",\t;|")
	if firstLine, _, _ := bytes.Cut(reader.Sample(), []byte{reader.Newline}); len(firstLine) < len(reader.Pending) {
		// Excel declares the delimiter in a "sep=" line.
		if hint, ok := bytes.CutPrefix(bytes.Trim(firstLine, "\"\r"), []byte("sep=")); ok && len(hint) == 1 && !bytes.ContainsAny(hint, "\" .+-0123456789") {
			delimiters = hint
			reader.Discard(len(firstLine) + 1)
		}
	}
	var best *layout
	for _, delimiter := range delimiters {
		candidate := &layout{dialect: dialect{delimiter, reader.Newline}}
		candidate.sampleRecords(reader)
		if len(candidate.records) > 0 {
			if candidate.findHeader(requested); best == nil || candidate.compare(best) > 0 {
				best = candidate
			}
		}
	}
	switch {
	case best != nil:
		return best.newDecoder(reader)
	case !reader.AtEOF:
		return nil, textrows.NewRowTooLongError(reader.Line)
	case bytes.IndexByte(reader.Pending, '"') >= 0:
		return nil, textrows.NewUnclosedQuoteError(reader.Line)
	}
	return nil, textrows.NewEmptyFileError()
}

func (l *layout) sampleRecords(reader *textrows.Reader) {
	data := reader.Pending[:bytes.LastIndexByte(reader.Pending, l.newline)+1]
	for offset := 0; offset < len(data) && len(l.records) < sampleRowCount; {
		if length := l.scanEmptyRow(data, offset); length > 0 {
			offset += length
			continue
		}
		r, ok := l.scanRecord(data, offset)
		if !ok {
			return
		}
		l.records = append(l.records, r)
		offset = r.endOffset
	}
}

func (l *layout) scanRecord(data []byte, offset int) (r record, ok bool) {
	for {
		f, end := l.scanField(data, offset)
		if end < 0 {
			return r, false
		}
		if len(r.cells) == 0 {
			r.quoted = f.quoted
		}
		if len(r.cells) <= limit.MaxColumns {
			if r.cells = append(r.cells, string(f.decodeCell())); r.cells[len(r.cells)-1] != "" {
				r.nonEmptyCount, r.width = r.nonEmptyCount+1, len(r.cells)
			}
		}
		if offset = end + 1; data[end] == l.newline {
			r.endOffset = offset
			return r, true
		}
	}
}

// findHeader selects the first row that contains the largest number of requested names. It
// prefers a row as wide as the table, which excludes titles.
func (l *layout) findHeader(requested []string) {
	width, fullRowCount := l.records[len(l.records)/2].width, 0
	isWide := func(r record) bool { return r.nonEmptyCount >= min(width, 2) && r.width >= width-1 }
	for i, r := range l.records {
		matchCount := 0
		for _, name := range requested {
			if slices.ContainsFunc(r.cells, func(cell string) bool { return column.EqualNames(cell, name) }) {
				matchCount++
			}
		}
		if matchCount > l.matchCount || matchCount == l.matchCount && isWide(r) && !isWide(l.records[l.headerIndex]) && !r.hasNumber() {
			l.headerIndex, l.matchCount = i, matchCount
		}
		// Rows above the header are discarded, so the search stops at a row that may be data. With
		// at most two columns a title can fill a row, so one full row without numbers is skipped.
		if r.width >= width && r.nonEmptyCount >= max(width-1, min(width, 2)) && !strings.HasPrefix(r.cells[0], "#") {
			if fullRowCount++; width > 2 || fullRowCount > 1 || r.hasNumber() {
				return
			}
		}
	}
}

func (r record) hasNumber() bool { return slices.ContainsFunc(r.cells, number.IsNumeric) }

func (l *layout) dataRecords() []record { return l.records[l.headerIndex+1:] }

// countWidthMismatches counts the sampled rows whose width differs from the header's.
func (l *layout) countWidthMismatches() (count int) {
	header := l.records[l.headerIndex]
	if l.hasRowNames() {
		return 0
	}
	for _, r := range l.dataRecords() {
		if len(r.cells) < header.width || r.width > len(header.cells) {
			count++
		}
	}
	return count
}

func (l *layout) compare(other *layout) int {
	getDelimitedRank := func(l *layout) int { return min(len(l.records[l.headerIndex].cells), 2) }
	return cmp.Or(
		cmp.Compare(l.matchCount, other.matchCount),
		cmp.Compare(getDelimitedRank(l), getDelimitedRank(other)),
		cmp.Compare(other.countWidthMismatches(), l.countWidthMismatches()),
		cmp.Compare(l.records[l.headerIndex].nonEmptyCount, other.records[other.headerIndex].nonEmptyCount),
	)
}

// hasRowNames detects R's write.table, whose header has no cell for the row names. With a comma
// delimiter the names must be quoted, to distinguish them from a decimal comma.
func (l *layout) hasRowNames() bool {
	width, seen, lastCellUsed := len(l.records[l.headerIndex].cells)+1, map[string]bool{}, false
	for _, r := range l.dataRecords() {
		if len(r.cells) != width || seen[r.cells[0]] || l.delimiter == ',' && !r.quoted {
			return false
		}
		seen[r.cells[0]], lastCellUsed = true, lastCellUsed || r.width == width
	}
	return lastCellUsed
}

// detectDecimalSeparator returns '.' for a comma delimiter, and otherwise infers it from the sampled cells.
func (l *layout) detectDecimalSeparator() byte {
	if l.delimiter == ',' {
		return '.'
	}
	var detector column.SeparatorDetector
	var columnDetectors []column.SeparatorDetector
	for _, r := range l.dataRecords() {
		for i, cell := range r.cells {
			if i == len(columnDetectors) {
				columnDetectors = append(columnDetectors, column.SeparatorDetector{})
			}
			detector.AddCell(0, cell)
			columnDetectors[i].AddCell(0, cell)
		}
	}
	if l.delimiter == ';' {
		// Points in another column may be section numbers or versions, so they do not make 1.250 a decimal.
		if detector.DetectSeparator(0) == '.' && slices.ContainsFunc(columnDetectors, func(d column.SeparatorDetector) bool { return d.HasOnlyAmbiguousPoints() }) {
			return 0
		}
		return detector.DetectSeparator(0)
	}
	return detector.DetectSeparator('.')
}

func (l *layout) newDecoder(reader *textrows.Reader) (*Decoder, error) {
	header := l.records[l.headerIndex]
	if err := limit.CheckColumnCount(len(header.cells)); err != nil {
		return nil, err
	}
	decoder := &Decoder{dialect: l.dialect, reader: reader, names: header.cells, minCellCount: header.width, decimalSeparator: l.detectDecimalSeparator()}
	if l.hasRowNames() {
		decoder.names, decoder.minCellCount = append([]string{""}, decoder.names...), decoder.minCellCount+1
	}
	reader.Discard(header.endOffset)
	return decoder, nil
}
