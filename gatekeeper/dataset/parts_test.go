package dataset

import (
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper/source/sourcetest"
)

type fileContents = map[string]string

func TestPartsAreConcatenated(t *testing.T) {
	for _, test := range []struct {
		path, columns, expected string
		files                   fileContents
	}{
		{"d", "x", "x=[1 2]", fileContents{"d/_SUCCESS": "", "d/.a.crc": "\x00", "d/part-0": "", "d/part-1": "x\n1\n", "d/part-2": `{"x": 2}`}},
		{"d", "x y", `x=["3.10" "a"] y=[<nil> 1]`, fileContents{"d/a": "x\n3.10\n", "d/b": "x,y\na,1\n"}},
		{"d", "year city", `year=[2020 2021] city=["a b" <nil>]`, fileContents{"d/year=2020/city=a%20b/p": "x\n1\n", "d/year=2021/city=__HIVE_DEFAULT_PARTITION__/p": "x\n1\n"}},
		{"{v}_*.csv", "v x", `v=["3.10" "3.1"] x=[1 2]`, fileContents{"3.10_a.csv": "v,x\n0,1\n", "3.1_a.csv": "v,x\n0,2\n"}},
	} {
		got, err := ReadTable(t.Context(), sourcetest.NewSnapshot(test.files), test.path, strings.Fields(test.columns))
		if err != nil {
			t.Errorf("%q: %v", test.files, err)
		} else if formatTable(got) != test.expected {
			t.Errorf("%q: got %s, expected %s", test.files, formatTable(got), test.expected)
		}
	}
}

func TestRowOfAPartIsLocatedInThatFile(t *testing.T) {
	got, err := ReadTable(t.Context(), sourcetest.NewSnapshot(fileContents{"d/a": "x\n1\n", "d/b": "x\n", "d/c": "x\n2\n3\n"}), "d", []string{"x"})
	if err != nil || got.Columns[0].LocateRow(1) != "line 2 of d/c" {
		t.Errorf("table = %+v, %v", got, err)
	}
}

func TestInvalidPartsAreRejected(t *testing.T) {
	for expected, files := range map[string]fileContents{
		"d/a_1 and d/a_2":     {"d/a_1": "x\n1\n", "d/a_2": "x\n1\n"},
		"none of the columns": {"d/a_1": "x\n1\n", "d/b_1": "y\n1\n"},
		"empty":               {"d/a_1": "x\n1\n", "d/b_1": ""},
	} {
		_, err := ReadTable(t.Context(), sourcetest.NewSnapshot(files), "d/{task}_*", []string{"x"})
		assertInputError(t, err, expected)
	}
	_, err := ReadTable(t.Context(), sourcetest.NewSnapshot(fileContents{"d/a": "x\n1\n", "d/_temporary/b": "x\n1\n"}), "d", []string{"x"})
	assertInputError(t, err, "unfinished")
}
