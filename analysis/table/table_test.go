package table

import (
	"encoding/json/v2"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/analysis/input"
)

// parseTable builds a table from columns of the form "name: cell cell …", where - is a missing cell.
func parseTable(path string, columns ...string) *Table {
	t := &Table{Path: path}
	source := &Source{path, func(row int) string { return fmt.Sprintf("line %d", row+2) }}
	for _, rawText := range columns {
		name, rest, _ := strings.Cut(rawText, ":")
		cells := strings.Fields(rest)
		numbers, texts := &Column{Name: name, Source: source}, &Column{Name: name, Source: source}
		column := numbers
		for _, cell := range cells {
			number, err := strconv.ParseFloat(cell, 64)
			if cell == "-" {
				number = math.NaN()
			} else if !slices.Contains(texts.Levels, cell) {
				texts.Levels = append(texts.Levels, cell)
			}
			if err != nil && cell != "-" {
				column = texts
			}
			numbers.Numbers = append(numbers.Numbers, number)
			texts.Codes = append(texts.Codes, int32(slices.Index(texts.Levels, cell)))
		}
		t.RowCount, t.Columns = len(cells), append(t.Columns, column)
	}
	return t
}

func decodeJSON[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

func assertInputError(t *testing.T, err error, expected string) {
	t.Helper()
	if _, ok := errors.AsType[*input.Error](err); !ok || !strings.Contains(err.Error(), expected) || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %v, expected an input error with %q that quotes no cell", err, expected)
	}
}

func TestAccessorErrorsReportLocation(t *testing.T) {
	all := parseTable("t.csv", "empty: 1 1 -", "text: 1 0 secret", "infinite: 0 1 inf", "low: 1 0 -1", "high: 0 1 1.5", "tiny: 0 1 1e-300")
	// Selecting twice must preserve the source locations.
	rows := all.Select([]int32{2, 0, 1}).Select([]int32{1, 0})
	readFlags := func(name string) ([]float64, error) { return rows.ReadFlags(name, "is no flag") }
	for _, c := range []struct {
		read             func(string) ([]float64, error)
		column, expected string
	}{
		{rows.ReadFloats, "empty", `t.csv: line 4: column "empty" is empty`},
		{rows.ReadFloats, "text", `line 4: column "text" is not a number`},
		{rows.ReadFloats, "infinite", `line 4: column "infinite" is infinite`},
		{rows.ReadFloats, "other", `no column "other"`},
		{rows.ReadWeights, "low", `line 4: column "low" is negative`},
		{rows.ReadWeights, "empty", `line 4: column "empty" is empty`},
		{rows.ReadProbabilities, "high", `line 4: column "high" is outside 0 to 1`},
		{rows.ReadProbabilities, "low", `line 4: column "low" is outside 0 to 1`},
		{readFlags, "low", "line 4"},
		{readFlags, "tiny", "line 4"},
		{readFlags, "empty", "is empty"},
	} {
		_, err := c.read(c.column)
		assertInputError(t, err, c.expected)
	}
	if got, err := all.Select([]int32{0, 1}).ReadFloats("text"); err != nil || !slices.Equal(got, []float64{1, 0}) {
		t.Errorf("a non-numeric cell in an unselected row returned %v, %v", got, err)
	}
}

func TestUnmarshalValueLists(t *testing.T) {
	for rawText, expected := range map[string]string{
		`"0..3"`:                   "[0 1 2 3]",
		`["-2..-1", 7, 0.5, "a"]`:  "[-2 -1 7 0.5 a]",
		`true`:                     "[true]",
		`1e3`:                      "[1000]",
		`9007199254740993`:         "[9007199254740993]",
		`"a..b"`:                   "[a..b]",
		`[]`:                       "empty",
		`[1, "0..2"]`:              "1 is listed twice",
		`"3..1"`:                   "descending",
		`"0..100000"`:              "limit of 100000",
		`"0..9000000000000000000"`: "limit of 100000",
		`[[1]]`:                    "expected a text",
		`[null]`:                   "expected a text",
	} {
		var values Values
		got := fmt.Sprint(json.Unmarshal([]byte(rawText), &values))
		if got == "<nil>" {
			got = fmt.Sprint(values)
		}
		if !strings.Contains(got, expected) {
			t.Errorf("%s returned %s, expected %s", rawText, got, expected)
		}
	}
	if got := decodeJSON[IntList](t, `["0..2", 9]`); !slices.Equal(got, IntList{0, 1, 2, 9}) {
		t.Errorf("IntList = %v, expected [0 1 2 9]", got)
	}
	for rawText, target := range map[string]any{
		`[1.5]`:                            new(IntList),
		`["1"]`:                            new(IntList),
		`["region"]`:                       new(Groups),
		`{"a": "0..999", "b": "0..999"}`:   new(Groups),
		`{"age": {}}`:                      new(Filter),
		`{"age": {"mni": 1}}`:              new(Filter),
		`{"age": {"near": 1}}`:             new(Filter),
		`{"age": {"min": "1", "max": 2}} `: new(Filter),
	} {
		if json.Unmarshal([]byte(rawText), target) == nil {
			t.Errorf("%s was accepted as %T", rawText, target)
		}
	}
}

func TestSplitFiltersAndGroupsRows(t *testing.T) {
	rows := parseTable("t.csv", "arm: a b a c a", "age: 20 30 40 - 50", "kids: 1 2.0 3+ 1 1", "on: TRUE false True x TRUE", "fit: 0 - 1 - 0", "role: selected x x x b")
	for _, c := range []struct{ where, by, expected string }{
		{`{"arm": "a"}`, `{}`, "[[0 2 4]]"},
		{`{"arm": "selected"}`, `{}`, "[[1]]"},
		{`{"arm": ["a", "b"], "age": {"min": 30, "below": 50}}`, `{}`, "[[1 2]]"},
		{`{"age": {"above": 20, "max": 50}, "arm": "a"}`, `{}`, "[[2 4]]"},
		{`{"age": {"near": 25, "within": 5}, "arm": ["a", "b"]}`, `{}`, "[[0 1]]"},
		{`{"on": true}`, `{}`, "[[0 2 4]]"},
		{`{}`, `{"kids": [2, "3+"]}`, "[[1] [2]]"},
		{`{}`, `{"arm": ["z", "a"], "fit": ["1", 0]}`, "[[] [] [2] [0 4]]"},
		{`{}`, `{"arm": ["selected", "c"]}`, "[[1] [3]]"},
		{`{}`, `{"arm": ["selected", "b"]}`, "[[] [1]]"},
		{`{"role": "selected"}`, `{}`, "[[0 4]]"},
		{`{"age": {"min": 0}}`, `{}`, `line 5: column "age" is empty`},
		{`{"arm": ["a", "b"]}`, `{"fit": [0, 1]}`, `line 3: column "fit" is empty`},
		{`{}`, `{"kids": [1, 2]}`, `line 4: column "kids" is not a number`},
		{`{"kids": {"max": 2}}`, `{}`, `line 4: column "kids" is not a number`},
		{`{"sex": 1}`, `{}`, `no column "sex"`},
	} {
		split, err := rows.SplitRows(decodeJSON[Filter](t, c.where).Resolve("b"), decodeJSON[Groups](t, c.by).Resolve("b"))
		if !strings.HasPrefix(c.expected, "[") {
			assertInputError(t, err, c.expected)
		} else if got := fmt.Sprint(split); got != c.expected || err != nil {
			t.Errorf("where %s by %s returned %s, %v; expected %s", c.where, c.by, got, err, c.expected)
		}
	}
}

func TestHoldoutDrawsForSortedUnits(t *testing.T) {
	// default_rng(0).random(5) is 0.637, 0.270, 0.041, 0.017, 0.813.
	for ids, expected := range map[string][]float64{"id: 50 9 9 10 2 100": {0, 1, 2, 3}, "id: x50 x9 x9 x10 x2 x100": {0, 4, 5}} {
		rows := parseTable("t.csv", ids, "row: 0 1 2 3 4 5")
		holdout, holdoutErr := SelectHoldout(rows, "id", 0.3, 0, false)
		rest, restErr := SelectHoldout(rows, "id", 0.3, 0, true)
		if err := errors.Join(holdoutErr, restErr); err != nil {
			t.Fatal(err)
		}
		all := slices.Sorted(slices.Values(slices.Concat(holdout.Columns[1].Numbers, rest.Columns[1].Numbers)))
		if !slices.Equal(holdout.Columns[1].Numbers, expected) || !slices.Equal(all, rows.Columns[1].Numbers) {
			t.Errorf("%s: holdout = %v and rest = %v, expected the holdout %v", ids, holdout.Columns[1].Numbers, rest.Columns[1].Numbers, expected)
		}
	}
	_, err := SelectHoldout(parseTable("t.csv", "id: 1 -"), "id", 0.5, 0, false)
	assertInputError(t, err, "line 3")
}

func TestJoinValidatesKeysAndFrozenColumns(t *testing.T) {
	frozen := parseTable("real.csv", "id: 1 2 3", "y: 0 1 1", "w: 1.2345 0.5 1234567.8", "p: 9 9 9", "site: a b b")
	for _, c := range []struct {
		columns  []string
		expected string
	}{
		{[]string{"id: 1 2 3"}, ""},
		{[]string{"id: 3 1 2", "y: 1 0 1", "site: b a b"}, ""},
		{[]string{"id: 3 1 2", "w: 1234567.8 1.23 0.5"}, ""},
		{[]string{"id: 3 1 2", "w: 1.23457e6 1.2345 0.5"}, ""},
		{[]string{"id: 3 1 2", "w: 1234567.8 1.24 0.5"}, `c.csv: line 3: column "w" differs from line 2 of real.csv`},
		{[]string{"id: 3 1 2", "y: 0 0 1"}, `line 2: column "y" differs from line 4`},
		{[]string{"id: 1 2 3", "y: 0 - 1"}, `column "y" differs`},
		{[]string{"id: 1 2 3", "y: 0 secret 1"}, `column "y" differs`},
		{[]string{"id: 1 2 3", "site: a secret b"}, `column "site" differs`},
		{[]string{"id: 1 3"}, "missing 1 of the 3 rows of real.csv, the first at its line 3"},
		{[]string{"id:"}, "missing 3 of the 3 rows"},
		{[]string{"id: 1 2 2"}, "c.csv: line 4 repeats the id of line 3"},
		{[]string{"id: 1 2 3 4"}, "line 5: no row of real.csv has this id"},
		{[]string{"id: 1 2.5 3"}, "line 3: no row"},
		{[]string{"id: 1 secret 3"}, "line 3: no row"},
		{[]string{"id: 1 - 3"}, `line 3: column "id" is empty`},
	} {
		candidate := parseTable("c.csv", append(c.columns, "p"+strings.TrimPrefix(c.columns[0], "id"))...)
		joinedTable, err := JoinSameRows(candidate, frozen, []string{"id"}, []string{"y", "w", "site"})
		if c.expected != "" {
			assertInputError(t, err, c.expected)
			continue
		}
		if err != nil {
			t.Fatal(c.columns, err)
		}
		scores, _ := joinedTable.ReadFloats("p")
		weights, _ := joinedTable.ReadFloats("w")
		if !slices.Equal(scores, []float64{1, 2, 3}) || !slices.Equal(weights, frozen.Columns[2].Numbers) || !joinedTable.HasColumn("y") {
			t.Errorf("%v: scores = %v and weights = %v, expected the frozen table's order and weights", c.columns, scores, weights)
		}
	}
	_, err := JoinSameRows(frozen, parseTable("real.csv", "id:"), []string{"id"}, nil)
	assertInputError(t, err, "no row of real.csv")
	duplicatedTable := parseTable("real.csv", "id: 1 1")
	_, err = JoinSameRows(duplicatedTable, duplicatedTable, []string{"id"}, nil)
	assertInputError(t, err, "real.csv: line 3 repeats")
}

func TestJoinRestoresFrozenRowOrder(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for name, key := range map[string]func(row int) (a, b string){
		"dense":     func(row int) (string, string) { return fmt.Sprint(row - 7), "" },
		"sparse":    func(row int) (string, string) { return fmt.Sprint(row * 1_000_003), "" },
		"fractions": func(row int) (string, string) { return fmt.Sprint(float64(row) / 8), "" },
		"texts":     func(row int) (string, string) { return fmt.Sprint("u", row), "" },
		"two":       func(row int) (string, string) { return fmt.Sprint("u", row/9), fmt.Sprint(2000 + row%9) },
	} {
		buildTable := func(order []int) *Table {
			a, b, rows := "a:", "b:", "row:"
			for _, row := range order {
				first, second := key(row)
				a, b, rows = a+" "+first, b+" "+second, fmt.Sprint(rows, " ", row)
			}
			if name == "two" {
				return parseTable(name, rows, a, b)
			}
			return parseTable(name, rows, a)
		}
		frozen, keys := buildTable(rng.Perm(300)), []string{"a", "b"}
		joinedTable, err := JoinSameRows(buildTable(rng.Perm(300)), frozen, keys[:len(frozen.Columns)-1], nil)
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := joinedTable.ReadFloats("row"); !slices.Equal(got, frozen.Columns[0].Numbers) {
			t.Errorf("%s: the rows are not in the frozen table's order", name)
		}
	}
}

func BenchmarkSameRows(b *testing.B) {
	const n = 10_000_000
	for _, c := range []struct {
		name     string
		stride   int
		shuffled bool
	}{{"aligned", 1, false}, {"dense", 1, true}, {"sparse", 1009, true}} {
		b.Run(c.name, func(b *testing.B) {
			ids := make([]float64, n)
			for i := range ids {
				ids[i] = float64(i * c.stride)
			}
			candidateIDs := slices.Clone(ids)
			if c.shuffled {
				rand.Shuffle(n, func(i, j int) { candidateIDs[i], candidateIDs[j] = candidateIDs[j], candidateIDs[i] })
			}
			frozen := &Table{RowCount: n, Columns: []*Column{{Name: "id", Numbers: ids}}}
			candidate := &Table{RowCount: n, Columns: []*Column{{Name: "id", Numbers: candidateIDs}, {Name: "p", Numbers: candidateIDs}}}
			for b.Loop() {
				if _, err := JoinSameRows(candidate, frozen, []string{"id"}, nil); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
