package npy

import (
	"context"
	"io"

	"github.com/parquet-go/bitpack/unsafecast"

	"github.com/gatekeeper/gatekeeper/analysis/table"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/buffer"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/datafile"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/number"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/memory"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

const (
	maxArrayBytes = 2 << 30
	// MinMappedBytes is the size from which an array in a data directory is memory-mapped instead of copied.
	MinMappedBytes = 1 << 20
)

// ReadArray decodes a numeric array and returns its elements in C order.
func ReadArray(ctx context.Context, file *datafile.File) (*table.Array, error) {
	r, err := newReader(file)
	if err != nil {
		return nil, err
	}
	if r.structured || !r.fields[0].isNumber() {
		return nil, newUnsupportedDtypeError()
	}
	array := &table.Array{Shape: r.shape}
	if d := r.fields[0]; d.Kind == 'f' && d.Width <= 4 {
		array.Float32, err = readElements[float32](ctx, r, 4)
	} else {
		array.Float64, err = readElements[float64](ctx, r, 8)
	}
	return array, err
}

// readElements converts the elements to T, which is width bytes wide.
func readElements[T float32 | float64](ctx context.Context, r *reader, width int) ([]T, error) {
	if r.itemCount*width > maxArrayBytes {
		return nil, datafile.Errorf("the data exceeds the limit of %d GB for an array. Save it as float32, or with fewer items.", maxArrayBytes>>30)
	}
	d := r.fields[0]
	// Every supported processor is little-endian.
	native := d.Scalar == number.Scalar{Kind: 'f', Width: width} && !r.fortranOrder
	start := int(r.file.Size) - r.itemCount*width
	if directory, ok := r.file.Source.(*source.Directory); ok && native && !d.bigEndian && start%width == 0 && r.file.Size >= MinMappedBytes {
		content, err := directory.Map(ctx, r.file.Path, r.file.Size)
		if err != nil {
			return nil, err
		}
		return unsafecast.Slice[T](content[start:]), nil
	}
	if err := memory.FromContext(ctx).Reserve(r.itemCount * width); err != nil {
		return nil, err
	}
	elements := make([]T, r.itemCount)
	if native {
		raw := unsafecast.Slice[byte](elements)
		_, err := io.ReadFull(r.file, raw)
		d.toLittleEndian(raw)
		return elements, err
	}
	var values []float64
	iterator := newOffsetIterator(r)
	return elements, r.forEachBlock(ctx, r.itemCount, r.itemSize, func(raw []byte) error {
		d.toLittleEndian(raw)
		if values = buffer.Resize(values, len(raw)/r.itemSize); !d.Decode(values, raw) {
			return datafile.Errorf("the array contains integers beyond 2^53, which float64 would round. Save it as floats.")
		}
		for _, value := range values {
			elements[iterator.offset] = T(value)
			iterator.next()
		}
		return nil
	})
}

// offsetIterator yields the C-order offset of each element, in file order.
type offsetIterator struct {
	axes   []axis // fastest-varying first
	offset int
}

type axis struct{ index, extent, stride int }

func newOffsetIterator(r *reader) *offsetIterator {
	if !r.fortranOrder || r.itemCount == 0 {
		return &offsetIterator{axes: []axis{{extent: r.itemCount, stride: 1}}}
	}
	it, stride := &offsetIterator{}, r.itemCount
	for _, extent := range r.shape {
		stride /= extent
		it.axes = append(it.axes, axis{extent: extent, stride: stride})
	}
	return it
}

func (it *offsetIterator) next() {
	for i := range it.axes {
		a := &it.axes[i]
		if a.index, it.offset = a.index+1, it.offset+a.stride; a.index < a.extent {
			return
		}
		a.index, it.offset = 0, it.offset-a.extent*a.stride
	}
}
