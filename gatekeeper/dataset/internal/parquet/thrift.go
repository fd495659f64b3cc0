package parquet

import (
	"io"
	"runtime"

	"github.com/parquet-go/parquet-go/encoding/thrift"
)

const (
	maxFooterBytes = 32 << 20
	maxFooterItems = 1_000_000
)

func decodeThrift(src io.Reader, dst any) error {
	reader := &limitedThriftReader{thriftReader: new(thrift.CompactProtocol).NewReader(src)}
	err := thrift.NewDecoder(reader).Decode(dst)
	if reader.exceeded {
		return newMetadataLimitError()
	}
	return err
}

type thriftReader = thrift.Reader

// limitedThriftReader limits the list items and recursion depth of the Thrift decoder, which has
// no limits. A stack overflow is not recoverable.
type limitedThriftReader struct {
	thriftReader
	callCount, itemCount int
	exceeded             bool
}

func (r *limitedThriftReader) checkLimits(err error) error {
	const maxFrames = 1000
	var frame [1]uintptr
	r.callCount++
	if r.itemCount > maxFooterItems || r.callCount%maxFrames == 0 && runtime.Callers(maxFrames, frame[:]) > 0 {
		r.exceeded = true
		return newMetadataLimitError()
	}
	return err
}

func (r *limitedThriftReader) ReadField() (thrift.Field, error) {
	field, err := r.thriftReader.ReadField()
	return field, r.checkLimits(err)
}

func (r *limitedThriftReader) ReadList() (thrift.List, error) {
	list, err := r.thriftReader.ReadList()
	if list.Type == thrift.STRUCT {
		r.itemCount += max(0, int(list.Size))
	}
	return list, r.checkLimits(err)
}

// Parquet metadata contains no sets or maps.
func (r *limitedThriftReader) ReadSet() (thrift.Set, error) {
	return thrift.Set{}, newCorruptFileError()
}
func (r *limitedThriftReader) ReadMap() (thrift.Map, error) {
	return thrift.Map{}, newCorruptFileError()
}
