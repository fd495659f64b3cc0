package demo

import (
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

func TestUnexpectedVerdictIsError(t *testing.T) {
	data := generateChurnData()
	changes := data.buildChanges()
	passing, failing := changes[0], changes[1]
	passing.files, failing.files = failing.files, passing.files
	for _, change := range []Change{passing, failing} {
		err := checkChanges(t.Context(), data.buildBaseFiles(), []Change{change}, func(Change, *report.Report) error { return nil })
		if err == nil || !strings.Contains(err.Error(), "should be blocked by") {
			t.Errorf("%s, with swapped files: got %v", change.Title, err)
		}
	}
}
