package catalog_test

import (
	"encoding/json/v2"
	"flag"
	"fmt"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/metric/catalog"
)

var update = flag.Bool("update", false, "rewrite the generated parts of docs/metrics.md")

const manualPath = "../../../docs/metrics.md"

func TestManualListsEveryKindAndKey(t *testing.T) {
	manual, err := os.ReadFile(manualPath)
	if err != nil {
		t.Fatal(err)
	}
	sections := map[metric.Family]string{}
	for _, kind := range catalog.Kinds {
		sections[kind.Family] += fmt.Sprintf("\n### `%s`\n\n%s\n", kind.Name, kind.Doc)
		if rows := formatKeyRows(t, "", reflect.ValueOf(kind.New()).Elem()); rows != "" {
			sections[kind.Family] += "\n| Key | Meaning |\n|---|---|\n" + rows
		}
	}
	expected := string(manual)
	for family, section := range sections {
		start, end := fmt.Sprintf("<!-- generated: %s -->\n", family), "\n<!-- end -->"
		block := regexp.MustCompile("(?s)" + start + ".*?" + end)
		if !block.MatchString(expected) {
			t.Errorf("the manual has no block that starts with %s", start)
		}
		expected = block.ReplaceAllLiteralString(expected, start+section+end)
	}
	if *update {
		if err := os.WriteFile(manualPath, []byte(expected), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if expected != string(manual) {
		t.Error("docs/metrics.md is out of date; run: go test ./analysis/metric/catalog -run Manual -update")
	}
}

// formatKeyRows returns a Markdown table row for each key of options. A nonzero field value is the default.
func formatKeyRows(t *testing.T, prefix string, options reflect.Value) (rows string) {
	for _, field := range reflect.VisibleFields(options.Type()) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" {
			continue
		}
		description := field.Tag.Get("doc")
		if description == "" {
			t.Errorf("%s of %s has no doc tag", name, options.Type())
		}
		if choices := field.Tag.Get("enum"); choices != "" {
			description += " One of " + strings.ReplaceAll(choices, ",", ", ") + "."
		}
		if value := options.FieldByIndex(field.Index); !value.IsZero() {
			text, err := json.Marshal(value.Interface())
			if err != nil {
				t.Fatal(err)
			}
			description += fmt.Sprintf(" The default is `%s`.", text)
		}
		rows += fmt.Sprintf("| `%s%s` | %s |\n", prefix, name, strings.ReplaceAll(description, "|", `\|`))
		if field.Type.Kind() == reflect.Pointer && field.Type.Elem().Kind() == reflect.Struct {
			rows += formatKeyRows(t, prefix+name+".", reflect.Zero(field.Type.Elem()))
		}
	}
	return rows
}
