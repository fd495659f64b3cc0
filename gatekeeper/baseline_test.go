package gatekeeper_test

import (
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// baselineGate blocks any increase of the error over the base's predictions.
var baselineGate = strings.NewReplacer("    on_fail: record\n", "", "{max: 0.3}", "{max: 0}").Replace(improvingGate)

func newBaselineFixture(t *testing.T, contract string) *fakeRepository {
	return newRepository(t, files{"gates.yaml": contract, "labels.csv": labels, "predictions.csv": formatPredictions(0.125), "champion.csv": formatPredictions(0.125)})
}

func TestBaselineChangesOnlyToAnEvaluatedCandidate(t *testing.T) {
	better, worse := files{"predictions.csv": formatPredictions(0.0625)}, files{"predictions.csv": formatPredictions(0.5)}
	runFile := files{"runs/model/a/run.json": "{}"}
	repo := newBaselineFixture(t, baselineGate)
	repo.check(better, runFile).assertPasses()
	repo.check(files{"predictions.csv": removed}).assertBlockedBy(report.EvidenceChanged)
	repo.merge(newContractFiles(baselineGate + strings.Replace(formatProbeGate("candidate", "predictions.csv", "runs: smoke/*.json"), "value: y", "value: p", 1)))
	repo.check(worse, files{"smoke/1.json": "{}"}).assertBlockedBy(report.EvidenceChanged, report.RunMissing)

	repo.mergeRatifiedChange(files{"predictions.csv": removed})
	repo.check(worse, runFile, files{"smoke/1.json": "{}"}).assertBlockedBy(report.DataNoBase)

	repo = newBaselineFixture(t, strings.NewReplacer("    runs: runs/model/*/run.json\n", "", "main: {path: predictions.csv", "main: {path: champion.csv").Replace(baselineGate))
	repo.check(files{"champion.csv": formatPredictions(0.5)}).assertBlockedBy(report.EvidenceChanged)
	repo.check(better, files{"champion.csv": formatPredictions(0.5)}).assertBlockedBy(report.EvidenceChanged)
	repo.check(better, files{"champion.csv": better["predictions.csv"]}).assertPasses()
}

func TestMissingBaselineIsANoticeOnlyWhenFirstAdded(t *testing.T) {
	table := files{"predictions.csv": formatPredictions(0.5)}
	withoutRuns := strings.Replace(baselineGate, "    runs: runs/model/*/run.json\n", "", 1)
	newRepository(t, files{"labels.csv": labels}).check(newContractFiles(withoutRuns), table).assertPasses()
	newRepository(t, files{"labels.csv": labels, "gates.yaml": baselineGate}).check(table, files{"runs/model/a/run.json": "{}"}).assertPasses()

	repo, directory, empty := newRepository(t, files{"labels.csv": labels, "gates.yaml": withoutRuns}), newDataDirectory(t, table), newDataDirectory(t, nil)
	repo.checkWithRequest(gatekeeper.Request{Data: directory, BaseData: empty}).assertBlockedBy(report.DataNoBase)
	repo.checkWithRequest(gatekeeper.Request{Data: directory}).assertBlockedBy(report.DataInvalid)
	repo.checkWithRequest(gatekeeper.Request{Artifact: directory}).assertBlockedBy(report.DataInvalid)
	repo.checkWithRequest(gatekeeper.Request{Artifact: empty, BaseArtifact: empty}, table).assertBlockedBy(report.DataNoBase)

	request := gatekeeper.Request{Artifact: directory, BaseArtifact: empty}
	request.Ratifications = []report.Ratification{{Author: "maintainer", Subjects: repo.checkWithRequest(request).assertBlockedBy(report.DataNoBase).ListUnratifiedSubjects()}}
	repo.checkWithRequest(request).assertPasses()
	request.Artifact = newDataDirectory(t, files{"predictions.csv": formatPredictions(0.75)})
	repo.checkWithRequest(request).assertBlockedBy(report.DataNoBase)
}
