// Package arrow decodes Arrow IPC files and streams. Feather version 2 is the file format.
package arrow

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/arrio"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/archive"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/column"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/datafile"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/limit"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/memory"
)

const (
	fileMagic     = "ARROW1"
	streamMagic   = "\xff\xff\xff\xff"
	feather1Magic = "FEA1\x00"
	// maxLiveBytes limits the buffers of one record batch and of the dictionaries.
	maxLiveBytes = 1 << 30
)

// HasMagic reports whether file starts like an Arrow or Feather file.
func HasMagic(file *datafile.File) bool {
	return slices.ContainsFunc([]string{fileMagic + "\x00\x00", streamMagic, feather1Magic}, file.HasPrefix)
}

// Decoder decodes the record batches of a file. The fields of a struct are named PARENT.FIELD.
type Decoder struct {
	file      *datafile.File
	batches   arrio.Reader
	allocator *allocator
	names     []string
	// leaves has, for each name, the index of the field at each level of nesting.
	leaves [][]int
}

// Open validates the metadata of file, and reads its schema.
func Open(file *datafile.File) (d *Decoder, err error) {
	if file.HasPrefix(feather1Magic) {
		return nil, datafile.Errorf("the file is Feather version 1, which is not supported. Write it again as version 2, the default of pyarrow.")
	}
	isStream := file.HasPrefix(streamMagic)
	content, err := file.ReaderAt()
	if err != nil {
		return nil, err
	}
	allocator := &allocator{file: file, remainingBytes: file.Size + archive.ComputeBudget(file.Size)}
	defer func() { err = allocator.convertFailure(recover(), err) }()
	validator, section := metadataValidator{content: content}, io.NewSectionReader(content, 0, file.Size)
	options := []ipc.Option{ipc.WithAllocator(allocator), ipc.WithMetadataSizeLimit(maxMetadataBytes), ipc.WithBodySizeLimit(file.Size)}
	var reader interface {
		arrio.Reader
		Schema() *arrow.Schema
	}
	if isStream {
		validator.validateStream()
		reader, err = ipc.NewReader(section, options...)
	} else {
		validator.validateFile(file.Size)
		reader, err = ipc.NewFileReader(section, options...)
	}
	if err != nil {
		return nil, err
	}
	d = &Decoder{file: file, batches: reader, allocator: allocator}
	return d, d.addFields("", nil, reader.Schema().Fields())
}

func (d *Decoder) addFields(prefix string, parents []int, fields []arrow.Field) error {
	for i, field := range fields {
		indexes := append(slices.Clip(parents), i)
		d.names, d.leaves = append(d.names, prefix+field.Name), append(d.leaves, indexes)
		if err := limit.CheckColumnCount(len(d.names)); err != nil {
			return err
		}
		if nestedStructType, ok := field.Type.(*arrow.StructType); ok && len(prefix)+len(field.Name) < maxPrefixBytes {
			if err := d.addFields(prefix+field.Name+".", indexes, nestedStructType.Fields()); err != nil {
				return err
			}
		}
	}
	return nil
}

// maxPrefixBytes limits the part of a name that every field of a struct repeats.
const maxPrefixBytes = 1 << 10

// Header returns the column names.
func (d *Decoder) Header() (names []string, fromSchema bool) { return d.names, true }

// ReadColumns decodes the rows into builders.
func (d *Decoder) ReadColumns(ctx context.Context, builders []*column.Builder) (result *column.Set, err error) {
	defer func() { err = d.allocator.convertFailure(recover(), err) }()
	result = &column.Set{Builders: builders, FormatPosition: column.FormatRowNumber}
	appender := appender{remainingTextBytes: 2 * d.allocator.remainingBytes}
	for ctx.Err() == nil {
		batch, err := d.batches.Read()
		if errors.Is(err, io.EOF) {
			return result, nil
		} else if err != nil {
			return nil, err
		}
		rowCount := int(min(batch.NumRows(), limit.MaxRows+1))
		if result.RowCount += rowCount; rowCount < 0 {
			return nil, errors.New("negative row count")
		}
		if err := limit.CheckRowCount(result.RowCount, len(builders)); err != nil {
			return nil, err
		}
		if err := d.file.Memory.Reserve(rowCount * len(builders) * column.MaxCellBytes); err != nil {
			return nil, err
		}
		for _, builder := range builders {
			indexes := d.leaves[builder.HeaderIndex]
			if err := appender.appendCells(builder, batch.Column(indexes[0]), indexes[1:], rowCount); err != nil {
				return nil, err
			}
		}
	}
	return nil, ctx.Err()
}

// allocator limits the buffers that arrow-go allocates, at the sizes that the file declares.
type allocator struct {
	file                                 *datafile.File
	remainingBytes, liveBytes, peakBytes int64
	// err is why Allocate panicked.
	err error
}

func (a *allocator) Allocate(size int) []byte {
	switch {
	case size < 0 || int64(size) > a.remainingBytes:
		a.err = archive.NewBudgetError()
	case a.liveBytes+int64(size) > maxLiveBytes:
		a.err = datafile.Errorf("a record batch exceeds the limit of %d GB. Write the file in smaller batches.", maxLiveBytes>>30)
	default:
		a.remainingBytes, a.liveBytes = a.remainingBytes-int64(size), a.liveBytes+int64(size)
		a.err, a.peakBytes = a.file.Memory.Reserve(int(max(0, a.liveBytes-a.peakBytes))), max(a.peakBytes, a.liveBytes)
	}
	if a.err != nil {
		panic(a.err)
	}
	return arrowmemory.NewGoAllocator().Allocate(size)
}

func (a *allocator) Reallocate(size int, buffer []byte) []byte {
	resizedBytes := a.Allocate(size)
	copy(resizedBytes, buffer)
	a.Free(buffer)
	return resizedBytes
}

func (a *allocator) Free(buffer []byte) { a.liveBytes -= int64(len(buffer)) }

// convertFailure returns the error for a recovered panic or for err. The messages of arrow-go may quote the file.
func (a *allocator) convertFailure(recovered any, err error) error {
	switch {
	case a.err != nil:
		return a.err
	case recovered == nil && (input.IgnoreError(err) == nil || errors.Is(err, memory.ErrExceeded) || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)):
		return err
	}
	return datafile.Errorf("the Arrow file is corrupt or truncated. Write it again, and close the writer.")
}
