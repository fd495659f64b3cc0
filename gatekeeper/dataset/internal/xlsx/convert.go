// Package xlsx converts the first sheet of an Excel workbook to CSV, with each number at full precision.
package xlsx

import (
	"bytes"
	"context"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/archive"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/datafile"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/number"
)

// IsWorkbook reports whether zip is an Office Open XML package.
func IsWorkbook(zip *archive.Zip) bool { return zip.Has("[Content_Types].xml") }

func newCorruptError() error {
	return datafile.Errorf("the file is not a valid .xlsx workbook. Save it again, as .xlsx or \"CSV UTF-8\".")
}

// ConvertToCSV returns the first visible sheet. A line that declares the delimiter precedes one row for each row of the sheet.
func ConvertToCSV(ctx context.Context, zip *archive.Zip) (content []byte, err error) {
	if err := validateWorkbook(ctx, zip); err != nil {
		return nil, err
	}
	// excelize panics on some invalid workbooks.
	defer func() {
		if recover() != nil {
			content, err = nil, newCorruptError()
		}
	}()
	// Above UnzipXMLSizeLimit, excelize would write restricted data to temporary files.
	workbook, err := excelize.OpenReader(io.NewSectionReader(zip.Content, 0, zip.File.Size), excelize.Options{UnzipSizeLimit: maxBytes, UnzipXMLSizeLimit: maxBytes})
	if err != nil {
		return nil, newCorruptError()
	}
	defer workbook.Close()
	for _, sheet := range workbook.WorkBook.Sheets.Sheet {
		if sheet.State != "" && sheet.State != "visible" {
			continue
		}
		if reader, err := openSheet(workbook, sheet.Name); err == nil {
			return reader.convertToCSV(ctx)
		}
		break
	}
	return nil, newCorruptError()
}

// sheetReader reads a sheet's stored values. excelize does not tell which of them are dates, so a
// second iterator reads the formatted values, with every format other than a date's removed.
type sheetReader struct {
	stored, formatted *excelize.Rows
	isDate1904        bool
}

func openSheet(workbook *excelize.File, name string) (reader *sheetReader, err error) {
	reader = &sheetReader{}
	if reader.stored, err = workbook.Rows(name); err != nil || !normalizeFormats(workbook) {
		return reader, err
	}
	reader.isDate1904 = workbook.WorkBook.WorkbookPr != nil && workbook.WorkBook.WorkbookPr.Date1904
	reader.formatted, err = workbook.Rows(name)
	return reader, err
}

// normalizeFormats sets each date format to a built-in one that has a colon, and every other format to General.
func normalizeFormats(workbook *excelize.File) (hasDates bool) {
	const general, hoursAndMinutes = 0, 20
	styles := workbook.Styles
	if styles.CellXfs == nil {
		return false
	}
	isDateByID := map[int]bool{}
	for _, span := range [][2]int{{14, 17}, {22, 22}, {27, 31}, {34, 36}, {50, 58}} {
		for id := span[0]; id <= span[1]; id++ {
			isDateByID[id] = true
		}
	}
	if styles.NumFmts != nil {
		literals := regexp.MustCompile(`"[^"]*"|\[[^]]*\]|[\\_*].`)
		for _, format := range styles.NumFmts.NumFmt {
			isDateByID[format.NumFmtID] = strings.ContainsAny(literals.ReplaceAllString(format.FormatCode, ""), "yYdD")
		}
		styles.NumFmts = nil
	}
	for i, style := range styles.CellXfs.Xf {
		styles.CellXfs.Xf[i].NumFmtID = new(general)
		if style.NumFmtID != nil && isDateByID[*style.NumFmtID] {
			styles.CellXfs.Xf[i].NumFmtID, hasDates = new(hoursAndMinutes), true
		}
	}
	return hasDates
}

// readRow returns the cells of the current row, with dates as text.
func (r *sheetReader) readRow() ([]string, error) {
	cells, err := r.stored.Columns(excelize.Options{RawCellValue: true})
	if err != nil || r.formatted == nil {
		return cells, err
	}
	r.formatted.Next()
	formatted, err := r.formatted.Columns()
	for i, text := range formatted[:min(len(formatted), len(cells))] {
		if serial, err := strconv.ParseFloat(cells[i], 64); err == nil && strings.Contains(text, ":") {
			date, err := excelize.ExcelDateToTime(serial, r.isDate1904)
			if err != nil {
				return nil, err
			}
			cells[i] = string(number.AppendTime(nil, date.Round(time.Millisecond)))
		}
	}
	return cells, err
}

func (r *sheetReader) convertToCSV(ctx context.Context) ([]byte, error) {
	type rowExtent struct{ end, cellCount int }
	var text []byte
	var extents []rowExtent
	width := 0
	for r.stored.Next() {
		cells, err := r.readRow()
		if err != nil {
			return nil, newCorruptError()
		}
		for i, cell := range cells {
			if i > 0 {
				text = append(text, ',')
			}
			text = appendCell(text, cell)
		}
		extents, width = append(extents, rowExtent{len(text), len(cells)}), max(width, len(cells))
		if len(text) > maxBytes || len(cells) > 0 && len(extents)*width > maxCells {
			return nil, newLimitError()
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	if r.stored.Error() != nil {
		return nil, newCorruptError()
	}
	content, padding, start := []byte("sep=,\n"), bytes.Repeat([]byte{','}, width), 0
	for _, extent := range extents {
		if extent.cellCount > 0 {
			content = append(append(content, text[start:extent.end]...), padding[extent.cellCount:]...)
		}
		content, start = append(content, '\n'), extent.end
	}
	return content, nil
}

func appendCell(text []byte, cell string) []byte {
	if !strings.ContainsAny(cell, ",\"\r\n") {
		return append(text, cell...)
	}
	return append(append(append(text, '"'), strings.ReplaceAll(cell, `"`, `""`)...), '"')
}
