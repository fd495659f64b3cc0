package dataset

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/limit"
)

func TestTextDialectsDecodeToSameValues(t *testing.T) {
	for name, content := range map[string]string{
		"clean":                "y,p\n1,0.5\n0,1234.25",
		"Windows":              "\ufeffy,p\r\n1,0.5\r\n0,1234.25\r\n\x1a",
		"Macintosh":            "y,p\r1,0.5\r0,1234.25\r",
		"csv module":           "y,p\r\r\n1,0.5\r\r\n0,1234.25\r\r\n",
		"semicolons":           "y;p\n1;0,5\n0;1234,25\n",
		"semicolons, point":    "y;p\n1;0.5\n0;1234.25\n",
		"German thousands":     "y;p\n1;0,50\n0;1.234,25\n",
		"French thousands":     "y;p\n1;0,5\n0;1\u202f234,25\n",
		"quoted thousands":     "y,p\n1,0.5\n0,\"1,234.25\"\n",
		"quoted commas":        "y,p\n1,\"0,5\"\n0,\"1234,25\"\n",
		"sep line":             "sep=:\r\ny:p\r\n1:0.5\r\n0:1234.25\r\n",
		"R's write.csv":        "\"\",\"y\",\"p\"\n\"1\",TRUE,5e-01\n\"2\",FALSE,1234.25\n",
		"R's write.table":      "\"y\",\"p\"\n\"1\",1,0.5\n\"2\",0,1234.25\n",
		"R, unquoted":          "y\tp\n7\t1\t0.5\n9\t0\t1234.25\n",
		"title":                "Results, by model\n\nP,\ny,p\n1,0.5\n0,1234.25\n",
		"padded title":         "y;;;\nseed;3;;\n;;;\n;x;y;p\n0;a;1;0,5\n1;b;0;1234,25\n",
		"comment":              "# seed,3\ny,p\n1,0.5\n0,1234.25\n",
		"empty rows":           "\n,\ny,p\n\n1,0.5\n , \n\"\",\"\"\n0,1234.25\n,\n\n",
		"padding and case":     " Y , \"P\" \n 1 ,\t.5\u00a0\n+0, \"1234.25\" \n",
		"trailing commas":      "y,p\n1,0.5,\n0,1234.25,\n",
		"empty columns":        "y,p,,\n1,0.5,,\n0,1234.25\n",
		"exact name preferred": "Y,y,p,x,x\n7,1,0.5,5\" disk,\"a\n\"\"b\"\n7,0,1234.25,,\xff\n",
		"JSON Lines":           "\ufeff\n{\"Y\": true, \"\\u0070\": 0.5, \"x\": {\"p\": [NaN]}}\r\n\r\n{\"p\": 1234.25, \"Y\": 0}",
	} {
		if got, err := readTable(t, content, "y", "p", "y"); err != nil || formatTable(got) != "y=[1 0] p=[0.5 1234.25]" {
			t.Errorf("%s: table = %v, %v; expected y=[1 0] p=[0.5 1234.25]", name, got, err)
		}
	}
}

func TestTextCellTypeInference(t *testing.T) {
	for content, expected := range map[string]string{
		"a\n":                                                     `a=[]`,
		"a\n1\n\n\"\"\nNA\nnull\n-inf\n":                          `a=[1 <nil> <nil> <nil> <nil> -Inf]`,
		"a\nNA\n\"NA\"\nNone\n\" x\"\n x\n":                       `a=[<nil> "NA" "None" " x" "x"]`,
		"a\n9007199254740992\n":                                   `a=[9.007199254740992e+15]`,
		"a\n1\n9007199254740993\n":                                `a=["1" "9007199254740993"]`,
		"a\n01\n02\n10\n":                                         `a=[1 2 10]`,
		"a\n007\n7\n":                                             `a=["007" "7"]`,
		"a\n1.50\n0x10\n1_0\n":                                    `a=["1.50" "0x10" "1_0"]`,
		"a\n0,5\n1,234\n\u22122\n":                                `a=[0.5 1.234 -2]`,
		"a;b\n1,234;0,5\n":                                        `a=[1.234]`,
		"a;b\n0,5;1\noops;1\n1.000,5;1\n1000,5;1\n":               `a=["0.5" "oops" "1000.5" "1000.5"]`,
		"a,b\n\"1,234\",1\n\"1,234,567\",1\n":                     `a=[1234 1.234567e+06]`,
		"a,b\nx,1\ny,1\n\"1,234\",1\n":                            `a=["x" "y" "1,234"]`,
		"b,c\n1,2\nSECRET,a\n3,4\n":                               ``,
		"b,c\nx,y\nSECRET,a\nx,y\n":                               ``,
		`{"b":1}` + "\n" + `{"a":NaN}` + "\n" + `{"a":-Infinity}`: `a=[<nil> <nil> -Inf]`,
		`{"a":1.0}` + "\n" + `{"a":"x"}` + "\n" + `{"a":null}`:    `a=["1.0" "x" <nil>]`,
	} {
		if got, err := readTable(t, content, "a"); err != nil {
			t.Errorf("reading %q failed: %v", content, err)
		} else if formatTable(got) != expected {
			t.Errorf("%q: got %s, expected %s", content, formatTable(got), expected)
		}
	}
}

func TestColumnMatchesAtMostOneName(t *testing.T) {
	if got, err := readTable(t, "y,q\n1,2\n", "y", "Y"); err != nil || formatTable(got) != "y=[1]" {
		t.Errorf("table = %v, %v; expected y=[1]", got, err)
	}
	_, err := readTable(t, "Ab,q\n1,2\n", "ab", "AB")
	assertInputError(t, err, `matches both "ab" and "AB"`)
}

func compressGzip(content string) string {
	var buffer bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&buffer, gzip.BestSpeed)
	_, _ = writer.Write([]byte(content))
	writer.Close()
	return buffer.String()
}

func TestTextErrorsOmitCellValues(t *testing.T) {
	longCell := strings.Repeat("x", limit.MaxRowBytes)
	for _, test := range [][2]string{
		{"", "is empty"},
		{"a,b\n1,2\nSECRET\n", "line 3 has 1 of the header's 2 cells"},
		{"a,b\n\"x\ny\",2\n1,2,SECRET\n", "line 4 has more cells"},
		{"a,b\n1,0,5\n2,0,7\n", "line 2 has more cells"},
		{"a,b\n1,2\n\"SECRET,2\n3,4\n", "line 3 has a quote"},
		{"a,b\n1,2\n\"SECRET,2\n\"x,4\n", "line 3 has a quote"},
		{"a,a\n1,2\n", "columns 1 and 2 both match"},
		{"A,\" a\"\n1,2\n", "columns 1 and 2 both match"},
		{"a;b\n1;2\n1,234;2\n", "ambiguous at line 3: a comma"},
		{"a;b\n1.234;2\n", "ambiguous at line 2: a point"},
		{"a;b\n1.250;1.2\n980;1.3\n", "ambiguous at line 2: a point"},
		{"a\ttext\tb\n1\tx\t1\n2\t\"We\t2\n3\ty\t3\n4\tdid\"\t4\n", "line 3 opens a quote that spans"},
		{"a;b\n0,5;2\n1.234;2\n", "ambiguous at line 3: a point"},
		{"a,b\n0.5,2\n\"1,234\",2\n", "ambiguous at line 3: a comma"},
		{"a;b\n0,5;2\n0.5;2\n", "point at line 3 and a decimal comma at line 2"},
		{"a,b\nx,1\nSECRET\xfc,2\n", "not UTF-8 at line 3"},
		{"PK\x03\x04\x00", "ZIP"},
		{"\x80\x04\x95\x00", "pickles"},
		{`{"a":1}` + "\n" + `{"a":SECRET}`, "line 2 is not one JSON object"},
		{`{"a":1}` + "\n" + `{"a":1,"a":2}`, "line 2 is not one JSON object"},
		{`{"a":1}` + "\n" + `{"a":1}{"a":2}`, "line 2 is not one JSON object"},
		{`[{"a":1}]`, "line 1 is not one JSON object"},
		{compressGzip("a\n1\n2\n")[:20], "gzip stream is corrupt"},
		{"a\n1\n" + longCell + "\n", "line 3 exceeds the limit of 4 MB"},
		{longCell + "\n", "line 1 exceeds the limit of 4 MB"},
		{strings.Repeat("x,", limit.MaxColumns) + "a\n", "limit of 100000 columns"},
		{compressGzip("a,b\n") + strings.Repeat(compressGzip("1,"+longCell[:2<<20]+"\n"), 60), "decompressed size exceeds"},
	} {
		_, err := readTable(t, test[0], "a")
		assertInputError(t, err, test[1])
	}
}

// The file spans several batches, so that quoted, multi-line and empty rows cross batch boundaries.
func TestLargeCSVRoundTrip(t *testing.T) {
	type row struct {
		number         float64
		text, deferred string
		line           int
	}
	random := rand.New(rand.NewPCG(1, 2))
	var content bytes.Buffer
	writer := csv.NewWriter(&content)
	content.WriteString("Title\nnumber,text,late\n")
	var rows []row
	for line := 3; content.Len() < 2*limit.MaxRowBytes+1000; line++ {
		if random.IntN(50) == 0 {
			content.WriteString("\n")
			continue
		}
		r := row{random.NormFloat64(), "t", fmt.Sprintf("%d.50", line), line}
		for range random.IntN(40) {
			r.text += []string{"\n", `"`, ",", "abcdefgh"}[random.IntN(4)]
		}
		if content.Len() > 2*limit.MaxRowBytes {
			r.deferred = "text"
		}
		_ = writer.Write([]string{strconv.FormatFloat(r.number, 'g', -1, 64), r.text, r.deferred})
		writer.Flush()
		rows, line = append(rows, r), line+strings.Count(r.text, "\n")
	}
	for _, file := range []string{content.String(), compressGzip(content.String())} {
		got, err := readTable(t, file, "number", "text", "late")
		if err != nil || got.RowCount != len(rows) {
			t.Fatalf("reading the generated rows failed or lost rows: %v", err)
		}
		numbers, texts, deferred := listCells(got.Columns[0]), listCells(got.Columns[1]), listCells(got.Columns[2])
		for i, expected := range rows {
			position := got.Columns[0].Source.LocateRow(i)
			if numbers[i] != expected.number || texts[i] != expected.text || deferred[i] != expected.deferred || position != fmt.Sprint("line ", expected.line) {
				t.Fatalf("row %d: got %v, %q, %q at %s; expected %+v", i, numbers[i], texts[i], deferred[i], position, expected)
			}
		}
	}
}

func TestCSVNumbersMatchStrconv(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	content, expected := "a;unused;b\n0.5;0;0.5\n", []any{0.5}
	for range 2000 {
		text := strconv.FormatFloat(random.Float64()*math.Pow10(random.IntN(11)), 'f', random.IntN(11), 64)
		number, _ := strconv.ParseFloat(text, 64)
		content, expected = content+text+";"+text+";"+text+"\n", append(expected, number)
	}
	for _, file := range []string{content, strings.ReplaceAll(content, ".", ","), strings.ReplaceAll(content, ";", ",")} {
		got, err := readTable(t, file, "a", "b")
		if err != nil || !slices.Equal(listCells(got.Columns[0]), expected) || !slices.Equal(listCells(got.Columns[1]), expected) {
			t.Errorf("%.40q: wrong values, or %v", file, err)
		}
	}
}

func BenchmarkReadCSV(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 2))
	content := []byte("id,period,age,earnings,weight\n")
	for i := range 28_000 {
		content = fmt.Appendf(content, "%d,%d,%d,%.2f,%v\n", i/7, 1998+i%7*2, 25+i%35, random.ExpFloat64()*4e4, random.Float64())
	}
	files := newSingleFileSource("t", string(content))
	b.SetBytes(int64(len(content)))
	for b.Loop() {
		if _, err := ReadTable(b.Context(), files, "t", []string{"id", "period", "age", "earnings", "weight"}); err != nil {
			b.Fatal(err)
		}
	}
}
