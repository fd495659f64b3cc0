package pyjson_test

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	"reflect"
	"strings"
	"testing"

	"github.com/theory/jsonpath"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/pyjson"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source/sourcetest"
)

func TestParsePreservesLiterals(t *testing.T) {
	type number = json.Number
	for text, expected := range map[string]any{
		`[NaN,Infinity, -Infinity,0,-1,0.50,1e-3]`: []any{number("NaN"), number("Infinity"), number("-Infinity"), number("0"), number("-1"), number("0.50"), number("1e-3")},
		`{"a\" NaN": " NaN", "b":NaN}`:             map[string]any{`a" NaN`: " NaN", "b": number("NaN")},
		"\ufeff[true, null, {}, []]\r\n":           []any{true, nil, map[string]any{}, []any{}},
		"\xff\xfe[\x001\x00]\x00":                  []any{number("1")},
		`NaN`:                                      number("NaN"),
	} {
		if got, err := pyjson.Parse([]byte(text)); err != nil || !reflect.DeepEqual(got, expected) {
			t.Errorf("Parse(%q) = %#v, %v; expected %#v", text, got, err, expected)
		}
	}
}

func TestLoadReportsErrorPosition(t *testing.T) {
	for text, expected := range map[string]string{
		"":                             "is empty",
		"{\"a\": 1,\n \"\\u0061\": 2}": `line 2, column 9: invalid JSON: duplicate key "a"`,
		"[1,\n 2":                      "line 2, column 3: invalid JSON: unexpected end",
		"{}\n{}":                       "unexpected text after",
		"[1NaN]":                       "line 1, column 3",
		"[-NaN]":                       "line 1, column",
		"[NaN1]":                       "line 1, column 5",
		"{NaN: 1}":                     "line 1, column 2",
		"[1,]":                         "line 1, column 3",
		strings.Repeat("[", 201):       "limit of 200 levels",
		"[" + strings.Repeat("[],", 2_000_000) + "0]": "2000000 objects and lists",
	} {
		_, err := pyjson.LoadFile(t.Context(), sourcetest.NewSnapshot(map[string]string{"run.json": text}), "run.json")
		if inputErr, ok := input.AsError(err); !ok || !strings.Contains(inputErr.Error(), expected) {
			t.Errorf("%.40q: got %v, expected %q", text, err, expected)
		}
	}
}

func TestJSONPathFiltersCompareNumbers(t *testing.T) {
	value, err := pyjson.Parse([]byte(`[{"seed": NaN, "v": 1}, {"seed": 3.0, "v": 0.50}, {"seed": 2, "v": 2}]`))
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{"$[?@.seed==3].v", "$[?@.seed<4 && @.seed>2].v"} {
		if got := jsonpath.MustParse(path).Select(value); len(got) != 1 || got[0] != json.Number("0.50") {
			t.Errorf("%s selects %v, expected the literal 0.50", path, got)
		}
	}
}

func TestParseWithLines(t *testing.T) {
	got, err := pyjson.ParseWithLines([]byte("[\"a\",\n\n\"b\"]"))
	if expected := []any{pyjson.String{Text: "a", Line: 1}, pyjson.String{Text: "b", Line: 3}}; err != nil || !reflect.DeepEqual(got, expected) {
		t.Errorf("strings = %v, %v; expected %v", got, err, expected)
	}
}

// FuzzParse compares Parse with the standard library on strict JSON.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{`{"a": [1, NaN, "\" NaN", -Infinity]}`, `[0.50, {"b": null}, "NaN"]`, `{"a":1,"a":2}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		got, err := pyjson.Parse(data)
		if inputErr, ok := input.AsError(err); err != nil && (!ok || inputErr.Line == 0) {
			t.Fatalf("error without a position: %v", err)
		}
		if !jsontext.Value(data).IsValid() || err != nil && strings.Contains(err.Error(), "limit") {
			return
		}
		var expected any
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		if decoder.Decode(&expected) != nil || err != nil || !reflect.DeepEqual(got, expected) {
			t.Fatalf("got %#v, %v; expected %#v", got, err, expected)
		}
	})
}
