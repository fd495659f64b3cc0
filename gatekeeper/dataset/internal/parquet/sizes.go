package parquet

import (
	"bufio"
	"context"
	"encoding/binary"
	"io"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/datafile"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/limit"
)

const (
	maxPageBytes  = 256 << 20
	maxPageValues = 32 << 20
	// pageOverheadBytes is counted for each page, which bounds the number of empty pages.
	pageOverheadBytes = 1024
)

// checkPageSizes validates every size that parquet-go allocates for c, and adds the pages to totalBytes.
func (c *chunk) checkPageSizes(ctx context.Context, totalBytes *limit.ByteCounter) error {
	if !c.codec.isSupported() {
		return newUnsupportedEncodingError()
	}
	reader := bufio.NewReaderSize(nil, 512)
	for offset, remainingRows := int64(0), c.rowCount; remainingRows > 0 && ctx.Err() == nil; {
		section := io.NewSectionReader(c.content, offset, c.content.Size()-offset)
		reader.Reset(section)
		var header format.PageHeader
		if err := decodeThrift(reader, &header); err != nil {
			return err
		}
		bytesRead, _ := section.Seek(0, io.SeekCurrent) // cannot fail
		offset += bytesRead - int64(reader.Buffered()) + int64(header.CompressedPageSize)
		valueCount, encoding, err := c.inspectHeader(&header)
		if header.Type != format.DictionaryPage {
			remainingRows -= valueCount
		}
		pageBytes := int(max(header.CompressedPageSize, header.UncompressedPageSize))
		switch {
		case err != nil:
			return err
		case min(header.CompressedPageSize, header.UncompressedPageSize) < 0 || valueCount < 0 || offset > c.content.Size():
			return newCorruptFileError()
		case pageBytes > maxPageBytes || valueCount > maxPageValues || encoding != format.RLEDictionary && valueCount*getValueWidth(c.field) > maxPageBytes:
			return newPageLimitError()
		case remainingRows < 0 || header.Type == format.DictionaryPage && valueCount > 8*pageBytes:
			return newCorruptFileError()
		case totalBytes.Add(pageBytes+pageOverheadBytes) > limit.MaxDecompressedBytes:
			return datafile.Errorf("the pages of the requested columns exceed the limit of %d GB after decompression. Use a sample of the rows.", limit.MaxDecompressedBytes>>30)
		}
		if encoding == format.DeltaBinaryPacked || encoding == format.DeltaLengthByteArray || encoding == format.DeltaByteArray {
			data, err := c.readEncodedValues(&header, reader)
			if err == nil {
				err = checkDeltaSizes(data, encoding, valueCount)
			}
			if err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

// inspectHeader returns a page's value count, including nulls, and its encoding. It rejects any
// encoding whose decoded size checkPageSizes cannot bound.
func (c *chunk) inspectHeader(header *format.PageHeader) (valueCount int, encoding format.Encoding, err error) {
	const plainDictionary = format.PlainDictionary //nolint:staticcheck // older files use it
	switch dictionary, v1, v2 := header.DictionaryPageHeader.V, header.DataPageHeader.V, header.DataPageHeaderV2.V; {
	case header.Type == format.DictionaryPage && (dictionary.Encoding == format.Plain || dictionary.Encoding == plainDictionary):
		return int(dictionary.NumValues), format.Plain, nil
	case header.Type == format.DataPageV2:
		valueCount, encoding = int(v2.NumValues), v2.Encoding
	case header.Type == format.DataPage && (!c.isNullable() || v1.DefinitionLevelEncoding == format.RLE):
		valueCount, encoding = int(v1.NumValues), v1.Encoding
	default:
		return 0, 0, newUnsupportedEncodingError()
	}
	switch encoding {
	case plainDictionary, format.RLEDictionary:
		return valueCount, format.RLEDictionary, nil
	case format.Plain, format.ByteStreamSplit, format.DeltaBinaryPacked, format.DeltaLengthByteArray, format.DeltaByteArray:
		return valueCount, encoding, nil
	case format.RLE:
		if c.field.Type.V == format.Boolean {
			return valueCount, encoding, nil
		}
	}
	return 0, 0, newUnsupportedEncodingError()
}

// readEncodedValues reads the body of a data page, and returns it decompressed and without levels.
func (c *chunk) readEncodedValues(header *format.PageHeader, body io.Reader) (data []byte, err error) {
	data = make([]byte, header.CompressedPageSize)
	if _, err := io.ReadFull(body, data); err != nil {
		return nil, err
	}
	isCompressed := c.codec.CompressionCodec() != format.Uncompressed
	if v2 := header.DataPageHeaderV2.V; header.Type == format.DataPageV2 {
		data = data[v2.RepetitionLevelsByteLength:][v2.DefinitionLevelsByteLength:]
		isCompressed = isCompressed && (v2.IsCompressed.V || !v2.IsCompressed.Valid)
	}
	if isCompressed {
		if data, err = c.codec.Decode(make([]byte, header.UncompressedPageSize), data); err != nil {
			return nil, err
		}
	}
	if header.Type == format.DataPage && c.isNullable() {
		data = data[4:][binary.LittleEndian.Uint32(data):]
	}
	return data, nil
}

// checkDeltaSizes validates the sizes inside delta-encoded data, which declares a value count
// that is independent of the page header's valueCount.
func checkDeltaSizes(data []byte, encoding format.Encoding, valueCount int) error {
	if len(data) == 0 {
		return nil
	}
	suffixes, err := skipDeltaIntegers(data, valueCount)
	if err != nil || encoding != format.DeltaByteArray {
		return err
	}
	if _, err := skipDeltaIntegers(suffixes, valueCount); err != nil {
		return err
	}
	// Each string repeats a prefix of its predecessor, so the decoded size can be quadratic.
	prefixLengths, err := parquet.DeltaBinaryPacked.DecodeInt32(nil, data[:len(data)-len(suffixes)])
	decodedBytes := len(suffixes)
	for _, length := range prefixLengths {
		decodedBytes += int(uint32(length))
	}
	if decodedBytes > maxPageBytes {
		return newPageLimitError()
	}
	return err
}

// skipDeltaIntegers returns the data after a DELTA_BINARY_PACKED sequence of at most maxCount integers.
func skipDeltaIntegers(data []byte, maxCount int) ([]byte, error) {
	readVarint := func() uint64 {
		value, n := binary.Uvarint(data)
		if n <= 0 {
			panic("invalid varint")
		}
		data = data[n:]
		return value
	}
	blockSize, miniblockCount, count := readVarint(), readVarint(), readVarint()
	readVarint() // first value
	if count > uint64(maxCount) || blockSize > maxPageValues || miniblockCount == 0 || miniblockCount > blockSize {
		return nil, newCorruptFileError()
	}
	miniblockSize := int(blockSize / miniblockCount)
	for remaining := int(count) - 1; remaining > 0; {
		readVarint() // minimum delta
		bitWidths := data[:miniblockCount]
		data = data[miniblockCount:]
		for i := 0; i < len(bitWidths) && remaining > 0; i, remaining = i+1, remaining-miniblockSize {
			data = data[min(miniblockSize*int(bitWidths[i])/8, len(data)):]
		}
	}
	return data, nil
}
