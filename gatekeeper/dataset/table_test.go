package dataset

import (
	"context"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/table"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/datafile"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source/sourcetest"
)

const fixtureDirectory = "../../testdata/tables"

func readFixture(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(fixtureDirectory, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func openFixtureDirectory(t testing.TB) *source.Directory {
	t.Helper()
	f, err := source.OpenDirectory(fixtureDirectory)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { f.Close() })
	return f
}

func newSingleFileSource(name, content string) source.Files {
	return sourcetest.NewSnapshot(map[string]string{name: content})
}

func readTable(t testing.TB, content string, columns ...string) (*table.Table, error) {
	return ReadTable(t.Context(), newSingleFileSource("t", content), "t", columns)
}

// listCells returns a float64, a string or nil for each row of column.
func listCells(column *table.Column) []any {
	cells := make([]any, len(column.Numbers)+len(column.Codes))
	for row, number := range column.Numbers {
		if !math.IsNaN(number) {
			cells[row] = number
		}
	}
	for row, code := range column.Codes {
		if code >= 0 {
			cells[row] = column.Levels[code]
		}
	}
	return cells
}

// formatTable formats a table as `a=[1 <nil>] b=["x" "y"]`.
func formatTable(decoded *table.Table) string {
	var columns []string
	for _, column := range decoded.Columns {
		cells := listCells(column)
		for row, cell := range cells {
			if text, ok := cell.(string); ok {
				cells[row] = fmt.Sprintf("%q", text)
			}
		}
		columns = append(columns, fmt.Sprintf("%s=%v", column.Name, cells))
	}
	return strings.Join(columns, " ")
}

func assertInputError(t *testing.T, err error, expected string) {
	t.Helper()
	if inputErr, ok := input.AsError(err); !ok || inputErr.Path == "" || !strings.Contains(inputErr.Problem, expected) || strings.Contains(inputErr.Problem, "SECRET") {
		t.Errorf("got %v, expected an input.Error containing %q", err, expected)
	}
}

type fixtureExpectations struct {
	Files   map[string][]string `json:"files"`
	Columns map[string][]any    `json:"columns"`
}

func loadExpectations(t testing.TB) (expected fixtureExpectations) {
	t.Helper()
	if err := json.Unmarshal([]byte(readFixture(t, "expected.json")), &expected); err != nil || len(expected.Files) == 0 {
		t.Fatal(err)
	}
	return expected
}

func TestReadTableMatchesPythonFixtures(t *testing.T) {
	expected := loadExpectations(t)
	for name, columns := range expected.Files {
		for _, files := range []source.Files{openFixtureDirectory(t), newSingleFileSource(name, readFixture(t, name))} {
			got, err := ReadTable(t.Context(), files, name, append([]string{"missing"}, columns...))
			if err != nil || len(got.Columns) != len(columns) || got.RowCount != len(expected.Columns["id"]) {
				t.Errorf("%s: table = %+v, %v; expected every recorded row and column", name, got, err)
				continue
			}
			for _, column := range got.Columns {
				if cells := listCells(column); !reflect.DeepEqual(cells, expected.Columns[column.Name]) {
					t.Errorf("%s, %s:\ngot  %#v\nexpected %#v", name, column.Name, cells, expected.Columns[column.Name])
				}
			}
		}
	}
}

func TestHeaderOmitsPossibleDataRow(t *testing.T) {
	for _, test := range []struct {
		source   source.Files
		path     string
		expected []string
	}{
		{newSingleFileSource("t", "Results\n;a;b\n0;1;2\n"), "t", []string{"a", "b"}},
		{newSingleFileSource("t", "SECRET,1\nx,2\n"), "t", nil},
		{openFixtureDirectory(t), "zstd.parquet", []string{"score", "arm"}},
	} {
		if got, err := ReadHeader(t.Context(), test.source, test.path); err != nil || !slices.Equal(got, test.expected) {
			t.Errorf("%s: got %q, %v; expected %q", test.path, got, err, test.expected)
		}
	}
}

// streamSource is a source.Files with one file, whose content comes from open and whose reported length is size.
type streamSource struct {
	source.Files
	open func() io.Reader
	size int
}

func (s streamSource) Open(context.Context, string) (io.ReadCloser, int64, error) {
	return io.NopCloser(s.open()), int64(s.size), nil
}

func TestReadTableReturnsIOErrors(t *testing.T) {
	for _, name := range []string{"pandas.csv", "pandas.tsv.gz", "polars.jsonl", "polars.parquet", "records.npy"} {
		content := readFixture(t, name)
		for _, length := range []int{0, 5, len(content) / 2, len(content) - 1} {
			for streamErr, expected := range map[error]error{io.ErrClosedPipe: io.ErrClosedPipe, io.EOF: io.ErrUnexpectedEOF} {
				files := streamSource{size: len(content), open: func() io.Reader {
					return io.MultiReader(strings.NewReader(content[:length]), iotest.ErrReader(streamErr))
				}}
				if _, err := ReadTable(t.Context(), files, name, []string{"id"}); !errors.Is(err, expected) {
					t.Errorf("%s truncated after %d bytes: error = %v, expected %v", name, length, err, expected)
				}
			}
		}
	}
}

func TestReadTableRejectsGrowingFile(t *testing.T) {
	files := streamSource{size: 4, open: func() io.Reader { return strings.NewReader("a\n1\n2\n") }}
	if _, err := ReadTable(t.Context(), files, "t", []string{"a"}); !errors.Is(err, datafile.ErrModified) {
		t.Error(err)
	}
}

// assertValidOrRejected fails unless reading content returns an input.Error or a table with consistent row counts.
func assertValidOrRejected(t *testing.T, content string, columns []string) {
	got, err := readTable(t, content, columns...)
	if err != nil {
		assertInputError(t, err, "")
		return
	}
	for _, column := range got.Columns {
		if rows := len(listCells(column)); rows != got.RowCount {
			t.Fatalf("%s has %d of %d rows", column.Name, rows, got.RowCount)
		}
	}
}

func TestReadTableHandlesCorruptFiles(t *testing.T) {
	for name, columns := range loadExpectations(t).Files {
		content := readFixture(t, name)
		for offset := 0; offset < len(content); offset += 1 + len(content)/40 {
			assertValidOrRejected(t, content[:offset], columns)
			assertValidOrRejected(t, content[:offset]+string([]byte{content[offset] ^ 0x55})+content[offset+1:], columns)
		}
	}
}

func FuzzReadTable(f *testing.F) {
	for name := range loadExpectations(f).Files {
		f.Add(readFixture(f, name))
	}
	f.Add("sep=;\nTitle\n\"id\";score\n\"1\";1;\"0,5\"\n;;\n")
	f.Add(readFixture(f, "matrix-fortran.npy"))
	f.Fuzz(func(t *testing.T, content string) {
		assertValidOrRejected(t, content, []string{"id", "score", "arm", "flag", "wide", "time", "1"})
		if _, err := ReadArray(t.Context(), newSingleFileSource("t", content), "t"); err != nil {
			assertInputError(t, err, "")
		}
	})
}
