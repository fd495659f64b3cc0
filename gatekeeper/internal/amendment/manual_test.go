package amendment_test

import (
	"os"
	"regexp"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/amendment"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/derivation"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source/sourcetest"
)

// readExamples returns the YAML and JSON code blocks in the manual page.
func readExamples(t *testing.T, page string) (blocks []string) {
	text, err := os.ReadFile("../../../docs/" + page)
	if err != nil {
		t.Fatal(err)
	}
	for _, match := range regexp.MustCompile("(?s)```(?:yaml|json)\n(.*?)```").FindAllStringSubmatch(string(text), -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

func TestManualAmendmentExampleIsValid(t *testing.T) {
	steps := readExamples(t, "amendments.md")
	checkChanges(t, []changeCase{
		{"proposal", steps[0], steps[1], noBlockingCodes},
		{"flip", steps[1], steps[2], codeUnratified},
		{"flip alone", steps[0], steps[2], codeLockChanged},
	})
	transitions, _ := amendment.Compare(parseContract(steps[0]), parseContract(steps[1]))
	if got := formatEffects(transitions[0].Amendment.Effects); got != "demotes quality: loss [≤ 0.3] []" {
		t.Error(got)
	}
}

func TestManualDerivationExampleIsValid(t *testing.T) {
	blocks := readExamples(t, "locks.md")
	counts, findings, err := derivation.Verify(t.Context(), parseContract(blocks[1]), sourcetest.NewSnapshot(map[string]string{"floors/fit.json": blocks[2]}))
	if err != nil || counts != (report.CheckCounts{Checked: 2}) {
		t.Error(counts, findings, err)
	}
}
