package presets

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json/jsontext"
	"fmt"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/datafile"
)

var promptfoo = Preset{
	Name: "promptfoo", Keys: []string{"test", "provider", "prompt", "trial"}, SystemKeys: []string{"provider", "prompt"}, Score: "success", Unit: "test",
	Matches:   func(s *Sample) bool { return isPromptfooResult(s.first) || findPromptfooSummary(s.first) != nil },
	NewReader: func(log *Log) Reader { return &promptfooReader{log: log, trials: trialCounter{}} },
}

func isPromptfooResult(record object) bool {
	return record["success"] != nil && record["prompt"].getKind() == '{' && (record["vars"] != nil || record["testCase"] != nil)
}

// findPromptfooSummary returns the object that has the list of results and their statistics, or nil.
func findPromptfooSummary(document object) object {
	for _, summary := range []object{document, document["results"].toObject()} {
		if summary["results"].isList() && summary["stats"].getMember("successes") != nil {
			return summary
		}
	}
	return nil
}

// promptfooReader reads promptfoo's output, as one document or with one result on each line.
type promptfooReader struct {
	log    *Log
	trials trialCounter
	// results has those of the current file.
	results []promptfooResult
}

type promptfooResult struct {
	row                                      int
	description, variables, provider, prompt string
	testIndex, promptIndex                   float64
	success, score                           float64
	isError                                  bool
}

func (*promptfooReader) Finish() error { return nil }

func (r *promptfooReader) ReadFile(ctx context.Context, file *datafile.File) error {
	r.results = nil
	err := forEachObject(ctx, file, func(record object, line int) error {
		if isPromptfooResult(record) {
			return r.addResult("line", line, record)
		}
		summary := findPromptfooSummary(record)
		if summary == nil {
			return newWrongFormatError("the JSON or JSON Lines output of promptfoo")
		}
		first := len(r.results)
		for i, result := range summary["results"].iterateItems() {
			if err := r.addResult("result", i+1, result.toObject()); err != nil {
				return err
			}
		}
		return cmp.Or(checkPromptfooSummary(summary, r.results[first:]), r.checkCompleteness(record, r.results[first:]))
	})
	if err == nil {
		r.assignKeys()
	}
	return err
}

func (r *promptfooReader) addResult(kind string, number int, record object) error {
	success, ok := record["success"].toNumber()
	if !ok {
		return datafile.Errorf("%s %d has no \"success\". Run the evaluation again, and use its output unchanged.", kind, number)
	}
	test, prompt, provider, response := record["testCase"].toObject(), record["prompt"].toObject(), record["provider"].toObject(), record["response"].toObject()
	variables := jsontext.Value(slices.Clone(findFirst(test["vars"], record["vars"], value("{}"))))
	_ = variables.Format(jsontext.ReorderRawObjects(true), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) // on failure the text is unchanged
	result := promptfooResult{row: len(r.log.rows), success: success, variables: string(variables),
		description: findFirst(test["description"], record["description"]).toText(),
		provider:    cmp.Or(findFirst(provider["label"], provider["id"], record["provider"]).toText(), "unnamed"),
		prompt:      cmp.Or(findFirst(prompt["label"], prompt["display"], record["promptId"]).toText(), "unnamed")}
	if len(result.variables) > maxVariablesBytes {
		result.variables = fmt.Sprintf("sha256:%x", sha256.Sum256(variables))
	}
	result.testIndex, _ = record["testIdx"].toNumber()
	result.promptIndex, _ = record["promptIdx"].toNumber()
	result.score, _ = record["score"].toNumber()
	// Before failureReason existed, an error was a failure that no assertion graded.
	result.isError = string(record["failureReason"]) == "2" || record["failureReason"] == nil && success == 0 && record["gradingResult"].isNull()
	r.results, r.log.byteCount = append(r.results, result), r.log.byteCount+len(result.description)+len(result.variables)+len(result.provider)+len(result.prompt)
	columns := object{"test": null, "trial": null, "provider": encodeText(result.provider), "prompt": encodeText(result.prompt),
		"success": encodeNumber(success), "score": record["score"], "error": encodeFlag(result.isError),
		"latency_ms": record["latencyMs"], "cost": findFirst(record["cost"], response["cost"]), "completion": encodeText(response["output"].toText())}
	if response["cached"].isTrue() {
		columns["latency_ms"] = null
	}
	return r.log.addRecord(kind, number, columns, record)
}

// maxVariablesBytes is the length above which a test's variables are replaced by their digest.
const maxVariablesBytes = 1 << 10

// assignKeys sets `test` and `trial`. promptfoo writes results as they complete, so trials are numbered by testIdx.
func (r *promptfooReader) assignKeys() {
	variablesByDescription, isAmbiguous := map[string]string{}, map[string]bool{"": true}
	for _, result := range r.results {
		if variables, ok := variablesByDescription[result.description]; ok && variables != result.variables {
			isAmbiguous[result.description] = true
		}
		variablesByDescription[result.description] = result.variables
	}
	slices.SortStableFunc(r.results, func(a, b promptfooResult) int {
		return cmp.Or(cmp.Compare(a.testIndex, b.testIndex), cmp.Compare(a.promptIndex, b.promptIndex))
	})
	for _, result := range r.results {
		test := result.description
		if isAmbiguous[test] {
			test = strings.TrimSpace(test + " " + result.variables)
		}
		r.log.setCell(result.row, "test", encodeText(test))
		r.log.setCell(result.row, "trial", r.trials.assignTrial([3]string{test, result.provider, result.prompt}))
	}
}

// promptfooTotals sums results.
type promptfooTotals struct{ resultCount, successCount, errorCount, score float64 }

func (t promptfooTotals) addResult(result promptfooResult) promptfooTotals {
	if result.isError {
		t.errorCount++
	}
	return promptfooTotals{t.resultCount + 1, t.successCount + result.success, t.errorCount, t.score + result.score}
}

// checkCounts compares three claims with t. Versions without a count of errors include them in the failures.
func (t promptfooTotals) checkCounts(scope string, successes, failures, errors value) error {
	claimedErrors, _ := errors.toNumber()
	return cmp.Or(checkAggregate("the successes"+scope, successes, t.successCount), checkAggregate("the errors"+scope, errors, t.errorCount),
		checkAggregate("the failures"+scope, failures, t.resultCount-t.successCount-claimedErrors))
}

func checkPromptfooSummary(summary object, results []promptfooResult) error {
	var total promptfooTotals
	totalByPrompt := map[float64]promptfooTotals{}
	for _, result := range results {
		total, totalByPrompt[result.promptIndex] = total.addResult(result), totalByPrompt[result.promptIndex].addResult(result)
	}
	stats := summary["stats"].toObject()
	if err := total.checkCounts("", stats["successes"], stats["failures"], stats["errors"]); err != nil {
		return err
	}
	for i, prompt := range summary["prompts"].iterateItems() {
		metrics, scope, total := prompt.getMember("metrics").toObject(), fmt.Sprintf(" of prompt %d", i+1), totalByPrompt[float64(i)]
		if err := cmp.Or(total.checkCounts(scope, metrics["testPassCount"], metrics["testFailCount"], metrics["testErrorCount"]),
			checkAggregate("the score"+scope, metrics["score"], total.score)); err != nil {
			return err
		}
	}
	return nil
}

// checkCompleteness detects a cancelled run, whose statistics agree with the results that it has.
func (r *promptfooReader) checkCompleteness(document object, results []promptfooResult) error {
	testCount := 0.0
	for _, test := range document["config"].getMember("tests").iterateItems() {
		// A string names a file of tests, whose number is unknown.
		if test.getKind() == '{' {
			testCount++
		}
	}
	testIndexes := map[float64]bool{}
	for _, result := range results {
		testIndexes[result.testIndex] = true
	}
	// Version 2 has no testIdx.
	foundCount := len(testIndexes)
	if findPromptfooSummary(document)["results"].getItem(0).getMember("testIdx") == nil {
		foundCount = len(results)
	}
	repeatCount, _ := document["runtimeOptions"].getMember("repeat").toNumber()
	if expectedCount := testCount * max(repeatCount, 1); float64(foundCount) < expectedCount && !r.log.AllowsSubset {
		return datafile.Errorf("the output has %d of the %g tests in its configuration, so the run was cancelled or filtered. Run every test, or fix the subset with \"same_rows\".", foundCount, expectedCount)
	}
	return nil
}
