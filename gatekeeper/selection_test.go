package gatekeeper_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

var slicedGate = strings.Replace(modelGate, "score: p}", "score: p, by: {region: [n, s]}}", 1)

func removeRuns(contract string) string {
	return strings.NewReplacer("    runs: runs/model/*/run.json\n", "", "{run}/", "").Replace(contract)
}

const (
	slicedPredictions    = "id,region,p\n1,n,0.25\n2,s,0.75\n"
	improvedPredictions  = "id,region,p\n2,s,1\n1,n,0\n"
	regroupedPredictions = "id,region,p\n1,s,0.25\n2,n,0.75\n"
)

func TestNewLockMayNotLetTheCandidateChooseRows(t *testing.T) {
	repo := newRepository(t, files{"labels.csv": labels, "predictions.csv": slicedPredictions})
	for _, contract := range []string{slicedGate, removeRuns(slicedGate)} {
		repo.check(newContractFiles(contract)).assertBlockedBy(report.ContractInvalid).assertWarnings()
		repo.check(newContractFiles(strings.Replace(contract, "[id]", "[id], from_candidate: [region]", 1))).assertPasses().assertWarnings()
		repo.check(newContractFiles(contract), files{"labels.csv": "id,y,region\n1,0,n\n2,1,s\n"}).assertPasses().assertWarnings()
	}
	for _, key := range []string{"weight: w", "where: {region: n}", "where: {p: {below: 0.5}}"} {
		repo.check(newContractFiles(strings.Replace(modelGate, "score: p}", "score: p, "+key+"}", 1))).assertBlockedBy(report.ContractInvalid)
	}
	repo.check(newContractFiles(strings.Replace(modelGate, "    rules:", "      slices: {compute: mae, label: y, score: p, where: {region: n}}\n    rules:", 1))).assertPasses()
}

func TestAmendmentMayNotLetTheCandidateChooseRows(t *testing.T) {
	repo := newModelFixture(t)
	weightedAmendment := amendment{"weights", "{op: add, path: /metrics/error/weight, value: w}", "score: p}", "score: p, weight: w}"}
	repo.merge(repo.proposeAmendment(weightedAmendment))
	repo.checkWithRequest(gatekeeper.Request{AssumeRatified: true}, repo.applyAmendment(weightedAmendment)).assertBlockedBy(report.ContractInvalid)
}

func TestRegroupingUnderAnExistingLockNeedsRatification(t *testing.T) {
	repo := newRepository(t, files{"labels.csv": labels, "predictions.csv": slicedPredictions, "gates.yaml": removeRuns(slicedGate)})
	repo.check(files{"README.md": "Edited."}).assertPasses().assertWarnings(report.ContractInvalid)
	repo.check(files{"predictions.csv": improvedPredictions}).assertPasses()
	subjects := repo.check(files{"predictions.csv": regroupedPredictions}).assertBlockedBy(report.DataRegrouped).ListUnratifiedSubjects()
	ratifiedRequest := gatekeeper.Request{Ratifications: []report.Ratification{{Author: "maintainer", Subjects: subjects}}}
	repo.checkWithRequest(ratifiedRequest, files{"predictions.csv": regroupedPredictions}).assertPasses()
	repo.checkWithRequest(ratifiedRequest, files{"predictions.csv": "id,region,p\n1,s,0\n2,n,1\n"}).assertBlockedBy(report.DataRegrouped)

	tighter := newBoundAmendment(0.3, 0.25)
	repo.merge(repo.proposeAmendment(tighter))
	repo.check(repo.applyAmendment(tighter), files{"predictions.csv": regroupedPredictions}).assertBlockedBy(report.DataRegrouped)
	repo.merge(repo.applyAmendment(tighter))
}

func TestRunIsComparedWithTheGroupsOfTheLastMergedRun(t *testing.T) {
	repo := newRepository(t, files{"labels.csv": labels, "gates.yaml": slicedGate})
	newSlicedRun := func(name, predictions string) files {
		return files{"runs/model/" + name + "/run.json": "{}", "runs/model/" + name + "/predictions.csv": predictions}
	}
	repo.check(newSlicedRun("a", slicedPredictions)).assertBlockedBy(report.DataRegrouped)
	repo.mergeRatifiedChange(newSlicedRun("a", slicedPredictions))
	repo.check(newSlicedRun("b", improvedPredictions)).assertPasses()
	repo.check(newSlicedRun("b", regroupedPredictions)).assertBlockedBy(report.DataRegrouped)
}

func TestRunsMayNotNameADirectory(t *testing.T) {
	repo := newRepository(t, files{"labels.csv": labels, "runs/model/README.md": "Runs."})
	repo.check(newContractFiles(strings.Replace(modelGate, "runs/model/*/run.json", "runs/model", 1))).assertBlockedBy(report.ContractInvalid)
	repo.check(newContractFiles(strings.Replace(modelGate, "runs/model/*/run.json", "runs/model/run.json", 1))).assertPasses()
}

func TestGroupsAreValidatedWhenTheGateIsLocked(t *testing.T) {
	repo := newRepository(t, files{"labels.csv": labels})
	for keys, expected := range map[string][]report.Code{"by: y": nil, "by: y, min_rows: 2": {report.ContractInvalid}, "by: region": {report.ContractInvalid, report.DataInvalid}} {
		if actual := repo.check(newContractFiles(strings.Replace(modelGate, "score: p}", "score: p, "+keys+"}", 1))).listBlockingCodes(); !slices.Equal(actual, expected) {
			t.Errorf("%s: blocked by %v, expected %v", keys, actual, expected)
		}
	}
}

func TestOnlyAGateInForcePublishesRestrictedGroupNames(t *testing.T) {
	const canary, restricted = "canary-region", "id,y,region\n1,0,canary-region\n2,1,canary-region\n"
	request := gatekeeper.Request{RestrictData: true, Data: newDataDirectory(t, files{"labels.csv": restricted})}
	isPublished := func(result checkResult) bool {
		encodedBytes, err := report.EncodeJSON(result.Report)
		if err != nil {
			t.Fatal(err)
		}
		return strings.Contains(string(encodedBytes), canary)
	}
	pinned := strings.Replace(modelGate, "labels.csv}", "labels.csv, sha256: '"+hashText(restricted)+"'}", 1)
	// A threshold that omits a group would name it in an error.
	groupedReplacer := strings.NewReplacer("score: p}", "score: p, by: region}", "max: 0.3", "max: {other: 0.3}")
	for _, contract := range []string{groupedReplacer.Replace(pinned), removeRuns(groupedReplacer.Replace(pinned))} {
		repo := newRepository(t, files{"predictions.csv": formatPredictions(0.25)})
		if isPublished(repo.checkWithRequest(request, newContractFiles(contract)).assertBlockedBy(report.DataRestricted)) {
			t.Error("a new gate published a group name")
		}
	}
	repo := newRepository(t, files{"gates.yaml": pinned})
	repo.mergeUncheckedChange(newRun("a", 0.25))
	byRegion := amendment{"groups", "{op: add, path: /metrics/error/by, value: region}", "score: p}", "score: p, by: region}"}
	if isPublished(repo.checkWithRequest(request, repo.proposeAmendment(byRegion))) {
		t.Error("a proposal published a group name")
	}
	repo.mergeUncheckedChange(repo.proposeAmendment(byRegion))
	repo.mergeUncheckedChange(repo.applyAmendment(byRegion))
	if !isPublished(repo.checkWithRequest(request, newRun("b", 0.125, formatCommitKey(repo.main))).assertPasses()) {
		t.Error("the gate in force did not report its group")
	}
}

func TestCandidateCannotChooseTheGroupsOfAHiddenTable(t *testing.T) {
	run := files{"runs/model/a/run.json": "{}", "runs/model/a/predictions.csv": slicedPredictions}
	restrictedHoldoutFixture := newRestrictedFixture(t, labels, "")
	sealedHoldoutFixture, _ := newSealedFixture(t, labels)
	for _, f := range []*holdoutFixture{restrictedHoldoutFixture, sealedHoldoutFixture} {
		f.mergeUncheckedChange(f.editContract("score: p}", "score: p, by: {region: [n, s]}}"))
		if codes := f.evaluate(run).listBlockingCodes(); !slices.Contains(codes, report.GateFailed) {
			t.Errorf("blocked by %v, expected gate.failed", codes)
		}
		f.mergeUncheckedChange(f.editContract("[id]", "[id], from_candidate: [region]"))
		if verdict := f.evaluate(run).Runs[0].Verdict; verdict != report.Passed {
			t.Errorf("with from_candidate: verdict = %s, expected pass", verdict)
		}
	}
}

func TestHiddenGroupsAreGatedAndNotPublished(t *testing.T) {
	const hiddenLabels = "id,y,region\n1,0,canary-a\n2,1,canary-b\n"
	assertNoCanary := func(result checkResult) {
		if encodedBytes, err := report.EncodeJSON(result.Report); err != nil || strings.Contains(string(encodedBytes), "canary") {
			t.Errorf("the report names a hidden group: %s, %v", encodedBytes, err)
		}
	}
	f := newRestrictedFixture(t, hiddenLabels, "")
	grouped := f.editContract("score: p}", "score: p, by: region}")["gates.yaml"]
	f.fakeRepository = newRepository(t, files{"gates.yaml": grouped})
	assertNoCanary(f.evaluate(newRun("a", 0.25)).assertPasses())
	// The overall RMSE, 0.28, satisfies the bound, and that of one group does not.
	assertNoCanary(f.evaluate(files{"runs/model/a/run.json": "{}", "runs/model/a/predictions.csv": "id,p\n1,0.4\n2,1\n"}).assertBlockedBy(report.GateFailed))

	f.fakeRepository, f.request.AssumeRatified = newRepository(t, files{"README.md": "A study."}), true
	assertNoCanary(f.submit(newContractFiles(strings.Replace(grouped, "max: 0.3", "max: {other: 0.3}", 1))))
}
