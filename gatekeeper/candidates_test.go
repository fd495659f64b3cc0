package gatekeeper_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/settings"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

func TestOnlyThePrimaryCandidateOfTheSameSeedReplacesABaseline(t *testing.T) {
	const contract = `gates:
  model:
    locked: true
    runs: runs/*/run.json
    seeds: 0..1
    tables:
      real: {path: labels.csv}
      candidate: {path: "{run}/p{seed}.csv", same_rows: {as: real, keys: [id]}}
      train: {path: "{run}/train.csv"}
      main: {path: "best{seed}.csv", at: base, same_rows: {as: real, keys: [id]}}
    metrics:
      error: {compute: rmse, label: y, score: p}
      main_error: {compute: rmse, table: main, label: y, score: p}
      train_scores: {compute: summary, table: train, value: p}
      change: {compute: formula, expression: error - main_error}
    rules:
      fit: {bounds: {change: {max: 0}}}
`
	good, bad, better := formatPredictions(0.25), formatPredictions(0.5), formatPredictions(0.125)
	repo := newRepository(t, files{"gates.yaml": contract, "labels.csv": labels, "best0.csv": good, "best1.csv": bad})
	run := files{"runs/a/run.json": "{}", "runs/a/p0.csv": better, "runs/a/p1.csv": bad, "runs/a/train.csv": formatPredictions(1)}
	repo.check(run, files{"best0.csv": better}).assertPasses()
	repo.check(run, files{"best0.csv": bad}).assertBlockedBy(report.EvidenceChanged)
	repo.check(run, files{"best0.csv": formatPredictions(1)}).assertBlockedBy(report.EvidenceChanged)
}

func TestLenientGateCannotEvaluateAnotherGatesCandidate(t *testing.T) {
	strict := strings.Replace(modelGate, "{run}/", "", 1)
	lenient := strings.NewReplacer("gates:\n", "", "model", "other", "0.3", "9").Replace(strict)
	repo := newRepository(t, files{"gates.yaml": strict + lenient, "labels.csv": labels})
	repo.check(files{"predictions.csv": formatPredictions(1), "runs/other/a/run.json": "{}"}).assertBlockedBy(report.RunMissing)
	repo.check(files{"predictions.csv": formatPredictions(0.25), "runs/other/a/run.json": "{}", "runs/model/a/run.json": "{}"}).assertPasses()
}

func TestPinInAMergedRunDoesNotDiscloseARestrictedDigest(t *testing.T) {
	repo := newRepository(t, files{
		"gates.yaml": strings.Replace(modelGate, "runs/model", "trials", 1), "labels.csv": labels, settings.Path: `manifests: ["trials/*/run.json"]`,
		"trials/a/run.json": fmt.Sprintf(`{"files": {"secret.csv": %q}}`, hashText("removed")),
	})
	request := gatekeeper.Request{RestrictData: true, Data: newDataDirectory(t, files{"secret.csv": "secret"})}
	repo.checkWithRequest(request, files{"SHA256SUMS": hashText("guess") + "  secret.csv\n"}).assertBlockedBy(report.DataRestricted)
}

func TestWorkingDirectoryCannotBeAnExclusion(t *testing.T) {
	repo := newRepository(t, files{"!m/labels.csv": labels})
	repo.check(newContractFiles(modelGate + indentKeys(`working_directory: "!m"`))).assertBlockedBy(report.ContractInvalid)
}
