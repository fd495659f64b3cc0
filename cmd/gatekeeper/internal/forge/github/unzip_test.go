package github

import (
	"archive/zip"
	"bytes"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge"
)

func newZipHeader(name string, mutators ...func(*zip.FileHeader)) *zip.FileHeader {
	header := &zip.FileHeader{Name: name, CRC32: crc32.ChecksumIEEE([]byte("y,p")), CompressedSize64: 3, UncompressedSize64: 3}
	for _, mutate := range mutators {
		mutate(header)
	}
	return header
}

// extractTestZip extracts an archive that stores "y,p" under each of headers, regardless of its declared size.
func extractTestZip(t *testing.T, headers ...*zip.FileHeader) (directory string, err error) {
	var zipData bytes.Buffer
	archive := zip.NewWriter(&zipData)
	for _, header := range headers {
		file, err := archive.CreateRaw(header)
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprint(file, "y,p")
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	directory = filepath.Join(t.TempDir(), "inside")
	if err := os.Mkdir(directory, 0o700); err != nil {
		t.Fatal(err)
	}
	return directory, extractZip(bytes.NewReader(zipData.Bytes()), int64(zipData.Len()), directory)
}

func TestExtractZipPreservesDirectories(t *testing.T) {
	directory, err := extractTestZip(t, newZipHeader("a/"), newZipHeader("a/b c/é.csv"))
	if content, _ := os.ReadFile(filepath.Join(directory, "a", "b c", "é.csv")); err != nil || string(content) != "y,p" {
		t.Errorf("extracted content = %q, %v; expected y,p", content, err)
	}
}

func TestExtractZipRejectsInvalidArchives(t *testing.T) {
	declareSize := func(size uint64) func(*zip.FileHeader) {
		return func(h *zip.FileHeader) { h.UncompressedSize64 = size }
	}
	newZipHeaders := func(count, nameBytes int) (headers []*zip.FileHeader) {
		for i := range count {
			headers = append(headers, newZipHeader(fmt.Sprintf("%0*d", nameBytes, i)))
		}
		return headers
	}
	for name, test := range map[string]struct {
		headers  []*zip.FileHeader
		expected string
	}{
		"parent":          {[]*zip.FileHeader{newZipHeader("a/../../outside")}, "not a normalized relative path"},
		"absolute":        {[]*zip.FileHeader{newZipHeader(filepath.ToSlash(t.TempDir()) + "/outside")}, "not a normalized relative path"},
		"backslash":       {[]*zip.FileHeader{newZipHeader(`..\outside`)}, "not a normalized relative path"},
		"deep":            {[]*zip.FileHeader{newZipHeader(strings.Repeat("a/", 33) + "b")}, "32 directories"},
		"link":            {[]*zip.FileHeader{newZipHeader("a", func(h *zip.FileHeader) { h.SetMode(fs.ModeSymlink) })}, "symbolic link"},
		"duplicate":       {[]*zip.FileHeader{newZipHeader("a"), newZipHeader("a")}, "exists"},
		"total too large": {[]*zip.FileHeader{newZipHeader("a", declareSize(3<<30)), newZipHeader("b", declareSize(3<<30))}, "4 GiB"},
		"sum overflows":   {[]*zip.FileHeader{newZipHeader("a"), newZipHeader("b", declareSize(1<<64-1))}, "4 GiB"},
		"wrong size":      {[]*zip.FileHeader{newZipHeader("a", declareSize(1))}, "not a valid zip"},
		"too many":        {newZipHeaders(maxZipEntries+1, 5), "10000 files"},
		"long index":      {newZipHeaders(300, 60_000), "10000 files"},
	} {
		directory, err := extractTestZip(t, test.headers...)
		if siblings, _ := os.ReadDir(filepath.Dir(directory)); !strings.Contains(fmt.Sprint(err), test.expected) || len(siblings) != 1 {
			t.Errorf("%s: error = %.200v and sibling files = %v, expected %q and no new file", name, err, siblings, test.expected)
		}
	}
	if err := extractZip(strings.NewReader("y,p"), 3, t.TempDir()); !strings.Contains(fmt.Sprint(err), "archive: false") {
		t.Errorf("an unarchived file: got %v", err)
	}
	if _, err := new(Client).DownloadArtifact(t.Context(), forge.Artifact{SizeBytes: maxZipBytes + 1}, t.TempDir()); !strings.Contains(fmt.Sprint(err), "2 GiB") {
		t.Errorf("an oversized artifact: got %v", err)
	}
}
