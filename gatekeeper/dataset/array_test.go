package dataset

import (
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/npy"
)

func TestReadArrayReturnsCOrder(t *testing.T) {
	for name, isFloat32 := range map[string]bool{"f4": true, "big-f4": true, "f2": true, "fortran": true, "big-f8": false, "i8": false, "u1": false} {
		array, err := ReadArray(t.Context(), openFixtureDirectory(t), "cube-"+name+".npy")
		if err != nil || !slices.Equal(array.Shape, []int{2, 3, 4}) || len(array.Float32)+len(array.Float64) != 24 || isFloat32 != (array.Float32 != nil) {
			t.Fatalf("%s: ReadArray = %v, %v; expected the shape [2 3 4]", name, array, err)
		}
		for i := range 24 {
			if isFloat32 && array.Float32[i] != float32(i) || !isFloat32 && array.Float64[i] != float64(i) {
				t.Fatalf("%s: array = %v, expected each element to equal its index", name, array)
			}
		}
	}
}

func TestReadTableDecodesNPYMatrix(t *testing.T) {
	for _, name := range []string{"matrix.npy", "matrix-fortran.npy"} {
		if got, err := readTable(t, readFixture(t, name), "2", "0"); err != nil || formatTable(got) != "2=[2 5 8 11 14 17 20 23] 0=[0 3 6 9 12 15 18 21]" {
			t.Errorf("%s: table = %v, %v; expected columns 2 and 0 of the array", name, got, err)
		}
	}
}

func formatNPYHeader(descr, shape string) string {
	header := fmt.Sprintf("{'descr': %s, 'fortran_order': False, 'shape': (%s), }\n", descr, shape)
	return npy.Magic + "\x02\x00" + string(binary.LittleEndian.AppendUint32(nil, uint32(len(header)))) + header
}

func TestReadArrayRejectsInvalidFiles(t *testing.T) {
	for content, expected := range map[string]string{
		readFixture(t, "objects.npy"):                                       "pickles",
		readFixture(t, "records.npy"):                                       "dtype is not supported",
		readFixture(t, "matrix.npy") + "x":                                  "does not match the file size",
		formatNPYHeader("'<c16'", "0,"):                                     "dtype is not supported",
		formatNPYHeader("'<f8'", "1000000000,"):                             "does not match the file size",
		formatNPYHeader("'<f8'", "4294967296, 4294967296"):                  "does not match the file size",
		formatNPYHeader("'<i8'", "1,") + "\x01\x01\x01\x01\x01\x01\x01\x01": "beyond 2^53",
		npy.Magic + "\x02\x00\xff\xff\xff\xff":                              "header exceeds the limit",
	} {
		_, err := ReadArray(t.Context(), newSingleFileSource("t", content), "t")
		assertInputError(t, err, expected)
	}
	header := formatNPYHeader("'|u1'", "300000000,")
	large := streamSource{size: len(header) + 300_000_000, open: func() io.Reader { return strings.NewReader(header) }}
	_, err := ReadArray(t.Context(), large, "t")
	assertInputError(t, err, "limit of 2 GB for an array")
	_, err = ReadTable(t.Context(), large, "t", []string{"0"})
	assertInputError(t, err, "limit of 100000000 rows")
}
