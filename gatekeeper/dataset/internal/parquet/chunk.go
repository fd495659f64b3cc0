package parquet

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"io"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// chunk is the pages of one column in one row group.
type chunk struct {
	field    *format.SchemaElement
	codec    boundedCodec
	content  *io.SectionReader
	rowCount int
}

// readChunk decodes field's chunk in row group groupIndex into dst, which has one element per row.
func readChunk[T any](ctx context.Context, d *Decoder, groupIndex int, field schemaField, converter converter[T], dst []T) error {
	if len(dst) == 0 {
		return ctx.Err()
	}
	err := recoverCorruption(func() error {
		c, err := d.locateChunk(groupIndex, field)
		if err != nil {
			return err
		}
		if err := c.checkPageSizes(ctx, &d.decompressedBytes); err != nil {
			return err
		}
		pages, err := c.openPages()
		if err != nil {
			return err
		}
		defer pages.Close()
		reader := pageReader[T]{pages: pages, field: c.field, converter: converter}
		for err == nil && len(dst) > 0 && ctx.Err() == nil {
			var rowCount int
			rowCount, err = reader.readPage(dst)
			dst = dst[rowCount:]
		}
		return err
	})
	return cmp.Or(ctx.Err(), err)
}

func (d *Decoder) locateChunk(groupIndex int, field schemaField) (*chunk, error) {
	group := &d.metadata.RowGroups[groupIndex]
	columnChunk := &group.Columns[field.chunkIndex]
	metadata := &columnChunk.MetaData
	start, length := metadata.DataPageOffset, metadata.TotalCompressedSize
	if metadata.DictionaryPageOffset > 0 {
		start = min(start, metadata.DictionaryPageOffset)
	}
	if columnChunk.FilePath != "" || metadata.Type != field.Type.V || start < 0 || length < 0 || length > d.size-start {
		return nil, newCorruptFileError()
	}
	return &chunk{field.SchemaElement, boundedCodec(metadata.Codec), io.NewSectionReader(d.content, start, length), int(group.NumRows)}, nil
}

func (c *chunk) isNullable() bool { return c.field.RepetitionType.V == format.Optional }

// openPages returns parquet-go's page reader for c. The library is given a footer that describes
// only this chunk: with the file's footer, it would reject a file for the type of an unrequested
// column, and would apply the first row group's codec to every row group.
func (c *chunk) openPages() (*parquet.FilePages, error) {
	leaf := format.SchemaElement{Name: "column", Type: c.field.Type, TypeLength: c.field.TypeLength, RepetitionType: thrift.New(format.Required)}
	if c.isNullable() {
		leaf.RepetitionType = c.field.RepetitionType
	}
	if _, isNull := c.field.LogicalType.Value.(*format.NullType); isNull {
		leaf.LogicalType = c.field.LogicalType
	}
	rowCount := int64(c.rowCount)
	metadata := format.ColumnMetaData{Type: leaf.Type.V, Codec: c.codec.CompressionCodec(), NumValues: rowCount, TotalCompressedSize: c.content.Size()}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &format.FileMetaData{
		NumRows:   rowCount,
		Schema:    []format.SchemaElement{{NumChildren: thrift.New(int32(1))}, leaf},
		RowGroups: []format.RowGroup{{NumRows: rowCount, Columns: []format.ColumnChunk{{MetaData: metadata}}}},
	})
	if err != nil {
		return nil, err
	}
	footer = append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), Magic...)
	file, err := parquet.OpenFile(bytes.NewReader(footer), int64(len(footer)), parquet.SkipMagicBytes(true),
		parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), parquet.FileCompressionCodecs(c.codec))
	if err != nil {
		return nil, err
	}
	return file.RowGroups()[0].ColumnChunks()[0].(*parquet.FileColumnChunk).PagesFrom(c.content), nil
}
