package report_test

import (
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

func TestManualDocumentsEveryFindingCode(t *testing.T) {
	extractCodes := func(path, pattern string) []string {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		var codes []string
		for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(text, -1) {
			codes = append(codes, string(match[1]))
		}
		slices.Sort(codes)
		return slices.Compact(codes)
	}
	declared, documented := extractCodes("finding.go", `Code = "(.+)"`), extractCodes("../../docs/findings.md", "`([a-z]+\\.[a-z_]+)`")
	if len(declared) == 0 || !slices.Equal(declared, documented) {
		t.Errorf("the declared codes are %q,\nbut the documented codes are %q", declared, documented)
	}
}

func TestSortFindingsOrdersBySeverityAndDeduplicates(t *testing.T) {
	notice := report.Finding{Severity: report.Notice, Path: "a"}
	secondError := report.Finding{Severity: report.Error, Path: "b", Line: 10}
	firstError := report.Finding{Severity: report.Error, Path: "b", Line: 9}
	unratifiedFinding := report.Finding{Severity: report.NeedsRatification, Path: "a"}
	if got := report.SortFindings([]report.Finding{notice, secondError, unratifiedFinding, firstError, secondError}); !slices.Equal(got, []report.Finding{firstError, secondError, unratifiedFinding, notice}) {
		t.Errorf("SortFindings = %+v, expected descending severity without duplicates", got)
	}
	if !report.Severity("").IsBlocking() {
		t.Error("a finding with no severity does not block")
	}
}
