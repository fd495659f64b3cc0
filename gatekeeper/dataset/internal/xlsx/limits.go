package xlsx

import (
	"bufio"
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/archive"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/datafile"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/limit"
)

const (
	// maxBytes limits the decompressed parts together, and the converted sheet.
	maxBytes = 256 << 20
	maxCells = 20_000_000
	maxDepth = 64
	// excelize streams worksheets, and loads every other part into structs.
	maxSharedStringElements = 2_000_000
	maxOtherElements        = 500_000
)

func newLimitError() error {
	return datafile.Errorf("the workbook exceeds the limit of %d MB uncompressed or %d cells, or a limit on its strings and styles. Save the sheet as CSV or Parquet.", maxBytes>>20, maxCells)
}

// validator rejects the workbooks that excelize would read partially, or with unbounded memory.
type validator struct {
	sharedStringElements, otherElements int
	// Each cell of a row may copy the longest shared string.
	longestString, widestRow int
}

func validateWorkbook(ctx context.Context, zip *archive.Zip) error {
	if zip.HasDuplicateNames() {
		return newCorruptError()
	}
	if zip.DecompressedBytes > maxBytes {
		return newLimitError()
	}
	if err := zip.File.Memory.Reserve(int(zip.DecompressedBytes)); err != nil {
		return err
	}
	var v validator
	for _, name := range zip.Names {
		part, err := zip.OpenMember(name)
		if err != nil {
			return err
		}
		if err := v.validatePart(ctx, part); err != nil {
			return err
		}
	}
	if v.longestString*v.widestRow > maxBytes {
		return newLimitError()
	}
	return nil
}

// validatePart scans part up to its first syntax error, which is where excelize would stop too.
func (v *validator) validatePart(ctx context.Context, part *datafile.File) error {
	limited := &io.LimitedReader{R: part}
	decoder := xml.NewDecoder(bufio.NewReader(limited))
	var root string
	var depth, stringBytes, rowNumber, rowWidth, columnNumber int
	for {
		limited.N = limit.MaxRowBytes
		token, err := decoder.Token()
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case limited.N <= 0:
			return newLimitError()
		case errors.Is(err, io.EOF):
			return nil
		case err != nil && (root == "worksheet" || root == "sst" || strings.Contains(err.Error(), "CharsetReader")):
			return newCorruptError()
		case err != nil:
			return nil //nolint:nilerr // an image, or another part that is not XML
		}
		switch token := token.(type) {
		case xml.CharData:
			if stringBytes += len(token); root == "sst" {
				v.longestString = max(v.longestString, stringBytes)
			}
		case xml.EndElement:
			depth--
		case xml.StartElement:
			if root, depth = cmp.Or(root, token.Name.Local), depth+1; depth == 2 {
				stringBytes = 0
			}
			switch root {
			case "worksheet":
			case "sst":
				v.sharedStringElements++
			default:
				v.otherElements++
			}
			// excelize joins a row to the previous one unless its number is greater.
			if token.Name.Local != "row" || root != "worksheet" {
				rowWidth++
			} else if number, _ := strconv.Atoi(cmp.Or(getReference(token), strconv.Itoa(rowNumber+1))); number > rowNumber {
				rowNumber, rowWidth = number, 0
			} else {
				return newCorruptError()
			}
			if root == "worksheet" && token.Name.Local == "c" {
				v.widestRow = max(v.widestRow, rowWidth)
				columnNumber, _, _ = excelize.CellNameToCoordinates(getReference(token)) // -1 without a reference
			}
			// excelize pads each row up to its last value.
			if token.Name.Local == "v" && rowNumber*columnNumber > maxCells {
				return newLimitError()
			}
			if depth > maxDepth || rowNumber > excelize.TotalRows || root == "worksheet" && rowWidth > maxOtherElements ||
				v.sharedStringElements > maxSharedStringElements || v.otherElements > maxOtherElements {
				return newLimitError()
			}
		}
	}
}

// getReference returns the position of a row or a cell, such as 2 or B2, or "".
func getReference(element xml.StartElement) string {
	for _, attribute := range element.Attr {
		if attribute.Name.Local == "r" {
			return attribute.Value
		}
	}
	return ""
}
