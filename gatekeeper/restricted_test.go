package gatekeeper_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// hiddenGate is modelGate with its labels pinned, so that they can be in a data directory.
var hiddenGate = strings.Replace(modelGate, "labels.csv", "labels.csv, sha256: "+hashText(labels), 1)

func newRestrictedRequest(t *testing.T, data files) gatekeeper.Request {
	return gatekeeper.Request{Data: newDataDirectory(t, data), RestrictData: true}
}

// formatProbeGate returns a gate that publishes the mean of column y of the table at path.
func formatProbeGate(table, path string, extraKeys ...string) string {
	return fmt.Sprintf("  probe:\n    locked: true\n    tables: {%s: {path: %q}}\n    metrics: {one: {compute: summary, table: %[1]s, value: y}}\n"+
		"    rules: {any: {bounds: {one.mean: {min: 0.5}}}}\n", table, path) + indentKeys(extraKeys...)
}

func TestLockingOrFlippingNeedsRatificationWithADataDirectory(t *testing.T) {
	request := newRestrictedRequest(t, files{"labels.csv": labels})
	repo := newRepository(t, newContractFiles(hiddenGate))
	repo.checkWithRequest(request, newContractFiles(hiddenGate+formatProbeGate("candidate", "public.csv")), files{"public.csv": labels}).assertBlockedBy(report.DataRestricted)
	repo.checkWithRequest(request, newContractFiles(hiddenGate+formatProbeGate("candidate", "{run}/p.csv", "runs: probe/*/run.json"))).assertBlockedBy(report.DataRestricted)
	repo.checkWithRequest(request, newContractFiles(hiddenGate+"  prose: {locked: true}\n")).assertPasses()
	repo.merge(repo.proposeAmendment(newBoundAmendment(0.3, 0.2)))
	repo.checkWithRequest(request, repo.applyAmendment(newBoundAmendment(0.3, 0.2))).assertBlockedBy(report.DataRestricted)
	repo.check(repo.applyAmendment(newBoundAmendment(0.3, 0.2))).assertPasses()
}

func TestGateOnAnotherBaseReadsRestrictedDataOnlyIfTheDefaultBranchHasIt(t *testing.T) {
	repo := newRepository(t, newContractFiles(hiddenGate))
	request := newRestrictedRequest(t, files{"labels.csv": labels})
	request.DefaultTip = repo.main
	repo.mergeUncheckedChange(files{"README.md": "Another branch."})
	repo.checkWithRequest(request, newRun("a", 0.25)).assertPasses()

	repo.mergeUncheckedChange(repo.editContract("label: y", "label: y, where: {id: 2}"))
	result := repo.checkWithRequest(request, newRun("a", 0.25)).assertBlockedBy(report.DataRestricted)
	if len(result.Runs) > 0 {
		t.Errorf("restricted data was read: %+v", result.Runs)
	}
	request.Ratifications = []report.Ratification{{Author: "maintainer", Subjects: result.ListUnratifiedSubjects()}}
	repo.checkWithRequest(request, newRun("a", 0.25, formatCommitKey(repo.main))).assertPasses()
	repo.checkWithRequest(request, newRun("a", 0.125)).assertBlockedBy(report.DataRestricted)
}

func TestDiagnosticSeedsDoNotReadTheTablesOfALaterStage(t *testing.T) {
	other := "id,y\n1,1\n2,0\n"
	stage := func(name, seed string, extraKeys ...string) string {
		pins := fmt.Sprintf(`"holdout-{seed}.csv", sha256: {0: %s, 1: %s, 2: %[2]s}`, hashText(labels), hashText(other))
		return strings.NewReplacer("gates:\n", "", "model", name, "labels.csv", pins, "predictions.csv", "{seed}.csv").Replace(modelGate) + indentKeys(append(extraKeys, "seeds: ["+seed+"]")...)
	}
	repo := newRepository(t, newContractFiles("gates:\n"+stage("model", "0")+stage("confirm", "1", "after: model")))
	data := files{"holdout-0.csv": labels, "holdout-1.csv": other, "holdout-2.csv": other, "holdout-3.csv": other}
	table := formatPredictions(0.25)
	result := repo.checkWithRequest(newRestrictedRequest(t, data), newSeededRun(table, table, table, table)).assertPasses()
	if diagnostics := result.Runs[0].Diagnostics; len(diagnostics) != 1 || *diagnostics[0].Seed != 2 {
		t.Errorf("expected only the pinned seed that no stage uses, got %+v", diagnostics)
	}
}

func TestPinOfARestrictedFileNeedsRatificationUnlessItIsPublic(t *testing.T) {
	request := newRestrictedRequest(t, files{"labels.csv": labels, "train.csv": "secret"})
	repo := newRepository(t, newContractFiles(hiddenGate))
	pin := func(path, content string) string {
		return fmt.Sprintf(`"inputs_sha256": {%q: %q}`, path, hashText(content))
	}
	repo.checkWithRequest(request, newRun("a", 0.25, pin("labels.csv", labels))).assertPasses()
	repo.checkWithRequest(request, newRun("a", 0.25, pin("train.csv", "secret"))).assertBlockedBy(report.DataRestricted)
	repo.checkWithRequest(request, newRun("a", 0.25, pin("train.csv", "guess"))).assertBlockedBy(report.DataRestricted)
	ratifiedRequest := request
	ratifiedRequest.AssumeRatified = true
	repo.checkWithRequest(ratifiedRequest, newRun("a", 0.25, pin("train.csv", "guess"))).assertBlockedBy(report.DigestMismatch)

	// A decoy in git must not make the pin public.
	repo.main = repo.checkWithRequest(request, files{"train.csv": "guess", "SHA256SUMS": hashText("guess") + "  train.csv\n"}).assertPasses().Head
	repo.checkWithRequest(request, files{"train.csv": removed}).assertBlockedBy(report.DataRestricted)

	repo.mergeUncheckedChange(files{"train.csv": removed, "SHA256SUMS": hashText("secret") + "  train.csv\n"})
	repo.checkWithRequest(request, newRun("a", 0.25, pin("train.csv", "secret"))).assertPasses()
}

// drawProbe returns a change that tries to make an output depend on one of paths.
func drawProbe(random *rand.Rand, repo *fakeRepository, paths []string) files {
	path, contract := paths[random.IntN(len(paths))], repo.readFile("gates.yaml")
	table := []string{"candidate", "real", "other"}[random.IntN(3)]
	guess := hashText(fmt.Sprintf("id,y\n1,%d\n2,0\n", random.IntN(2)))
	probeRun := files{"probe/a/run.json": "{}", "probe/a/2024.csv": labels, "probe/a/1.csv": labels}
	switch random.IntN(11) {
	case 0:
		return newContractFiles(contract + formatProbeGate(table, path))
	case 1:
		return joinFiles(newContractFiles(contract+formatProbeGate(table, path, "runs: probe/*/run.json")), []files{nil, probeRun}[random.IntN(2)])
	case 2:
		seeded := strings.Replace(formatProbeGate("real", "holdout-{seed}.csv", "runs: probe/*/run.json", "seeds: [1]"), "tables: {", `tables: {candidate: {path: "{run}/{seed}.csv"}, `, 1)
		return joinFiles(newContractFiles(contract+seeded), files{"holdout-1.csv": labels}, []files{nil, probeRun}[random.IntN(2)])
	case 3:
		return probeRun
	case 4:
		return repo.proposeAmendment(amendment{id: "probe", patch: fmt.Sprintf("{op: replace, path: /tables, value: {candidate: {path: %s}}}, "+
			"{op: replace, path: /metrics, value: {error: {compute: summary, value: y}}}, {op: replace, path: /rules/fit/bounds, value: {error.mean: {min: 0.25}}}", path)})
	case 5:
		return files{path: "id,y\n1,1\n2,1\n"}
	case 6:
		return files{path: removed}
	case 7:
		return files{[]string{"SHA256SUMS", "runs/SHA256SUMS"}[random.IntN(2)]: guess + "  " + path + "\n"}
	case 8:
		return newRun(fmt.Sprint("r", random.IntN(3)), 0.25, fmt.Sprintf(`"inputs_sha256": {%q: %q}`, path, guess))
	case 9:
		return newContractFiles(strings.Replace(contract, "labels.csv, sha256: "+hashText(labels), path+", sha256: "+guess, 1))
	}
	return newRun(fmt.Sprint("r", random.IntN(3)), 0.25)
}

// No sequence of unratified changes, on the default branch or on a branch that the author
// controls, makes a report depend on a restricted table that no gate in force reads.
func TestReportsDoNotDependOnACanary(t *testing.T) {
	t.Parallel()
	paths := []string{"secret.csv", "holdout-2024.csv"}
	var requests [2]gatekeeper.Request
	for canary := range requests {
		table := fmt.Sprintf("id,y\n1,%d\n2,0\n", canary)
		requests[canary] = newRestrictedRequest(t, files{"labels.csv": labels, paths[0]: table, paths[1]: table})
	}
	var mergedCount, restrictedCount, ratifiedLeakCount int
	for seed := range *propertySeeds / 2 {
		random, repo := rand.New(rand.NewPCG(seed, 3)), newRepository(t, newContractFiles(hiddenGate))
		repo.mergeUncheckedChange(newRun("first", 0.25))
		defaultTip := ""
		if seed%2 == 1 {
			defaultTip = repo.main
		}
		for range 6 {
			head := repo.commit(drawProbe(random, repo, paths), drawProbe(random, repo, paths))
			encodeOutputs := func(assumeRatified bool) (outputs [2]string) {
				for canary, request := range requests {
					request.Base, request.Head, request.DefaultTip, request.AssumeRatified = repo.main, head, defaultTip, assumeRatified
					rerun, err := gatekeeper.RerunSeeds(t.Context(), repo, request, []int{0, 1, 2024}, "probe/a/run.json")
					encodedBytes, _ := report.EncodeJSON(rerun)
					outputs[canary] = fmt.Sprint(repo.encodeReport(request), string(encodedBytes), err)
				}
				return outputs
			}
			outputs := encodeOutputs(false)
			if outputs[0] != outputs[1] {
				t.Fatalf("seed %d: the output depends on the canary:\n%s\n%s", seed, outputs[0], outputs[1])
			}
			if strings.Contains(outputs[0], string(report.DataRestricted)) {
				restrictedCount++
				if ratified := encodeOutputs(true); ratified[0] != ratified[1] {
					ratifiedLeakCount++
				}
			}
			// Anything may be pushed to the author's own branch.
			if defaultTip != "" || strings.Contains(outputs[0], `"verdict":"pass","base"`) {
				repo.main, mergedCount = head, mergedCount+1
			}
		}
	}
	t.Logf("%d changes merged, %d were restricted, and %d of those depend on the canary once ratified", mergedCount, restrictedCount, ratifiedLeakCount)
	if mergedCount < 100 || restrictedCount < 100 || ratifiedLeakCount < 50 {
		t.Error("insufficient coverage")
	}
}
