package dataset

import (
	"encoding/binary"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/parquet"
)

func assembleParquet(body, footer []byte) string {
	return parquet.Magic + string(body) + string(footer) + string(binary.LittleEndian.AppendUint32(nil, uint32(len(footer)))) + parquet.Magic
}

// newSinglePageFile returns a Parquet file with an int32 column "a" and the given declared sizes.
func newSinglePageFile(t *testing.T, rowCount int64, codec format.CompressionCodec, valueCount, size int32, pageBody []byte) string {
	return newEncodedPageFile(t, rowCount, codec, format.Int32, format.Plain, valueCount, size, pageBody)
}

func newEncodedPageFile(t *testing.T, rowCount int64, codec format.CompressionCodec, physicalType format.Type, encoding format.Encoding, valueCount, size int32, pageBody []byte) string {
	encode := func(value any) []byte {
		data, err := thrift.Marshal(new(thrift.CompactProtocol), value)
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	body := append(encode(&format.PageHeader{UncompressedPageSize: size, CompressedPageSize: int32(len(pageBody)),
		DataPageHeader: thrift.New(format.DataPageHeader{NumValues: valueCount, Encoding: encoding})}), pageBody...)
	column := format.ColumnMetaData{Type: physicalType, Codec: codec, DataPageOffset: 4, TotalCompressedSize: int64(len(body))}
	return assembleParquet(body, encode(&format.FileMetaData{
		NumRows:   rowCount,
		Schema:    []format.SchemaElement{{NumChildren: thrift.New(int32(1))}, {Name: "a", Type: thrift.New(physicalType)}},
		RowGroups: []format.RowGroup{{NumRows: rowCount, Columns: []format.ColumnChunk{{MetaData: column}}}},
	}))
}

func TestParquetDecodesLegacyLZ4(t *testing.T) {
	block := make([]byte, 64)
	n, err := lz4.CompressBlock([]byte{7, 0, 0, 0}, block, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, pageBody := range [][]byte{block[:n], append([]byte{0, 0, 0, 4, 0, 0, 0, byte(n)}, block[:n]...)} {
		if got, err := readTable(t, newSinglePageFile(t, 1, format.Lz4, 1, 4, pageBody), "a"); err != nil || formatTable(got) != "a=[7]" {
			t.Errorf("table = %v, %v; expected a=[7]", got, err)
		}
	}
}

func TestParquetRejectsInvalidFiles(t *testing.T) {
	encodedValue := []byte{7, 0, 0, 0}
	for _, test := range [][2]string{
		{newSinglePageFile(t, 1<<40, format.Uncompressed, 1, 4, encodedValue), "limit of 100000000 rows"},
		{newSinglePageFile(t, 2, format.Uncompressed, 1, 4, encodedValue), "corrupt"},
		{newSinglePageFile(t, 2, format.Uncompressed, 2, 8, encodedValue), "corrupt"},
		{newSinglePageFile(t, 1, format.Uncompressed, 2, 8, append(encodedValue, encodedValue...)), "corrupt"},
		{newSinglePageFile(t, 1, format.Uncompressed, 1<<30, 4, encodedValue), "a page exceeds the limit"},
		{newSinglePageFile(t, 1, format.Zstd, 1, 1<<30, encodedValue), "a page exceeds the limit"},
		{newSinglePageFile(t, 1, format.Snappy, 1, 4, []byte{0xff, 0xff, 0xff, 0xff, 7}), "corrupt"},
		{newSinglePageFile(t, 1, format.Gzip, 1, 4, []byte(compressGzip("SECRET"))), "corrupt"},
		{newSinglePageFile(t, 1, format.LZO, 1, 4, encodedValue), "unsupported Parquet encoding or codec"},
		{assembleParquet(nil, []byte(strings.Repeat("\xfc", 1<<20))), "nested too deeply"},
		{assembleParquet(nil, []byte("\x29\xfc\xff\xff\xff\x7f")), "metadata exceeds the limit"},
	} {
		_, err := readTable(t, test[0], "a")
		assertInputError(t, err, test[1])
	}
	_, err := readTable(t, readFixture(t, "nested.parquet"), "list")
	assertInputError(t, err, "non-scalar")
	corruptedBytes := []byte(readFixture(t, "none.parquet"))
	corruptedBytes[100]++
	_, err = readTable(t, string(corruptedBytes), "score")
	assertInputError(t, err, "corrupt")
}

// encodeDeltas returns a DELTA_BINARY_PACKED sequence of count integers 0, step, 2*step, ….
func encodeDeltas(count int, step int64) []byte {
	const blockSize = 1 << 16
	data := binary.AppendUvarint(append(binary.AppendUvarint(nil, blockSize), 1), uint64(count))
	data = append(data, 0)
	for remaining := count - 1; remaining > 0; remaining -= blockSize {
		data = append(binary.AppendVarint(data, step), 0)
	}
	return data
}

func TestParquetRejectsOversizedPagesBeforeAllocating(t *testing.T) {
	const declaredSize, maxAllocatedBytes = 500 << 20, 8 << 20
	newFile := func(physicalType format.Type, encoding format.Encoding, rowCount int32, body []byte) string {
		return newEncodedPageFile(t, int64(rowCount), format.Uncompressed, physicalType, encoding, rowCount, int32(len(body)), body)
	}
	// String i is string i-1 plus one byte, so the decoded size is quadratic in stringCount.
	const stringCount = 30_000
	suffixLengths := encodeDeltas(stringCount, 0)
	suffixLengths[len(suffixLengths)-3] = 2 // the first value is 1, in zigzag encoding
	growingStrings := slices.Concat(encodeDeltas(stringCount, 1), suffixLengths, make([]byte, stringCount))
	for name, content := range map[string]string{
		"page size":     newSinglePageFile(t, 1, format.Zstd, 1, declaredSize, []byte{7, 0, 0, 0}),
		"value count":   newEncodedPageFile(t, 1, format.Uncompressed, format.Int64, format.DeltaBinaryPacked, 30<<20, 6, encodeDeltas(1, 0)),
		"snappy length": newSinglePageFile(t, 1, format.Snappy, 1, 4, binary.AppendUvarint(nil, declaredSize)),
		"gzip stream":   newSinglePageFile(t, 1, format.Gzip, 1, 4, []byte(strings.Repeat(compressGzip(strings.Repeat("x", 1<<20)), 50))),
		"delta count":   newFile(format.Int64, format.DeltaBinaryPacked, 1, encodeDeltas(declaredSize/8, 0)),
		"suffix count":  newFile(format.ByteArray, format.DeltaByteArray, 1, append(encodeDeltas(1, 0), encodeDeltas(declaredSize/4, 0)...)),
		"prefix sum":    newFile(format.ByteArray, format.DeltaByteArray, stringCount, growingStrings),
	} {
		t.Run(name, func(t *testing.T) {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err := readTable(t, content, "a")
			runtime.ReadMemStats(&after)
			assertInputError(t, err, "")
			if allocated := after.TotalAlloc - before.TotalAlloc; allocated > maxAllocatedBytes {
				t.Errorf("a %d-byte file allocated %d bytes, expected at most %d", len(content), allocated, maxAllocatedBytes)
			}
		})
	}
}
