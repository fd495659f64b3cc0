package gatekeeper_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/numeric"
	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/seal"
)

// memoryLedger is a protected ledger that records whatever a test spends.
type memoryLedger struct {
	report.QueryLog
	isUnprotected bool
}

func (l *memoryLedger) ReadQueries(context.Context) (*report.QueryLog, error) {
	return &l.QueryLog, nil
}
func (l *memoryLedger) IsProtected(context.Context) (bool, error) { return !l.isUnprotected, nil }

// holdoutFixture is a repository whose gate reads hidden labels, with the request that the bot would make.
type holdoutFixture struct {
	*fakeRepository
	ledger  *memoryLedger
	request gatekeeper.Request
}

func formatHoldoutGate(realTable string, extraKeys ...string) string {
	return strings.Replace(modelGate, "{path: labels.csv}", realTable, 1) + indentKeys(extraKeys...)
}

func newHoldoutFixture(t *testing.T, committed, data files) *holdoutFixture {
	f := &holdoutFixture{fakeRepository: newRepository(t, committed), ledger: &memoryLedger{}}
	f.request = gatekeeper.Request{Redact: true, Ledger: f.ledger}
	if data != nil {
		f.request.Data = newDataDirectory(t, data)
	}
	return f
}

// newRestrictedFixture locks modelGate on hiddenLabels in a data directory. tableKeys are added to that table.
func newRestrictedFixture(t *testing.T, hiddenLabels, tableKeys string, extraKeys ...string) *holdoutFixture {
	contract := formatHoldoutGate(fmt.Sprintf("{path: labels.csv, sha256: %q%s}", hashText(hiddenLabels), tableKeys), extraKeys...)
	return newHoldoutFixture(t, newContractFiles(contract), files{"labels.csv": hiddenLabels})
}

func newKey(t *testing.T) *seal.Key {
	secret, err := seal.GenerateKey()
	key, parseErr := seal.ParseKey(secret)
	if err := errors.Join(err, parseErr); err != nil {
		t.Fatal(err)
	}
	return key
}

func sealText(t *testing.T, key *seal.Key, plaintext string) string {
	ciphertext, err := seal.Encrypt([]byte(plaintext), key.Recipient())
	if err != nil {
		t.Fatal(err)
	}
	return string(ciphertext)
}

const sealedTable = "{path: labels.csv.age, sealed: {ids: ids.csv}, queries: 10}"

func newSealedFixture(t *testing.T, hiddenLabels string) (*holdoutFixture, *seal.Key) {
	key := newKey(t)
	f := newHoldoutFixture(t, files{"gates.yaml": formatHoldoutGate(sealedTable), "labels.csv.age": sealText(t, key, hiddenLabels), "ids.csv": "id\n1\n2\n"}, nil)
	f.request.Key = key
	return f, key
}

func (f *holdoutFixture) submit(changes ...files) checkResult {
	f.t.Helper()
	return f.checkWithRequest(f.request, changes...)
}

// evaluate does what /evaluate does: it records the pending queries, and checks again.
func (f *holdoutFixture) evaluate(changes ...files) checkResult {
	f.t.Helper()
	for _, query := range f.submit(changes...).ListQueries(report.QueryPending) {
		f.ledger.Queries = append(f.ledger.Queries, report.RecordedQuery{Query: query, PrefixLength: len(f.ledger.Queries) + 1})
	}
	return f.submit(changes...)
}

func (r checkResult) assertQueryNumber(expected int) checkResult {
	r.t.Helper()
	if number := r.Runs[0].Query.Tables[0].Number; number != expected {
		r.t.Errorf("the query's number is %d, expected %d", number, expected)
	}
	return r
}

func TestHiddenTableIsScoredOnlyForARecordedQuery(t *testing.T) {
	sealedHoldoutFixture, _ := newSealedFixture(t, labels)
	for _, f := range []*holdoutFixture{newRestrictedFixture(t, labels, ""), sealedHoldoutFixture} {
		if run := f.submit(newRun("a", 0.25)).assertBlockedBy(report.HoldoutPending).Runs[0]; run.Verdict != report.Unscored {
			t.Errorf("the verdict before /evaluate is %s, expected not_scored", run.Verdict)
		}
		run := f.evaluate(newRun("a", 0.25)).assertPasses().assertQueryNumber(1).Runs[0]
		if len(run.Values)+len(run.Rules)+len(run.Series) > 0 {
			t.Errorf("an answered query published more than its verdict: %+v", run)
		}
		// The same candidate is free under another name, with other claims, and after the base moves.
		f.mergeUncheckedChange(files{"README.md": "Edited."})
		f.submit(newRun("b", 0.25, `"metrics": {"error": 9}`)).assertPasses().assertQueryNumber(1)
		f.submit(newRun("a", 0.125)).assertBlockedBy(report.HoldoutPending)
		f.evaluate(newRun("a", 0.5)).assertBlockedBy(report.GateFailed).assertQueryNumber(2)
	}
}

func TestOutputsDoNotDependOnHiddenCells(t *testing.T) {
	withPredictions := func(text string) files {
		return files{"runs/model/a/run.json": "{}", "runs/model/a/predictions.csv": text}
	}
	// Every candidate fails on each of these, for different reasons.
	hiddenTables := []string{"id,y\n1,7\n2,9\n", "id,y\n2,5\n1,8\n", "id,y\n1,7\n2,\n", "id,y\n1,cat\n2,9\n", "id,other\n1,7\n2,9\n"}
	for name, change := range map[string]files{
		"valid":              newRun("a", 0.25),
		"wrong claims":       newRun("a", 0.25, `"metrics": {"error": 7.5}`, `"verdict": {"pass": true}`),
		"guess of the label": withPredictions("id,p,y\n1,0,7\n2,1,9\n"),
		"missing row":        withPredictions("id,p\n1,0\n"),
		"unknown row":        withPredictions("id,p\n1,0\n2,1\n3,1\n"),
		"missing score":      withPredictions("id,p\n1,\n2,1\n"),
		"missing column":     withPredictions("id,q\n1,0\n2,1\n"),
	} {
		for _, isSealed := range []bool{false, true} {
			var outputs []string
			for _, hiddenLabels := range hiddenTables {
				f := newRestrictedFixture(t, hiddenLabels, "")
				if isSealed {
					f, _ = newSealedFixture(t, hiddenLabels)
				}
				encodedBytes, err := report.EncodeJSON([]*report.Report{f.submit(change).Report, f.evaluate(change).Report})
				if err != nil {
					t.Fatal(err)
				}
				outputs = append(outputs, regexp.MustCompile(`\b([0-9a-f]{64}|[0-9a-f]{40})\b`).ReplaceAllString(string(encodedBytes), "DIGEST"))
			}
			if outputs = slices.Compact(outputs); len(outputs) > 1 {
				t.Errorf("%s, sealed %t: the reports differ between label files:\n%s\n%s", name, isSealed, outputs[0], outputs[1])
			}
		}
	}
}

func TestInvalidCandidateCostsNoQuery(t *testing.T) {
	f := newRestrictedFixture(t, labels, "")
	f.evaluate(files{"runs/model/a/run.json": "{}", "runs/model/a/predictions.csv": "id,p\n1,0\n"}).assertBlockedBy(report.DataInvalid)
	if len(f.ledger.Queries) > 0 {
		t.Errorf("the ledger has %d queries, expected none", len(f.ledger.Queries))
	}
	// A wrong copy of the labels is ignored, since comparing it would test a guess.
	f.evaluate(files{"runs/model/a/run.json": "{}", "runs/model/a/predictions.csv": "id,p,y\n1,0,1\n2,1,0\n"}).assertPasses()
}

func TestBudgetIsCountedOverUnmergedChanges(t *testing.T) {
	f := newRestrictedFixture(t, labels, ", queries: 2")
	f.evaluate(newRun("a", 0.5)).assertBlockedBy(report.GateFailed)
	both := []files{newRun("b", 0.25), newRun("c", 0.125)}
	subjects := f.evaluate(both...).assertBlockedBy(report.HoldoutExhausted).ListUnratifiedSubjects()
	if len(f.ledger.Queries) != 1 {
		t.Fatalf("the ledger has %d queries after an exhausted change, expected 1", len(f.ledger.Queries))
	}
	f.request.Ratifications = []report.Ratification{{Author: "maintainer", Subjects: subjects}}
	f.evaluate(both...).assertPasses()
	f.submit(newRun("d", 0.0625)).assertBlockedBy(report.HoldoutExhausted)
	// Without the ratification, only the query within the budget is answered again.
	f.request.Ratifications = nil
	f.submit(both[0]).assertPasses()
	f.submit(both[1]).assertBlockedBy(report.HoldoutExhausted)
}

func TestAttemptsCountQueries(t *testing.T) {
	f := newRestrictedFixture(t, labels, ", disclose: verdict", "attempts: 1")
	f.evaluate(newRun("a", 0.5)).assertBlockedBy(report.GateFailed)
	f.evaluate(newRun("a", 0.25)).assertBlockedBy(report.HoldoutExhausted)
}

func TestForgedRecordIsCountedOrIgnored(t *testing.T) {
	f := newRestrictedFixture(t, labels, ", queries: 1")
	query := f.submit(newRun("b", 0.25)).ListQueries(report.QueryPending)[0]
	f.evaluate(newRun("a", 0.5))
	uncountedQuery := query
	uncountedQuery.Tables = []report.QueryTable{{Path: "other.csv", SHA256: "0"}}
	f.ledger.Queries = append(f.ledger.Queries, report.RecordedQuery{Query: uncountedQuery, PrefixLength: 2})
	f.submit(newRun("b", 0.25)).assertBlockedBy(report.HoldoutExhausted)
	// A merge in the ledger put this record first.
	f.ledger.Queries = slices.Insert(f.ledger.Queries, 0, report.RecordedQuery{Query: query, PrefixLength: 3})
	f.submit(newRun("b", 0.25)).assertBlockedBy(report.HoldoutExhausted)
}

func formatColumn(name string, firstID int, values []float64) string {
	text := []byte("id," + name + "\n")
	for i, value := range values {
		text = fmt.Appendf(text, "%d,%g\n", firstID+i, value)
	}
	return string(text)
}

func TestSuccessorWithTheSameIDsInheritsTheCount(t *testing.T) {
	const rowCount = 500
	zeros, correctedValues := make([]float64, rowCount), make([]float64, rowCount)
	correctedValues[3] = 1
	for firstID, expectedNumber := range map[int]int{0: 2, 250: 2, 1000: 1} {
		old, successor := formatColumn("y", 0, zeros), formatColumn("y", firstID, correctedValues)
		f := newRestrictedFixture(t, old, "")
		f.request.Data = newDataDirectory(t, files{"labels.csv": old, "successor.csv": successor})
		f.evaluate(files{"runs/model/a/run.json": "{}", "runs/model/a/predictions.csv": formatColumn("p", 0, zeros)}).assertPasses()
		f.fakeRepository = newRepository(t, newContractFiles(formatHoldoutGate(fmt.Sprintf("{path: successor.csv, sha256: %q}", hashText(successor)))))
		f.submit(files{"runs/model/a/run.json": "{}", "runs/model/a/predictions.csv": formatColumn("p", firstID, zeros)}).assertQueryNumber(expectedNumber)
	}
}

func TestStrictestDisclosureHoldsInEveryGate(t *testing.T) {
	pinned := fmt.Sprintf("{path: labels.csv, sha256: %q", hashText(labels))
	open := formatHoldoutGate(pinned + ", disclose: values}")
	f := newHoldoutFixture(t, newContractFiles(open), files{"labels.csv": labels})
	if values := f.submit(newRun("a", 0.25)).assertPasses().Runs[0].Values; len(values) != 1 || values[0].Recomputed != 0.25 {
		t.Errorf("the values under `disclose: values` are %+v, expected an error of 0.25", values)
	}
	f.request.Untrusted = true
	f.submit(newRun("a", 0.25)).assertBlockedBy(report.HoldoutPending)
	if values := f.evaluate(newRun("a", 0.25)).assertPasses().Runs[0].Values; len(values) != 1 {
		t.Errorf("an approved change by an outsider has %d values, expected 1", len(values))
	}

	other := strings.ReplaceAll(strings.TrimPrefix(formatHoldoutGate(pinned+"}"), "gates:\n"), "model", "other")
	f = newHoldoutFixture(t, newContractFiles(open+other), files{"labels.csv": labels})
	f.submit(newRun("a", 0.25)).assertBlockedBy(report.HoldoutPending)
}

func TestMergedRunsRevealNoValue(t *testing.T) {
	f := newRestrictedFixture(t, labels, "", "on_fail: record")
	f.main = f.evaluate(newRun("a", 0.4375)).assertPasses().Head
	f.main = f.submit(f.proposeAmendment(newBoundAmendment(0.3, 0.5))).assertPasses().Head
	f.request.AssumeRatified = true
	flip := f.submit(f.applyAmendment(newBoundAmendment(0.3, 0.5))).assertPasses()
	if previews := flip.Amendments[0].Reevaluations; len(previews) > 0 {
		t.Errorf("the flip previews %+v on a hidden table", previews)
	}
	f.request.Base, f.request.Head = f.main, f.commit(files{"README.md": "Edited."})
	_, err := gatekeeper.RerunSeeds(t.Context(), f.fakeRepository, f.request, []int{0}, "runs/model/a/run.json")
	if _, isRejected := errors.AsType[*input.RequestError](err); !isRejected {
		t.Errorf("RerunSeeds on a hidden table returned %v, expected a rejection", err)
	}
}

func TestSealedTableNeedsTheKeyOrASignedAnswer(t *testing.T) {
	f, key := newSealedFixture(t, labels)
	f.check(newRun("a", 0.25)).assertBlockedBy(report.HoldoutPending)
	f.check(files{"runs/model/a/run.json": "{}", "runs/model/a/predictions.csv": "id,p\n1,0\n"}).assertBlockedBy(report.DataInvalid)
	if values := f.checkWithRequest(gatekeeper.Request{Key: key}, newRun("a", 0.25)).assertPasses().Runs[0].Values; values[0].Recomputed != 0.25 {
		t.Errorf("a local check with the key recomputed %v, expected 0.25", values[0].Recomputed)
	}
	id := f.evaluate(newRun("a", 0.25)).assertPasses().Runs[0].Query.ID
	f.ledger.isUnprotected = true
	f.submit(newRun("a", 0.25)).assertBlockedBy(report.HoldoutUnavailable, report.LedgerUnprotected)
	f.ledger.isUnprotected, f.request.Key = false, newKey(t)
	f.submit(newRun("a", 0.25)).assertBlockedBy(report.HoldoutUnavailable)
	f.request.Key = nil
	f.submit(newRun("a", 0.25)).assertBlockedBy(report.HoldoutUnavailable)
	f.ledger.Answers = map[string]report.Outcome{id: report.Passed}
	f.submit(newRun("a", 0.25)).assertPasses()
}

func TestSealedTableIsNotDecryptedForANewGate(t *testing.T) {
	f, key := newSealedFixture(t, "id,y\n1,123456\n2,123456\n")
	f.request.AssumeRatified = true
	reader := "  reader:\n    locked: true\n    tables: {copy: {path: copy.age, sealed: {ids: ids.csv}, disclose: values}}\n" +
		"    metrics: {m: {compute: summary, table: copy, value: y}}\n    rules: {r: {bounds: {m.mean: {max: 1}}}}\n"
	result := f.evaluate(files{"gates.yaml": f.readFile("gates.yaml") + reader, "copy.age": f.readFile("labels.csv.age")})
	if encodedBytes, _ := report.EncodeJSON(result.Report); strings.Contains(string(encodedBytes), "123456") || result.Runs[0].Verdict != report.Unscored {
		t.Errorf("a gate that is not in force was scored on a sealed table:\n%s", encodedBytes)
	}
	if _, _, err := gatekeeper.Unseal(t.Context(), f.fakeRepository, f.main, "labels.csv.age", key); err == nil {
		t.Error("Unseal accepted a table that a gate in force reads")
	}
	f.mergeUncheckedChange(files{"old.csv.age": sealText(t, key, "id,y\n2,1\n3,1\n"), "older.csv.age": sealText(t, key, "id,y\n3,1\n")})
	if _, _, err := gatekeeper.Unseal(t.Context(), f.fakeRepository, f.main, "old.csv.age", key); err == nil {
		t.Error("Unseal accepted a table that shares a row with one in force")
	}
	_, fileKey, err := gatekeeper.Unseal(t.Context(), f.fakeRepository, f.main, "older.csv.age", key)
	public := (*seal.Key)(nil).WithFileKeys([]string{fileKey})
	if plaintext, _ := public.Decrypt([]byte(f.readFile("older.csv.age"))); err != nil || string(plaintext) != "id,y\n3,1\n" {
		t.Errorf("the file key decrypts to %q (error %v), expected the table", plaintext, err)
	}
	if _, err := public.Decrypt([]byte(f.readFile("labels.csv.age"))); err == nil {
		t.Error("the file key decrypts another file")
	}
}

// TestAdaptiveSubmitterGainsLittleWithinTheDefaultBudget runs the boosting attack of Blum and Hardt (2015). The bound
// equals the model's own AUC, so each answer is the sign of a random perturbation's effect.
func TestAdaptiveSubmitterGainsLittleWithinTheDefaultBudget(t *testing.T) {
	t.Parallel()
	const rowCount = 10_000
	for positiveCount, expectedBudget := range map[int]int{5000: 100, 100: 10} {
		random := rand.New(rand.NewPCG(1, uint64(positiveCount)))
		hidden, scores, learnedValues := make([]float64, rowCount), make([]float64, rowCount), make([]float64, rowCount)
		for i := range scores {
			if i < positiveCount {
				hidden[i] = 1
			}
			scores[i] = hidden[i] + random.NormFloat64()
		}
		perturb := func(direction []float64, step float64) []float64 {
			perturbedValues := slices.Clone(scores)
			for i := range perturbedValues {
				perturbedValues[i] += step * direction[i]
			}
			return perturbedValues
		}
		honest, hiddenLabels := numeric.AUC(hidden, scores, nil), formatColumn("y", 0, hidden)
		f := newRestrictedFixture(t, hiddenLabels, "")
		f.fakeRepository = newRepository(t, newContractFiles(strings.NewReplacer("rmse", "roc_auc", "max: 0.3", fmt.Sprintf("min: %v", honest)).Replace(f.readFile("gates.yaml"))))
		for direction := make([]float64, rowCount); ; {
			for i := range direction {
				direction[i] = random.NormFloat64()
			}
			verdict := f.evaluate(files{"runs/model/a/run.json": "{}", "runs/model/a/predictions.csv": formatColumn("p", 0, perturb(direction, 0.01))}).Runs[0].Verdict
			if verdict == report.Unscored {
				break
			}
			for i := range learnedValues {
				learnedValues[i] += map[report.Outcome]float64{report.Passed: 1, report.Failed: -1}[verdict] * direction[i]
			}
		}
		// The attacker is given the best step size for free.
		gain := 0.0
		for step := 0.001; step < 1; step *= 1.5 {
			gain = max(gain, numeric.AUC(hidden, perturb(learnedValues, step), nil)-honest)
		}
		t.Logf("%d positives: %d queries inflate AUC by %.4f", positiveCount, len(f.ledger.Queries), gain)
		if len(f.ledger.Queries) != expectedBudget || gain >= 0.01 {
			t.Errorf("%d positives: %d queries inflate AUC by %.4f, expected %d queries and less than 0.01", positiveCount, len(f.ledger.Queries), gain, expectedBudget)
		}
	}
}
