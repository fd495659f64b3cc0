package parquet

import (
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// pageReader converts the pages of one chunk to cells.
type pageReader[T any] struct {
	pages         *parquet.FilePages
	field         *format.SchemaElement
	converter     converter[T]
	hasDictionary bool
}

// readPage decodes the next data page into the start of dst, and returns its row count.
func (r *pageReader[T]) readPage(dst []T) (int, error) {
	page, err := r.pages.ReadPage()
	if err != nil {
		return 0, err
	}
	defer parquet.Release(page)
	rowCount, nullCount := int(page.NumValues()), int(page.NumNulls())
	if err := r.convertValues(dst[:rowCount-nullCount], page); err != nil {
		return 0, err
	}
	// Move the non-null values to their rows, in reverse order so that none is overwritten.
	levels, missing := page.DefinitionLevels(), r.converter.missingValue()
	for row, valueCount := rowCount-1, rowCount-nullCount; row >= valueCount; row-- {
		if levels[row] != 1 {
			dst[row] = missing
		} else {
			valueCount--
			dst[row] = dst[valueCount]
		}
	}
	return rowCount, nil
}

// convertValues converts the non-null values of page into dst.
func (r *pageReader[T]) convertValues(dst []T, page parquet.Page) error {
	if len(dst) == 0 {
		return nil
	}
	dictionary := page.Dictionary()
	if dictionary == nil {
		return r.converter.convertValues(dst, newValues(r.field, page, len(dst)))
	}
	if !r.hasDictionary {
		r.hasDictionary = true
		r.converter.setDictionary(newValues(r.field, dictionary.Page(), dictionary.Len()))
	}
	data := page.Data()
	return r.converter.lookUpIndexes(dst, slices.Clip(data.Int32())[:len(dst)])
}

// values is the concatenated non-null values of a page.
type values struct {
	count   int
	data    []byte
	width   int      // bytes per value, or 0 if variable
	offsets []uint32 // if width is 0, value i is data[offsets[i]:offsets[i+1]]
}

// newValues returns the first count values of page. Slices are clipped, because their capacity
// contains stale data from parquet-go's buffer pool.
func newValues(field *format.SchemaElement, page parquet.Page, count int) values {
	pageData := page.Data()
	data, offsets := pageData.Data()
	if field.Type.V == format.Boolean {
		unpackedBytes := make([]byte, count)
		for i := range unpackedBytes {
			unpackedBytes[i] = data[i>>3] >> (i & 7) & 1
		}
		data = unpackedBytes
	}
	return values{count, slices.Clip(data), getValueWidth(field), slices.Clip(offsets)}
}

func (v values) at(i int) []byte {
	if v.width > 0 {
		return v.data[i*v.width : (i+1)*v.width]
	}
	return v.data[v.offsets[i]:v.offsets[i+1]]
}
