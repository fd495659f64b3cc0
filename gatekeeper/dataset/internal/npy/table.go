package npy

import (
	"context"
	"slices"
	"strconv"

	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/column"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/datafile"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/limit"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/memory"
)

// TableDecoder decodes a structured array, or a vector or matrix whose columns are named 0, 1, ….
type TableDecoder struct {
	*reader
	columns []dtype
	rowSize int
}

// OpenTable reads the header of file and validates its shape.
func OpenTable(file *datafile.File) (*TableDecoder, error) {
	r, err := newReader(file)
	switch {
	case err != nil:
		return nil, err
	case len(r.shape) == 1 && r.structured:
		return &TableDecoder{r, r.fields, r.itemSize}, nil
	case len(r.shape) == 0 || len(r.shape) > 2 || r.structured || slices.Contains(r.shape[1:], 0):
		return nil, datafile.Errorf("shape %v is not a table. Save a vector, a matrix or a one-dimensional structured array.", r.shape)
	}
	columnCount := 1
	if len(r.shape) == 2 {
		columnCount = r.shape[1]
	}
	if err := limit.CheckColumnCount(columnCount); err != nil {
		return nil, err
	}
	t := &TableDecoder{r, slices.Repeat(r.fields, columnCount), columnCount * r.itemSize}
	if t.rowSize > limit.MaxRowBytes {
		return nil, datafile.Errorf("each row exceeds the limit of %d MB. Remove the columns that the gate does not read.", limit.MaxRowBytes>>20)
	}
	for i := range t.columns {
		t.columns[i].name, t.columns[i].offset = strconv.Itoa(i), i*r.itemSize
	}
	return t, nil
}

// Header returns the field names, or the column indexes of a matrix.
func (t *TableDecoder) Header() (names []string, fromSchema bool) {
	for _, field := range t.columns {
		names = append(names, field.name)
	}
	return names, true
}

// ReadColumns decodes the rows into builders.
func (t *TableDecoder) ReadColumns(ctx context.Context, builders []*column.Builder) (*column.Set, error) {
	rowCount := t.shape[0]
	if err := limit.CheckRowCount(rowCount, len(builders)); err != nil {
		return nil, err
	}
	if err := memory.FromContext(ctx).Reserve(rowCount * len(builders) * column.MaxCellBytes); err != nil {
		return nil, err
	}
	for _, builder := range builders {
		switch d := t.columns[builder.HeaderIndex]; {
		case d.isNumber():
			builder.Numbers = make([]float64, 0, rowCount)
		case d.Kind == 'S' || d.Kind == 'U':
			builder.ConvertToText()
		default:
			return nil, newUnsupportedDtypeError()
		}
	}
	// In Fortran order each column is a contiguous stripe, read like a single-column table.
	stripeCount, size := 1, t.rowSize
	if t.fortranOrder && !t.structured {
		stripeCount, size = len(t.columns), t.itemSize
	}
	var packedBytes []byte
	for stripe := range stripeCount {
		err := t.forEachBlock(ctx, rowCount, size, func(raw []byte) error {
			for _, builder := range builders {
				d := t.columns[builder.HeaderIndex]
				if stripeCount > 1 && builder.HeaderIndex != stripe {
					continue
				}
				packedBytes = packedBytes[:0]
				for offset := d.offset - stripe*size; offset < len(raw); offset += size {
					packedBytes = append(packedBytes, raw[offset:offset+d.Width]...)
				}
				if err := appendValues(builder, d, packedBytes, len(raw)/size); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return &column.Set{RowCount: rowCount, Builders: builders, FormatPosition: column.FormatRowNumber}, nil
}

func appendValues(builder *column.Builder, d dtype, raw []byte, count int) error {
	d.toLittleEndian(raw)
	var text []byte
	if !builder.IsText {
		previous := builder.Numbers
		if builder.Numbers = previous[:len(previous)+count]; d.Decode(builder.Numbers[len(previous):], raw) {
			return nil
		}
		builder.ConvertToText()
		for _, integer := range previous {
			if err := builder.AppendText(strconv.AppendInt(text, int64(integer), 10)); err != nil {
				return err
			}
		}
	}
	for i := range count {
		text = d.appendText(text[:0], raw[i*d.Width:][:d.Width])
		if err := builder.AppendText(text); err != nil {
			return err
		}
	}
	return nil
}
