package comment_test

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/comment"
	"github.com/gatekeeper/gatekeeper/comment/commenttest"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

func TestManualContainsScorecardAndEveryField(t *testing.T) {
	data, err := os.ReadFile("../docs/scorecard.md")
	if err != nil {
		t.Fatal(err)
	}
	if example := comment.RenderText(commenttest.NewFailingReport(), comment.TextOptions{}); !strings.Contains(string(data), example) {
		t.Errorf("the manual's example must be:\n%s", example)
	}
	_, reference, _ := strings.Cut(string(data), "## The JSON report")
	statistics, err := os.ReadFile("../docs/statistics.md")
	if err != nil {
		t.Fatal(err)
	}
	reference += string(statistics)
	var checkFields func(reflect.Type)
	checkFields = func(typ reflect.Type) {
		switch typ.Kind() {
		case reflect.Pointer, reflect.Slice:
			checkFields(typ.Elem())
		case reflect.Struct:
			for field := range typ.Fields() {
				if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name == "-" {
					continue
				} else if !field.Anonymous && !strings.Contains(reference, "`"+name+"`") {
					t.Errorf("docs/scorecard.md does not document field %q of report.%s", name, typ.Name())
				}
				checkFields(field.Type)
			}
		}
	}
	checkFields(reflect.TypeFor[report.Report]())
}
