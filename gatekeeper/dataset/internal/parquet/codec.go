package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

var getZstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderConcurrency(0), zstd.WithDecoderMaxMemory(maxPageBytes))
})

// boundedCodec is a decode-only compress.Codec. Unlike parquet-go's codecs, it never
// decompresses more bytes than the page header declares.
type boundedCodec format.CompressionCodec

func (c boundedCodec) CompressionCodec() format.CompressionCodec { return format.CompressionCodec(c) }

func (c boundedCodec) String() string { return c.CompressionCodec().String() }

func (boundedCodec) Encode(_, _ []byte) ([]byte, error) { return nil, errors.ErrUnsupported }

// Decode decompresses src into dst, whose length is the declared size of the page.
func (c boundedCodec) Decode(dst, src []byte) ([]byte, error) {
	if len(src) == 0 { // a version 2 page that contains only nulls
		return dst[:0], nil
	}
	size, err := decompressPage(c.CompressionCodec(), dst, src)
	if err != nil || size > len(dst) {
		return nil, newCorruptFileError()
	}
	return dst[:size], nil
}

func (c boundedCodec) isSupported() bool {
	return c >= 0 && c.CompressionCodec() <= format.Lz4Raw && c.CompressionCodec() != format.LZO
}

// decompressPage returns the decompressed size. If that exceeds len(dst), the content of dst is undefined.
func decompressPage(codec format.CompressionCodec, dst, src []byte) (int, error) {
	switch codec {
	case format.Snappy:
		size, err := s2.DecodedLen(src)
		if err == nil && size <= len(dst) {
			_, err = s2.Decode(dst, src)
		}
		return size, err
	case format.Zstd:
		decoder, err := getZstdDecoder()
		if err != nil {
			return 0, err
		}
		content, err := decoder.DecodeAll(src, dst[:0])
		copy(dst, content) // the decoder may have reallocated
		return len(content), err
	case format.Gzip:
		content, err := gzip.NewReader(bytes.NewReader(src))
		if err != nil {
			return 0, err
		}
		return readToEOF(content, dst)
	case format.Brotli:
		return readToEOF(brotli.NewReader(bytes.NewReader(src)), dst)
	case format.Lz4:
		if n, ok := decompressHadoopLZ4(dst, src); ok {
			return n, nil
		}
		return lz4.UncompressBlock(src, dst)
	case format.Lz4Raw:
		return lz4.UncompressBlock(src, dst)
	}
	return 0, newUnsupportedEncodingError()
}

// readToEOF reads content until EOF, which verifies its checksum, or until it exceeds len(dst).
func readToEOF(content io.Reader, dst []byte) (int, error) {
	for size := 0; ; {
		remaining := dst[size:]
		if len(remaining) == 0 {
			remaining = make([]byte, 1)
		}
		n, err := content.Read(remaining)
		if size += n; errors.Is(err, io.EOF) || size > len(dst) {
			return size, nil
		}
		if err != nil {
			return size, err
		}
	}
}

// decompressHadoopLZ4 decodes Hadoop's framing, in which each block is prefixed by its decompressed
// and compressed sizes. Some writers use it for the LZ4 codec.
func decompressHadoopLZ4(dst, src []byte) (size int, ok bool) {
	for len(src) >= 8 {
		blockSize, compressedSize := int(binary.BigEndian.Uint32(src)), int(binary.BigEndian.Uint32(src[4:]))
		if compressedSize > len(src)-8 {
			return 0, false
		}
		if n, err := lz4.UncompressBlock(src[8:8+compressedSize], dst[size:]); err != nil || n != blockSize {
			return 0, false
		}
		size, src = size+blockSize, src[8+compressedSize:]
	}
	return size, len(src) == 0
}
