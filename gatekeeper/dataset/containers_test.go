package dataset

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"io"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
)

func buildZip(t testing.TB, members fileContents) string {
	var content strings.Builder
	writer := zip.NewWriter(&content)
	for _, name := range slices.Sorted(maps.Keys(members)) {
		member, err := writer.Create(name)
		if err == nil {
			_, err = io.WriteString(member, members[name])
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := writer.Close(); err != nil {
		t.Fatal(err)
	}
	return content.String()
}

// editWorkbook returns the fixture with other parts.
func editWorkbook(t testing.TB, parts fileContents) string {
	content := readFixture(t, "xlsxwriter.xlsx")
	reader, err := zip.NewReader(strings.NewReader(content), int64(len(content)))
	if err != nil {
		t.Fatal(err)
	}
	members := fileContents{}
	for _, member := range reader.File {
		data, err := fs.ReadFile(reader, member.Name)
		if err != nil {
			t.Fatal(err)
		}
		members[member.Name] = string(data)
	}
	maps.Copy(members, parts)
	return buildZip(t, members)
}

func formatSheet(rows string) fileContents {
	return fileContents{"xl/worksheets/sheet1.xml": `<worksheet><sheetData><row r="1"><c t="str"><v>x</v></c></row>` + rows + `</sheetData></worksheet>`}
}

func TestZipOfOneTextFile(t *testing.T) {
	got, err := readTable(t, buildZip(t, fileContents{"d/": "", "d/t.csv": "x\n1\n", "__MACOSX/d/._t.csv": "\x00"}), "x")
	if err != nil || formatTable(got) != "x=[1]" {
		t.Errorf("table = %+v, %v", got, err)
	}
}

func TestWorkbookHasStoredValuesAndSheetRows(t *testing.T) {
	sheet := formatSheet(`<row r="2"><c s="1"><v>0.12345678901234568</v></c><c><v>0</v></c></row><row r="4"><c s="1"><v>2</v></c></row>`)
	sheet["xl/styles.xml"] = `<styleSheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><numFmts><numFmt numFmtId="164" formatCode="0.0 &quot;days&quot;;[Red]0"/></numFmts><cellXfs><xf/><xf numFmtId="164"/></cellXfs></styleSheet>`
	got, err := readTable(t, editWorkbook(t, sheet), "x")
	if err != nil || formatTable(got) != "x=[0.12345678901234568 <nil> 2]" || got.Columns[0].LocateRow(2) != "line 4" {
		t.Errorf("table = %+v, %v", got, err)
	}
}

func TestNpzMatrixColumnsHaveDottedNames(t *testing.T) {
	matrix := readFixture(t, "matrix.npy")
	expected, _ := readTable(t, matrix, "1")
	content := buildZip(t, fileContents{"m.npy": matrix, "objects.npy": readFixture(t, "objects.npy"), "r.npy": readFixture(t, "records.npy")})
	if got, err := readTable(t, content, "m.1"); err != nil || formatTable(got) != "m."+formatTable(expected) {
		t.Errorf("table = %+v, %v", got, err)
	}
	_, err := readTable(t, content, "objects")
	assertInputError(t, err, "pickles")
	_, err = readTable(t, content, "m.1", "r.id")
	assertInputError(t, err, "different lengths")
	if array, err := ReadArray(t.Context(), newSingleFileSource("t", buildZip(t, fileContents{"m.npy": matrix})), "t"); err != nil || !slices.Equal(array.Shape, []int{8, 3}) {
		t.Errorf("array = %+v, %v", array, err)
	}
}

func TestTruncatedContainerIsRejected(t *testing.T) {
	for _, name := range []string{"pandas.csv.zip", "pandas.csv.bz2", "polars.jsonl.zst", "pandas.feather", "stream.arrow", "openpyxl.xlsx", "columns.npz"} {
		content := readFixture(t, name)
		_, err := readTable(t, content[:len(content)-8], "id")
		assertInputError(t, err, "truncated")
	}
}

func TestInvalidContainerIsRejected(t *testing.T) {
	for _, test := range [][2]string{
		{"exactly one", buildZip(t, fileContents{"a.csv": "x\n1\n", "b.csv": "x\n2\n"})},
		{"only once", buildZip(t, fileContents{"a.tsv.gz": readFixture(t, "pandas.tsv.gz")})},
		{"version 1", "FEA1\x00\x00\x00\x00"},
		{"not a valid", editWorkbook(t, formatSheet(`<row r="2"><c><v>1</v></row>`))},
		{"not a valid", editWorkbook(t, formatSheet(`<row r="1"><c><v>1</v></c></row>`))},
		{"limit", editWorkbook(t, formatSheet(`<row r="1000000"><c r="XFD1000000"><v>1</v></c></row>`))},
	} {
		_, err := readTable(t, test[1], "x")
		assertInputError(t, err, test[0])
	}
}

func TestDecompressionBombIsRejected(t *testing.T) {
	var declared strings.Builder
	writer := zip.NewWriter(&declared)
	if _, err := writer.CreateRaw(&zip.FileHeader{Name: "x.npy", Method: zip.Deflate, UncompressedSize64: 1 << 30}); err != nil || writer.Close() != nil {
		t.Fatal(err)
	}
	encoder, _ := zstd.NewWriter(nil)
	frames := strings.Repeat(string(encoder.EncodeAll([]byte(strings.Repeat("x", 1<<20)+"\n"), nil)), 4096)
	// In a compressed Arrow buffer, the decompressed size precedes the frame.
	arrow := []byte(readFixture(t, "polars.arrow"))
	binary.LittleEndian.PutUint64(arrow[bytes.Index(arrow, []byte("\x28\xb5\x2f\xfd"))-8:], 1<<40)
	for _, content := range []string{declared.String(), frames, string(arrow)} {
		_, err := readTable(t, content, "id")
		assertInputError(t, err, "decompressed size")
	}
}

func FuzzWorkbookSheet(f *testing.F) {
	f.Add(`<row r="2"><c r="A2" s="1"><v>45000.5</v></c><c t="s"><v>0</v></c><c t="inlineStr"><is><t>a,"b</t></is></c></row>`)
	f.Fuzz(func(t *testing.T, rows string) {
		assertValidOrRejected(t, editWorkbook(t, formatSheet(rows)), []string{"x"})
	})
}

func FuzzArrow(f *testing.F) {
	for _, name := range []string{"pandas.feather", "polars.arrow", "stream.arrow"} {
		f.Add(readFixture(f, name))
	}
	f.Fuzz(func(t *testing.T, content string) {
		assertValidOrRejected(t, content, []string{"id", "arm", "flag", "wide", "time", "big"})
	})
}
