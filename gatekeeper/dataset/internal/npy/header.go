// Package npy decodes NumPy .npy files, as arrays or as tables.
package npy

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/datafile"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/limit"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/number"
)

// Magic is the prefix of a .npy file.
const Magic = "\x93NUMPY"

const (
	maxHeaderBytes = 1 << 20
	blockBytes     = 128 << 10
)

// dtype is the element type of an array, or the type of one field of a structured array.
type dtype struct {
	number.Scalar
	bigEndian bool
	name      string
	offset    int
}

// reader is a .npy file, positioned after its header.
type reader struct {
	file         *datafile.File
	fields       []dtype
	structured   bool // the dtype has named fields
	itemSize     int  // bytes per element
	itemCount    int  // number of elements
	shape        []int
	fortranOrder bool
}

// getHeaderPatterns compiles the patterns for the header, a Python literal with keys in NumPy's order.
var getHeaderPatterns = sync.OnceValue(func() (patterns struct{ header, field, dtype *regexp.Regexp }) {
	patterns.header = regexp.MustCompile(`^\{\s*'descr':\s*('[^']*'|\[.*\]),\s*'fortran_order':\s*(True|False),\s*'shape':\s*\(([\d,\sL]*)\),?\s*\}\s*$`)
	patterns.field = regexp.MustCompile(`\('([^']*)', ('[^']*')\)(?:, )?`)
	patterns.dtype = regexp.MustCompile(`^'([<>|=])([biufSUVMm])(\d{1,6})(?:\[\w+\])?'$`)
	return patterns
})

func newCorruptFileError() error {
	return datafile.Errorf("the .npy header is corrupt or does not match the file size. Write the file again with numpy.save.")
}

func newUnsupportedDtypeError() error {
	return datafile.Errorf("the dtype is not supported. Convert the array to numbers or strings with astype: object arrays are pickles, which are never loaded.")
}

func newReader(file *datafile.File) (*reader, error) {
	// The prefix is Magic, the version and the header length: 2 bytes in version 1, otherwise 4.
	start, err := file.Peek(12)
	if err != nil || !file.HasPrefix(Magic) {
		return nil, newCorruptFileError()
	}
	prefix, length := 12, int(binary.LittleEndian.Uint32(start[8:]))
	if start[6] == 1 {
		prefix, length = 10, length&0xffff
	}
	if length > maxHeaderBytes {
		return nil, datafile.Errorf("the .npy header exceeds the limit of %d MB. Write the file again with numpy.save.", maxHeaderBytes>>20)
	}
	header := make([]byte, prefix+length)
	if _, err := io.ReadFull(file, header); err != nil {
		return nil, newCorruptFileError()
	}
	parts := getHeaderPatterns().header.FindStringSubmatch(string(header[prefix:]))
	if parts == nil {
		return nil, newCorruptFileError()
	}
	r := &reader{file: file, fortranOrder: parts[2] == "True", itemCount: 1}
	if err := r.parseFields(parts[1]); err != nil {
		return nil, err
	}
	for text := range strings.FieldsFuncSeq(parts[3], func(r rune) bool { return r < '0' || r > '9' }) {
		extent, err := strconv.Atoi(text)
		if err != nil || extent > limit.MaxFileBytes/max(r.itemCount*r.itemSize, 1) || len(r.shape) == 64 {
			return nil, newCorruptFileError()
		}
		r.shape, r.itemCount = append(r.shape, extent), r.itemCount*extent
	}
	if int64(len(header)+r.itemCount*r.itemSize) != file.Size {
		return nil, newCorruptFileError()
	}
	return r, nil
}

func (r *reader) parseFields(descr string) error {
	fields := [][]string{{descr, "", descr}}
	if r.structured = descr[0] == '['; r.structured {
		if getHeaderPatterns().field.ReplaceAllString(descr, "") != "[]" {
			return newUnsupportedDtypeError()
		}
		fields = getHeaderPatterns().field.FindAllStringSubmatch(descr, -1)
	}
	for _, field := range fields {
		parts := getHeaderPatterns().dtype.FindStringSubmatch(field[2])
		if parts == nil {
			return newUnsupportedDtypeError()
		}
		d := dtype{Kind: parts[2][0], bigEndian: parts[1] == ">", name: field[1], offset: r.itemSize}
		d.Width, _ = strconv.Atoi(parts[3]) // the pattern allows at most six digits
		switch d.Kind {
		case 'b':
			d.Kind = 'u'
		case 'U':
			d.Width *= 4
		}
		r.fields, r.itemSize = append(r.fields, d), r.itemSize+d.Width
	}
	if r.itemSize == 0 || r.itemSize > limit.MaxRowBytes {
		return newUnsupportedDtypeError()
	}
	return nil
}

func (d dtype) isNumber() bool {
	return slices.Contains([]int{2, 4, 8}, d.Width) && d.Kind == 'f' ||
		slices.Contains([]int{1, 2, 4, 8}, d.Width) && (d.Kind == 'i' || d.Kind == 'u')
}

// toLittleEndian converts the values in raw in place.
func (d dtype) toLittleEndian(raw []byte) {
	if !d.bigEndian {
		return
	}
	width := d.Width
	if d.Kind == 'U' {
		width = 4
	}
	for value := range slices.Chunk(raw, max(width, 1)) {
		slices.Reverse(value)
	}
}

func (d dtype) appendText(text, raw []byte) []byte {
	switch d.Kind {
	case 'S':
		return append(text, bytes.TrimRight(raw, "\x00")...)
	case 'U':
		for char := range slices.Chunk(raw, 4) {
			text = utf8.AppendRune(text, rune(binary.LittleEndian.Uint32(char)))
		}
		return bytes.TrimRight(text, "\x00")
	}
	return d.AppendInteger(text, raw)
}

// forEachBlock reads count values of size bytes each, and calls visit with blocks of complete values.
func (r *reader) forEachBlock(ctx context.Context, count, size int, visit func(raw []byte) error) error {
	valuesPerBlock := max(1, blockBytes/size)
	buffer := make([]byte, min(valuesPerBlock, count)*size)
	for first := 0; first < count; first += valuesPerBlock {
		raw := buffer[:min(valuesPerBlock, count-first)*size]
		if _, err := io.ReadFull(r.file, raw); err != nil {
			return err
		}
		if err := cmp.Or(ctx.Err(), visit(raw)); err != nil {
			return err
		}
	}
	return nil
}
