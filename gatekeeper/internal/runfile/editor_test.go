package runfile

import (
	"strings"
	"testing"

	"github.com/theory/jsonpath"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/pyjson"
)

func applyEdits(t *testing.T, content string, paths ...string) (string, error) {
	t.Helper()
	e, err := newEditor([]byte(content))
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range paths {
		if err := e.setQuery(path, 0.5); err != nil {
			return "", err
		}
	}
	return string(e.render()), nil
}

func TestEditorPreservesFormatting(t *testing.T) {
	for _, test := range []struct{ name, content, paths, expected string }{
		{"empty", "{}\n", "$.a.b $.a.c", "{\n  \"a\": {\n    \"b\": 0.5,\n    \"c\": 0.5\n  }\n}\n"},
		{"one line", `{"z": NaN, "n": 1e400}`, "$.a.b", `{"z": NaN, "n": 1e400, "a": {"b": 0.5}}`},
		{"compact", `{"z":-Infinity}`, "$.a $.z", `{"z":0.5,"a":0.5}`},
		{"tabs, CRLF and a BOM", "\uFEFF{\r\n\t\"a\": {},\r\n\t\"z\": Infinity\r\n}\r\n", "$.a.b $.c",
			"\uFEFF{\r\n\t\"a\": {\r\n\t\t\"b\": 0.5\r\n\t},\r\n\t\"z\": Infinity,\r\n\t\"c\": 0.5\r\n}\r\n"},
		{"escaped key", `{"\u00e9": 1}`, "$['é']", `{"\u00e9": 0.5}`},
		{"null", `{"a": null}`, "$.a.b", `{"a": {"b": 0.5}}`},
		{"R's one-element list", `{"a": [1]}`, "$.a", `{"a": [0.5]}`},
		{"index", `{"a": [7]}`, "$.a[2] $.b[0]", `{"a": [7, null, 0.5], "b": [0.5]}`},
		{"filter", `{"s": [{"seed": 1, "a": 9}]}`, "$.s[?@.seed==1].a $.s[?@.seed==2].a $.s[?@.seed==2].b",
			`{"s": [{"seed": 1, "a": 0.5}, {"seed": 2, "a": 0.5, "b": 0.5}]}`},
		{"filter of two terms", `[]`, `$[?@.seed==0&&@.arm=='x"'].a`, "[\n  {\n    \"seed\": 0,\n    \"arm\": \"x\\\"\",\n    \"a\": 0.5\n  }\n]"},
		{"descendant", `{"x": {"y": {"a": 1}}}`, "$..a", `{"x": {"y": {"a": 0.5}}}`},
	} {
		for _, content := range []string{test.content, test.expected} {
			if got, err := applyEdits(t, content, strings.Fields(test.paths)...); got != test.expected || err != nil {
				t.Errorf("%s: got %q, %v; expected %q", test.name, got, err, test.expected)
			}
		}
	}
}

func TestEditorRejectsAmbiguousAndNonScalarPaths(t *testing.T) {
	const content = `{"number": 1, "object": {"a": 1}, "list": [{"seed": 1}, {"seed": 1}]}`
	for _, path := range []string{"$.number.a", "$.object", "$.list", "$.list.a", "$.object[0]", "$.list[?@.seed==1].a",
		"$.list[?@.seed>1].a", "$.list[?@.seed==2&&@.x>1].a", "$..missing", "$.list[4000000000]", "$.list[-3]"} {
		if got, err := applyEdits(t, content, path); err == nil {
			t.Errorf("%s: got %s, expected an error", path, got)
		}
	}
}

func FuzzEditorProducesValidJSON(f *testing.F) {
	f.Add(`{"a": [NaN, {"b": 1}],`+"\r\n"+`"c": {}}`, "$.c.d")
	f.Add(` [{"seed": 1}] `, "$[?@.seed==2].v[1]")
	f.Fuzz(func(t *testing.T, content, query string) {
		e, err := newEditor([]byte(content))
		path, queryErr := jsonpath.Parse(query)
		if err != nil || queryErr != nil || e.setValue(path.Query(), "new") != nil {
			return
		}
		if _, err := pyjson.Parse(e.render()); err != nil {
			t.Errorf("the edited file %q is invalid: %v", e.render(), err)
		}
	})
}
