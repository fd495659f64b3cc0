package dataset

import (
	"fmt"
	"testing"
)

func TestReadItemsParsesAndValidates(t *testing.T) {
	for _, test := range [][3]string{
		{"v.json", `{"b": 2, "a": 0.0}`, `["a" "" "b"]`},
		{"v.json", `["a", 7]`, `["a" "7"]`},
		{"v.txt", "\ufeffa \r\n\r\n b\r{\n\n", `["a" "" " b" "{"]`},
	} {
		if got, err := ReadItems(t.Context(), newSingleFileSource(test[0], test[1]), test[0]); err != nil || fmt.Sprintf("%q", got) != test[2] {
			t.Errorf("ReadItems(%q) = %q, %v; expected %s", test[1], got, err, test[2])
		}
	}
	for content, expected := range map[string]string{
		`{"SECRET": 0, "SECRET": 1}`: "duplicate item",
		`{"SECRET": 0, "b": 0}`:      "distinct row index",
		`{"SECRET": 1e12}`:           "distinct row index",
		`["SECRET", "SECRET"]`:       "entries 1 and 2",
		`[null]`:                     "entry 1",
		`1`:                          "neither",
	} {
		_, err := ReadItems(t.Context(), newSingleFileSource("v.json", content), "v.json")
		assertInputError(t, err, expected)
	}
}
