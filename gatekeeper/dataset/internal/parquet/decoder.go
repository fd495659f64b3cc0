// Package parquet decodes the flat columns of a Parquet file. parquet-go decodes the pages; it
// allocates whatever a file declares, so this package validates every size first.
package parquet

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"sync/atomic"

	"github.com/parquet-go/parquet-go/format"

	"github.com/gatekeeper/gatekeeper/analysis/parallel"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/column"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/datafile"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/limit"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/memory"
)

// Magic is the prefix and suffix of a Parquet file.
const Magic = "PAR1"

// Decoder is a Parquet file whose footer has been read.
type Decoder struct {
	content           io.ReaderAt
	size              int64
	metadata          format.FileMetaData
	fields            []schemaField
	decompressedBytes limit.ByteCounter
}

// schemaField is a top-level field of the schema.
type schemaField struct {
	*format.SchemaElement
	chunkIndex int // index of its first column chunk in a row group
}

// Open reads the footer of file.
func Open(file *datafile.File) (*Decoder, error) {
	content, err := file.ReaderAt()
	if err != nil {
		return nil, err
	}
	d := &Decoder{content: content, size: file.Size}
	var trailer [8]byte
	if d.size < 12 {
		return nil, newCorruptFileError()
	}
	if n, _ := content.ReadAt(trailer[:], d.size-8); n < 8 || string(trailer[4:]) != Magic {
		return nil, newCorruptFileError()
	}
	footerSize := int64(binary.LittleEndian.Uint32(trailer[:]))
	if footerSize > d.size-12 {
		return nil, newCorruptFileError()
	}
	if footerSize > maxFooterBytes {
		return nil, newMetadataLimitError()
	}
	footer := make([]byte, footerSize)
	if _, err := content.ReadAt(footer, d.size-8-footerSize); err != nil {
		return nil, newCorruptFileError()
	}
	return d, recoverCorruption(func() error {
		if err := decodeThrift(bytes.NewReader(footer), &d.metadata); err != nil {
			return err
		}
		d.fields = listFields(d.metadata.Schema)
		return nil
	})
}

// listFields returns the top-level fields of schema, which is a tree in depth-first order.
func listFields(schema []format.SchemaElement) (fields []schemaField) {
	leafCount := 0
	for i := 1; i < len(schema); {
		fields = append(fields, schemaField{&schema[i], leafCount})
		for remaining := 1; remaining > 0; i++ {
			childCount := max(0, int(schema[i].NumChildren.V))
			if remaining += childCount - 1; childCount == 0 {
				leafCount++
			}
		}
	}
	return fields
}

// Header returns the names of the top-level fields.
func (d *Decoder) Header() (names []string, fromSchema bool) {
	for _, field := range d.fields {
		names = append(names, field.Name)
	}
	return names, true
}

// computeRowOffsets returns the first row of each row group, followed by the total row count.
func (d *Decoder) computeRowOffsets(columnCount int) ([]int, error) {
	offsets := []int{0}
	for i, group := range d.metadata.RowGroups {
		if group.NumRows < 0 {
			return nil, newCorruptFileError()
		}
		offsets = append(offsets, offsets[i]+int(min(group.NumRows, limit.MaxRows+1)))
		if err := limit.CheckRowCount(offsets[i+1], columnCount); err != nil {
			return nil, err
		}
	}
	if int64(offsets[len(offsets)-1]) != d.metadata.NumRows {
		return nil, newCorruptFileError()
	}
	return offsets, nil
}

// ReadColumns decodes the rows into builders.
func (d *Decoder) ReadColumns(ctx context.Context, builders []*column.Builder) (*column.Set, error) {
	offsets, err := d.computeRowOffsets(len(builders))
	if err != nil {
		return nil, err
	}
	if err := memory.FromContext(ctx).Reserve(offsets[len(offsets)-1] * len(builders) * column.MaxCellBytes); err != nil {
		return nil, err
	}
	err = parallel.ForEach(ctx, len(builders), func(i int) error { return d.readColumn(ctx, builders[i], offsets) })
	return &column.Set{RowCount: offsets[len(offsets)-1], Builders: builders, FormatPosition: column.FormatRowNumber}, err
}

func (d *Decoder) readColumn(ctx context.Context, builder *column.Builder, offsets []int) error {
	field, groupCount := d.fields[builder.HeaderIndex], len(offsets)-1
	cellType, ok := resolveValueType(field.SchemaElement)
	if !ok {
		return datafile.Errorf("column %q contains lists, structs or another non-scalar type. Flatten it.", builder.Name)
	}
	if cellType.decodeNumbers != nil {
		builder.Numbers = make([]float64, offsets[groupCount])
		var inexact atomic.Bool
		err := parallel.ForEach(ctx, groupCount, func(group int) error {
			converter := &numberConverter{valueType: cellType, inexact: &inexact}
			return readChunk(ctx, d, group, field, converter, builder.Numbers[offsets[group]:offsets[group+1]])
		})
		if err != nil || !inexact.Load() {
			return err
		}
	}
	builder.ConvertToText()
	builder.Codes = make([]int32, offsets[groupCount])
	for group := range groupCount {
		converter := &textConverter{valueType: cellType, levels: &builder.Levels}
		if err := readChunk(ctx, d, group, field, converter, builder.Codes[offsets[group]:offsets[group+1]]); err != nil {
			return err
		}
	}
	return nil
}
