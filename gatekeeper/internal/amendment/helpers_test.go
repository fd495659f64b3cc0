package amendment_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/amendment"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/contract"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

func parseContract(text string) *contract.Document { return contract.Parse("gates.yaml", []byte(text)) }

func compareContracts(before, after string) []report.Finding {
	_, findings := amendment.Compare(parseContract(before), parseContract(after))
	return findings
}

// formatBlockingCodes returns the distinct codes of the blocking findings, sorted.
func formatBlockingCodes(findings []report.Finding) string {
	var codes []string
	for _, finding := range findings {
		if finding.Severity.IsBlocking() {
			codes = append(codes, string(finding.Code))
		}
	}
	slices.Sort(codes)
	return strings.Join(slices.Compact(codes), " ")
}

// editText applies pairs of old and new substrings to text. It panics if an old substring is missing.
func editText(text string, pairs ...string) string {
	for pair := range slices.Chunk(pairs, 2) {
		if !strings.Contains(text, pair[0]) {
			panic("the text does not contain " + pair[0])
		}
		text = strings.Replace(text, pair[0], pair[1], 1)
	}
	return text
}

// changeCase is a pair of contracts with the expected blocking codes.
type changeCase struct{ name, before, after, expected string }

func checkChanges(t *testing.T, changes []changeCase) {
	t.Helper()
	for _, c := range changes {
		t.Run(c.name, func(t *testing.T) {
			findings := compareContracts(c.before, c.after)
			if got := formatBlockingCodes(findings); got != c.expected {
				t.Errorf("blocked by %q, expected %q\n%+v", got, c.expected, findings)
			}
		})
	}
}

// Expected results of formatBlockingCodes.
const (
	noBlockingCodes        = ""
	codeInvalid            = "contract.invalid"
	codeLockChanged        = "lock.changed"
	codesInvalidAndChanged = codeInvalid + " " + codeLockChanged
	codeNotAdditive        = "amendment.not_additive"
	codeMismatch           = "amendment.mismatch"
	codeUnratified         = "amendment.unratified"
	codeHistoryEdited      = "history.edited"
)
