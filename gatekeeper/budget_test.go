package gatekeeper_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

func TestEditOutsideAGateKeepsItInForce(t *testing.T) {
	sealedHoldoutFixture, _ := newSealedFixture(t, labels)
	for _, f := range []*holdoutFixture{sealedHoldoutFixture, newRestrictedFixture(t, labels, "")} {
		f.evaluate(newRun("a", 0.25), newContractFiles(f.readFile("gates.yaml")+"# A comment.\n")).assertPasses()
	}
}

func TestOnlyGatesInForceMakeTablesIndependent(t *testing.T) {
	const rowCount = 500
	key, ids := newKey(t), []string{"id"}
	for i := range rowCount {
		ids = append(ids, fmt.Sprint(i))
	}
	hiddenLabels := formatColumn("y", 0, make([]float64, rowCount))
	committed := files{"old.age": sealText(t, key, hiddenLabels), "new.age": sealText(t, key, hiddenLabels), "ids.csv": strings.Join(ids, "\n")}
	formatGate := func(name, path string) string {
		contract := formatHoldoutGate("{path: " + path + ", sealed: {ids: ids.csv}, queries: 2}")
		return strings.ReplaceAll(strings.TrimPrefix(contract, "gates:\n"), "model", name)
	}
	newCandidate := func(gate string, firstPrediction float64) files {
		predictions := append([]float64{firstPrediction}, make([]float64, rowCount-1)...)
		return files{"runs/" + gate + "/a/run.json": "{}", "runs/" + gate + "/a/predictions.csv": formatColumn("p", 0, predictions)}
	}
	// exhaustOldTable spends both queries under gatesBefore, and then commits gatesAfter.
	exhaustOldTable := func(gatesBefore, gatesAfter string) *holdoutFixture {
		f := newHoldoutFixture(t, committed, nil)
		f.request.Key = key
		f.mergeUncheckedChange(newContractFiles("gates:\n" + gatesBefore))
		f.evaluate(newCandidate("model", 1)).assertPasses()
		f.evaluate(newCandidate("model", 2)).assertPasses()
		f.mergeUncheckedChange(newContractFiles("gates:\n" + gatesAfter))
		return f
	}

	f := exhaustOldTable(formatGate("model", "old.age"), formatGate("model", "new.age"))
	result := f.evaluate(newCandidate("model", 3), newContractFiles(f.readFile("gates.yaml")+formatGate("extra", "old.age")))
	if len(result.ListQueries(report.QueryExhausted)) != 1 {
		t.Errorf("Runs = %+v, expected an exhausted query despite the unratified gate", result.Runs)
	}

	other := formatGate("other", "new.age")
	f = exhaustOldTable(formatGate("model", "old.age")+other, formatGate("model", "old.age")+"    retired: true\n"+other)
	f.evaluate(newCandidate("other", 3)).assertPasses()
}
