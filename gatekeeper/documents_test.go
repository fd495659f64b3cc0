package gatekeeper_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

func formatCitation(number, reference string) files {
	return files{"README.md": fmt.Sprintf("The error is %s<!-- gatekeeper: %s -->.\n", number, reference)}
}

func TestDocumentNumbersMustMatchRecomputedValues(t *testing.T) {
	const reference = "runs/model/a/run.json#error"
	repo := newModelFixture(t)
	repo.check(newRun("a", 0.25), formatCitation("0.24", reference)).assertBlockedBy(report.DocumentMismatch).assertMessageContains("is 0.25")
	repo.check(formatCitation("0.25", reference)).assertBlockedBy(report.DocumentMismatch)
	repo.merge(newRun("a", 0.25, `"note": 7`), formatCitation("0.25", reference))

	repo.check(formatCitation("**25.0%**", reference)).assertPasses()
	repo.check(formatCitation("7", "runs/model/a/run.json#$.note")).assertPasses()
	for number, wrongReference := range map[string]string{
		"0.20": reference, "0.25": "runs/model/a/run.json#other", "0.250": reference + "[seed=1]", ".25": "model#error",
		"8": "runs/model/a/run.json#$.note", "7": "runs/model/a/run.json#$.other", "small": reference, "0": "error",
	} {
		repo.check(formatCitation(number, wrongReference)).assertBlockedBy(report.DocumentMismatch)
	}
}

func TestDocumentIsCheckedWhenItsValueChanges(t *testing.T) {
	contract := strings.NewReplacer("    runs: runs/model/*/run.json\n", "", "{run}/", "").Replace(modelGate)
	repo := newRepository(t, files{"gates.yaml": contract, "labels.csv": labels, "predictions.csv": formatPredictions(0.25), "n.json": `{"n": 5}`})
	repo.merge(formatCitation("0.25", "model#error"), files{".github/gatekeeper.yaml": "documents: [paper.md]\n", "paper.md": "5<!-- gatekeeper: n.json#$.n -->"})
	repo.check(files{"predictions.csv": formatPredictions(0.125)}).assertBlockedBy(report.DocumentMismatch)
	repo.check(files{"n.json": `{"n": 6}`}).assertBlockedBy(report.DocumentMismatch)
	repo.check(files{"n.json": removed}).assertBlockedBy(report.DocumentMismatch)
	repo.check(files{".github/gatekeeper.yaml": removed}).assertBlockedBy(report.SettingsLoosened)

	repo.mergeUncheckedChange(formatCitation("0.100", "model#error"))
	repo.check(files{"other.txt": ""}).assertPasses()
	result, err := gatekeeper.CheckDocuments(t.Context(), repo, gatekeeper.Request{Base: repo.main, Head: repo.main})
	if expected := formatCitation("0.250", "model#error")["README.md"]; err != nil || string(result.Corrected["README.md"].New) != expected {
		t.Errorf("CheckDocuments = %+v, %v, expected the correction %q", result, err, expected)
	}
}

func TestDocumentCannotQuoteAHiddenValue(t *testing.T) {
	f, _ := newSealedFixture(t, labels)
	for _, number := range []string{"0.25", "0.99"} {
		f.evaluate(newRun("a", 0.25), formatCitation(number, "runs/model/a/run.json#error")).assertBlockedBy(report.DocumentMismatch).assertMessageContains("not published")
	}
	f.mergeUncheckedChange(newRun("a", 0.25))
	f.evaluate(formatCitation("0.25", "runs/model/a/run.json#error")).assertBlockedBy(report.DocumentMismatch).assertMessageContains("not published")
}
