package dataset

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/table"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source/sourcetest"
)

const (
	lmEvalSamples = `{"doc_id": 0, "doc": {"topic": "sums"}, "target": "4", "resps": [["It is 4."]], "filtered_resps": ["4"], "filter": "last", "metrics": ["exact_match"], "exact_match": 1.0}
{"doc_id": 1, "doc": {"topic": "dates"}, "target": "7", "resps": [["It is 9."]], "filtered_resps": ["9"], "filter": "last", "metrics": ["exact_match"], "exact_match": 0.0}
`
	// The group's standard error is √((1·2·0.25 + 1·2·0.25) / (4 − 2) / 4).
	lmEvalResults = `{"results": {"all": {"exact_match,last": 0.5, "exact_match_stderr,last": 0.35355339},
  "a_b": {"exact_match,last": 0.50, "exact_match_stderr,last": 0.500}, "c": {"exact_match,last": 0.5, "exact_match_stderr,last": 0.5}},
 "group_subtasks": {"all": ["a_b", "c"]}, "n-samples": {"a_b": {"original": 2, "effective": 2}, "c": {"original": 2, "effective": 2}}}`

	inspectHeader = `"status": "success", "eval": {"task": "t", "config": {"epochs": 2}},
 "results": {"total_samples": 4, "scores": [{"name": "z", "scorer": "z", "metrics": {"accuracy": {"value": 0.625}, "stderr": {"value": 0.125}}}]}`

	promptfooResults = `{"testIdx": 1, "prompt": {"label": "p"}, "provider": {"id": "m"}, "vars": {"b": 1, "a": 2}, "success": false, "score": 0, "failureReason": 2, "latencyMs": 9},
{"testIdx": 0, "prompt": {"label": "p"}, "provider": {"id": "m"}, "vars": {"a": 2, "b": 1}, "success": true, "score": 1, "latencyMs": 1, "response": {"output": "hi", "cached": true}},
{"testIdx": 2, "prompt": {"label": "p"}, "provider": {"id": "m"}, "testCase": {"description": "d"}, "success": false, "score": 0.5, "failureReason": 1, "latencyMs": 5}`
	promptfooDocument = `{"config": {"tests": [{}, {}, {}]}, "results": {"results": [` + promptfooResults + `],
 "stats": {"successes": 1, "failures": 1, "errors": 1}, "prompts": [{"metrics": {"score": 1.5}}]}}`

	sweBenchReport = `{"total_instances": 4, "resolved_instances": 1, "resolved_ids": ["o__my-repo-1"], "unresolved_ids": ["o__r-2"], "error_ids": ["o__r-3"]}`

	junitReport = `<?xml version="1.0" encoding="ISO-8859-1"?><testsuites tests="4" failures="1" errors="0">
<testsuite name="s" tests="4" failures="1" skipped="1"><testcase classname="c" name="caf` + "\xe9" + `" time="1,234.5"/>
<testsuite name="inner"><testcase name="a"><failure>SECRET</failure></testcase><testcase name="a"/></testsuite>
<testcase classname="c" name="b" time="0,5"><skipped/></testcase></testsuite></testsuites>`

	trecRun   = "# a comment\n1 Q0 d#1 9  2.5 tag and more\r\n1\tQ0\t007\t1\t-1\ttag\n"
	trecQrels = "1 0 d#1 2\n1 0 7 0\n"
)

var inspectSamples = []string{
	`{"id": "a", "epoch": 1, "metadata": {"k": [5]}, "output": {"completion": "x"}, "scores": {"a": {"value": {"k": "yes"}}, "z": {"value": "C"}}}`,
	`{"id": "a", "epoch": 2, "output": {"choices": [{"message": {"content": [{"type": "reasoning"}, {"type": "text", "text": "y"}]}}]}, "scores": {"z": {"value": "P"}}}`,
	`{"id": "b", "epoch": 1, "output": {"completion": "attachment://h"}, "attachments": {"h": "z"}, "scores": {"z": {"value": "I"}}}`,
	`{"id": "b", "epoch": 2, "total_time": NaN, "scores": {"z": {"value": true}}}`,
}

var inspectDocument = fmt.Sprintf("{%s,\n\"samples\": [%s]}", inspectHeader, strings.Join(inspectSamples, ",\n"))

func buildInspectArchive(t testing.TB, headerName string) string {
	members := fileContents{headerName: "{" + inspectHeader + "}"}
	for i, sample := range inspectSamples {
		members[fmt.Sprintf("samples/%d.json", i)] = sample
	}
	return buildZip(t, members)
}

func newLMEvalFiles(samples, results string) fileContents {
	return fileContents{"t/samples_a_b_2025-01-02T03-04-05.6.jsonl": samples, "t/samples_c_2025-01-02T03-04-05.6.jsonl": lmEvalSamples, "t/results.json": results}
}

func readLog(t testing.TB, options Options, files fileContents, columns string) (*table.Table, error) {
	return options.ReadTable(t.Context(), sourcetest.NewSnapshot(files), "t", strings.Fields(columns))
}

func TestPresetsAreDetectedAndRead(t *testing.T) {
	const inspectColumns = "id epoch score scores.a.k scores.z.value completion metadata.k.0"
	const inspectCells = `id=["a" "a" "b" "b"] epoch=[1 2 1 2] score=[1 0.5 0 1] scores.a.k=[1 <nil> <nil> <nil>] scores.z.value=["C" "P" "I" "true"] completion=["x" "y" "z" <nil>] metadata.k.0=[5 <nil> <nil> <nil>]`
	const promptfooCells = `test=["{\"a\":2,\"b\":1}" "{\"a\":2,\"b\":1}" "d"] trial=[2 1 1] success=[0 1 0] error=[1 0 0] latency_ms=[9 <nil> 5]`
	for _, test := range []struct {
		files             fileContents
		description       string
		columns, expected string
	}{
		{newLMEvalFiles(lmEvalSamples, lmEvalResults), "lm-eval [task doc_id filter] exact_match ", "task exact_match completion answer doc.topic",
			`task=["a_b" "a_b" "c" "c"] exact_match=[1 0 1 0] completion=["It is 4." "It is 9." "It is 4." "It is 9."] answer=["4" "9" "4" "9"] doc.topic=["sums" "dates" "sums" "dates"]`},
		{fileContents{"t": inspectDocument}, "inspect [id epoch] score id", inspectColumns, inspectCells},
		{fileContents{"t": buildInspectArchive(t, "header.json")}, "inspect [id epoch] score id", inspectColumns, inspectCells},
		{fileContents{"t": "\ufeff" + promptfooDocument}, "promptfoo [test trial] success test", "test trial success error latency_ms", promptfooCells},
		{fileContents{"t": strings.ReplaceAll(promptfooResults, ",\n", "\r\n")}, "promptfoo [test trial] success test", "test trial success error latency_ms", promptfooCells},
		{fileContents{"t": sweBenchReport}, "swe-bench [instance_id] resolved ", "repo resolved", `repo=["o/my-repo" "o/r" "o/r" <nil>] resolved=[1 0 0 0]`},
		{fileContents{"t": junitReport}, "junit [classname name trial] passed test", "classname name trial passed skipped time",
			`classname=["c" "inner" "inner" "c"] name=["café" "a" "a" "b"] trial=[1 1 2 1] passed=[1 0 1 0] skipped=[0 0 0 1] time=[1234.5 <nil> <nil> 0.5]`},
		{fileContents{"t": trecRun}, "trec-run [query item] score ", "query item score", `query=["1" "1"] item=["d#1" "007"] score=[2.5 -1]`},
		{fileContents{"t": buildZip(t, fileContents{"q": trecQrels})}, "trec-qrels [query item] relevance ", "item relevance", `item=["d#1" "7"] relevance=[2 0]`},
	} {
		format, err := DetectFormat(t.Context(), sourcetest.NewSnapshot(test.files), "t")
		if err != nil || format == nil || fmt.Sprintf("%s %s %s %s", format.Name, format.PairingKeys, format.Score, format.Unit) != test.description {
			t.Errorf("format = %+v, %v; expected %s", format, err, test.description)
			continue
		}
		if got, err := readLog(t, Options{Format: format.Name}, test.files, test.columns); err != nil {
			t.Errorf("%s: %v", format.Name, err)
		} else if formatTable(got) != test.expected {
			t.Errorf("%s:\ngot      %s\nexpected %s", format.Name, formatTable(got), test.expected)
		}
	}
}

func TestPlainTableHasNoFormat(t *testing.T) {
	for name := range loadExpectations(t).Files {
		if format, err := DetectFormat(t.Context(), openFixtureDirectory(t), name); format != nil || err != nil {
			t.Errorf("%s: format = %+v, %v", name, format, err)
		}
	}
}

func TestDetectFormatListsFilters(t *testing.T) {
	format, err := DetectFormat(t.Context(), newSingleFileSource("t", lmEvalSamples+strings.ReplaceAll(lmEvalSamples, "last", "first")), "t")
	if err != nil || format.Variant != "filter" || !reflect.DeepEqual(format.Variants, []string{"last", "first"}) {
		t.Errorf("format = %+v, %v", format, err)
	}
}

func TestEditedLogContradictsItsAggregate(t *testing.T) {
	edit := func(text, from, to string) string { return strings.Replace(text, from, to, 1) }
	firstLine, _, _ := strings.Cut(lmEvalSamples, "\n")
	for format, logs := range map[string][]fileContents{
		"lm-eval": {newLMEvalFiles(edit(lmEvalSamples, "0.0}", "1.0}"), lmEvalResults), newLMEvalFiles(firstLine, lmEvalResults),
			newLMEvalFiles(lmEvalSamples, edit(lmEvalResults, "0.35355339", "0.28867513")), newLMEvalFiles(lmEvalSamples, edit(lmEvalResults, "0.5,", "0.6,"))},
		"inspect":   {{"t": edit(inspectDocument, `"I"`, `"C"`)}, {"t": edit(inspectDocument, "0.125", "0.2394")}},
		"promptfoo": {{"t": edit(promptfooDocument, `"success": false`, `"success": true`)}, {"t": edit(promptfooDocument, "0.5", "1")}},
		"swe-bench": {{"t": edit(sweBenchReport, `-1"]`, `-1", "o__r-4"]`)}, {"t": edit(sweBenchReport, ": 4", ": 2")}},
		"junit":     {{"t": edit(junitReport, `<testcase name="a"/>`, "")}, {"t": edit(junitReport, "<failure>SECRET</failure>", "")}, {"t": edit(junitReport, "<skipped/>", "")}},
	} {
		for i, files := range logs {
			if _, err := readLog(t, Options{Format: format}, files, "x"); !errors.Is(err, ErrAggregateMismatch) {
				t.Errorf("%s, log %d: %v", format, i, err)
			}
		}
	}
}

func TestIncompleteLogIsRejected(t *testing.T) {
	firstLine, _, _ := strings.Cut(lmEvalSamples, "\n")
	limited := newLMEvalFiles(lmEvalSamples, strings.Replace(lmEvalResults, `"original": 2`, `"original": 9`, 1))
	for _, test := range []struct {
		format, expected string
		files            fileContents
	}{
		{"lm-eval", "--limit", limited},
		{"lm-eval", "no samples", fileContents{"t": lmEvalResults}},
		{"lm-eval", "different numbers", fileContents{"t": lmEvalSamples + strings.Replace(firstLine, "last", "first", 1)}},
		{"lm-eval", "repeats", fileContents{"t": lmEvalSamples + firstLine}},
		{"lm-eval", "same task", fileContents{"t/a": lmEvalSamples, "t/b": lmEvalSamples}},
		{"inspect", "cancelled", fileContents{"t": strings.Replace(inspectDocument, "success", "cancelled", 1)}},
		{"inspect", "3 of its 4", fileContents{"t": strings.Replace(inspectDocument, inspectSamples[2]+",", "", 1)}},
		{"inspect", "did not finish", fileContents{"t": buildInspectArchive(t, "_journal/start.json")}},
		{"promptfoo", "3 of the 4", fileContents{"t": strings.Replace(promptfooDocument, "[{}", "[{}, {}", 1)}},
		{"swe-bench", "repeats", fileContents{"t": strings.Replace(sweBenchReport, "o__r-2", "o__my-repo-1", 1)}},
		{"junit", "no name", fileContents{"t": `<testsuite><testcase time="0"/></testsuite>`}},
		{"junit", "outside", fileContents{"t": `<testsuite><testcase name="a"/><error/></testsuite>`}},
		{"junit", "no results", fileContents{"t": `<testsuite/>`}},
		{"trec-qrels", "line 2", fileContents{"t": trecRun}},
		{"trec-run", "line 1", fileContents{"t": "1 Q0 two words 1 0.5 tag\n"}},
		{"trec-run", "line 1", fileContents{"t": "1 Q0 SECRET 1 SECRET tag\n"}},
	} {
		_, err := readLog(t, Options{Format: test.format}, test.files, "x")
		assertInputError(t, err, test.expected)
	}
	if _, err := readLog(t, Options{Format: "lm-eval", HasSameRows: true}, limited, "task"); err != nil {
		t.Errorf("a subset that same_rows fixes: %v", err)
	}
	for format, content := range map[string]string{"lm-eval": firstLine, "inspect": inspectDocument, "promptfoo": promptfooDocument, "swe-bench": sweBenchReport, "junit": junitReport} {
		for length := 0; length < len(content); length += 13 {
			_, err := readLog(t, Options{Format: format}, fileContents{"t": content[:length]}, "x")
			assertInputError(t, err, "")
		}
	}
}

// fuzzPreset reads each input as the last file of a directory that also has otherFiles.
func fuzzPreset(f *testing.F, format, columns string, otherFiles fileContents, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		files := fileContents{"t/z": content}
		maps.Copy(files, otherFiles)
		if _, err := DetectFormat(t.Context(), sourcetest.NewSnapshot(files), "t/z"); input.IgnoreError(err) != nil {
			t.Fatal(err)
		}
		got, err := readLog(t, Options{Format: format}, files, columns)
		if inputErr, ok := input.AsError(err); ok && inputErr.Path != "" {
			return
		} else if err != nil {
			t.Fatal(err)
		}
		for _, column := range got.Columns {
			if rowCount := len(listCells(column)); rowCount != got.RowCount {
				t.Fatalf("%s has %d of %d rows", column.Name, rowCount, got.RowCount)
			}
		}
	})
}

func FuzzLMEval(f *testing.F) {
	files := newLMEvalFiles(lmEvalSamples, "")
	delete(files, "t/results.json")
	fuzzPreset(f, "lm-eval", "task doc_id exact_match completion doc.topic", files, lmEvalSamples, lmEvalResults)
}

func FuzzInspect(f *testing.F) {
	fuzzPreset(f, "inspect", "id score completion metadata.k.0", nil, inspectDocument, buildInspectArchive(f, "header.json"))
}

func FuzzPromptfoo(f *testing.F) {
	fuzzPreset(f, "promptfoo", "test trial success completion vars.a", nil, promptfooDocument, strings.ReplaceAll(promptfooResults, ",\n", "\n"))
}

func FuzzSWEBench(f *testing.F) {
	fuzzPreset(f, "swe-bench", "instance_id repo resolved", nil, sweBenchReport)
}

func FuzzJUnit(f *testing.F) { fuzzPreset(f, "junit", "name trial passed time file", nil, junitReport) }

func FuzzTREC(f *testing.F) { fuzzPreset(f, "trec-run", "query item score", nil, trecRun, trecQrels) }
