package dataset

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"os"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/npy"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

func TestReadArrayMapsLargeFiles(t *testing.T) {
	expected := make([]float32, npy.MinMappedBytes/4)
	for i := range expected {
		expected[i] = float32(i) / 2
	}
	encodeArray := func(order binary.ByteOrder, orderSymbol string, headerBytes int) *fstest.MapFile {
		header := fmt.Sprintf("{'descr': '%sf4', 'fortran_order': False, 'shape': (%d,), }", orderSymbol, len(expected))
		content := fmt.Appendf(nil, "%s\x01\x00%c\x00%-*s", npy.Magic, headerBytes, headerBytes, header)
		content, err := binary.Append(content, order, expected)
		if err != nil {
			t.Fatal(err)
		}
		return &fstest.MapFile{Data: content}
	}
	arrayFiles := fstest.MapFS{
		"usual.npy": encodeArray(binary.LittleEndian, "<", 118), "unaligned.npy": encodeArray(binary.LittleEndian, "<", 117), "big-endian.npy": encodeArray(binary.BigEndian, ">", 118),
	}
	openDirectory := func(files fstest.MapFS) *source.Directory {
		dir := t.TempDir()
		if err := os.CopyFS(dir, files); err != nil {
			t.Fatal(err)
		}
		directory, err := source.OpenDirectory(dir)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { directory.Close() })
		return directory
	}
	directory := openDirectory(arrayFiles)
	for path, file := range arrayFiles {
		if array, err := ReadArray(t.Context(), directory, path); err != nil || !slices.Equal(array.Float32, expected) {
			t.Errorf("%s: elements differ, or error %v", path, err)
		}
		if digest, err := directory.Digest(t.Context(), path); err != nil || digest.SHA256 != fmt.Sprintf("%x", sha256.Sum256(file.Data)) {
			t.Errorf("Digest(%s) = %v, %v; expected the SHA-256 of the file", path, digest, err)
		}
	}
}
