package diagnose_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/gatekeeper/diagnose"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

func TestExplanationEqualsScikitLearn(t *testing.T) {
	sources, job := findJob(t, map[string]string{
		"gates.yaml": panelGate, "real.csv.gz": readTestdata(t, "real.csv.gz"), "runs/a/run.json": "{}",
		"runs/a/candidate.csv.gz": readTestdata(t, "forgetful.csv.gz"), "runs/b/candidate.csv.gz": readTestdata(t, "heavy-tail.csv.gz"),
	}, "runs/a/run.json")
	e, err := diagnose.Explain(t.Context(), sources, diagnose.ExplainRequest{Job: job, Other: "runs/b/run.json"})
	if err != nil {
		t.Fatal(err)
	}
	got, expected := map[string]float64{"all": e.AUC, "other": e.Comparison.AUC, "between": e.Comparison.BetweenRunsAUC}, loadOracle(t).Explanation
	for _, subset := range slices.Concat(e.Columns, e.Pairs) {
		got[strings.Join(subset.Columns, " ")] = subset.AUC
	}
	for _, rounded := range e.Rounding {
		got[fmt.Sprint(rounded.Step)] = rounded.AUC
	}
	for name, auc := range expected.AUCs {
		assertNear(t, "the AUC of "+name, got[name], auc)
	}
	for i, statistics := range expected.Profiles {
		p := e.Profiles[i]
		for name, value := range map[string]report.Number{"rows": report.Number(p.RowCount), "median": p.Quantiles[2], "positive": p.PositiveFraction, "persistence": p.LogAutocorrelation} {
			assertNear(t, p.Name+" "+name, float64(value), statistics[name])
		}
	}
	assertNear(t, "the fraction of round values", float64(e.Heaping[0].Round.Candidate), expected.Round)
	assertNear(t, "the fraction of distinct values", float64(e.Heaping[0].Distinct.Candidate), expected.Distinct)
	if e.Reference.Kind != report.TrainingSplit || e.Profiles[0].Quantiles[0].IsFinite() {
		t.Errorf("got %+v, and a quantile near the end of %+v", e.Reference, e.Profiles[0])
	}
}

const tabularGate = `
gates:
  tabular:
    runs: runs/*/run.json
    tables:
      real: {path: real.csv}
      candidate: {path: "{run}/candidate.csv", same_rows: {as: real, keys: [id]}}
    views: {rows: {values: [x, y]}}
    metrics: {auc: {compute: c2st_auc, view: rows}}
`

// A model maps two independent standard normal variates to a row.
type model func(a, b float64) (x, y float64)

func generateRealRow(a, b float64) (x, y float64) {
	return math.Round(20*math.Exp(a/2)) * 1000, math.Round(20*math.Exp((a+b)/3)) * 1000
}

func transformX(modify func(x, a, b float64) float64) model {
	return func(a, b float64) (x, y float64) {
		x, y = generateRealRow(a, b)
		return modify(x, a, b), y
	}
}

var models = map[report.CauseKind]model{
	report.UpperTail: transformX(func(x, _, _ float64) float64 { return max(x, 4*x-3*30000) }),
	report.LowerTail: transformX(func(x, _, _ float64) float64 { return max(x, 24000-x) }),
	report.Shifted:   transformX(func(x, _, _ float64) float64 { return x + 6000 }),
	report.Rounding:  transformX(func(_, a, _ float64) float64 { return 20000 * math.Exp(a/2) }),
	report.Zeros:     transformX(func(x, _, b float64) float64 { return x * float64(min(1, int(math.Abs(b)*1e6)%4)) }),
	report.Dependence: func(a, b float64) (x, y float64) {
		x, _ = generateRealRow(a, 0)
		_, y = generateRealRow(b*math.Sqrt2, 0)
		return x, y
	},
}

func generateCSV(m model, seed uint64, rows int) string {
	rng, text := rand.New(rand.NewPCG(seed, 0)), []byte("id,x,y\n")
	for id := range rows {
		x, y := m(rng.NormFloat64(), rng.NormFloat64())
		text = fmt.Appendf(text, "%d,%v,%v\n", id, x, y)
	}
	return string(text)
}

// explainRun creates no real.csv unless files contains one, so it fails if the holdout is opened.
func explainRun(t *testing.T, gate string, files map[string]string, modify func(*diagnose.ExplainRequest)) (*report.Explanation, error) {
	t.Helper()
	files["gates.yaml"], files["runs/a/run.json"] = gate, "{}"
	if files["train.csv"] == "" {
		files["train.csv"] = generateCSV(generateRealRow, 1, 1000)
	}
	sources, job := findJob(t, files, "runs/a/run.json")
	request := diagnose.ExplainRequest{Job: job, Against: &diagnose.File{Source: sources.Head.Git, Path: "train.csv"}}
	if files["runs/b/candidate.csv"] != "" {
		request.Other = "runs/b/run.json"
	}
	if modify != nil {
		modify(&request)
	}
	return diagnose.Explain(t.Context(), sources, request)
}

func TestExplainIdentifiesEachDefect(t *testing.T) {
	for kind, m := range models {
		e, err := explainRun(t, tabularGate, map[string]string{"runs/a/candidate.csv": generateCSV(m, 2, 1000)}, nil)
		if err != nil || len(e.Causes) != 1 || e.Causes[0].Kind != kind || e.Causes[0].Columns[0] != "x" {
			t.Errorf("%s: explanation = %+v, %v; expected that one cause, in column x", kind, e, err)
		}
	}
}

func TestExplainComparesTwoRuns(t *testing.T) {
	for expected, pair := range map[report.Similarity][2]model{
		report.NoDefect:         {generateRealRow, generateRealRow},
		report.OnlyFirst:        {models[report.Dependence], generateRealRow},
		report.SameDefect:       {models[report.Dependence], models[report.Dependence]},
		report.DifferentDefects: {models[report.Dependence], models[report.UpperTail]},
	} {
		e, err := explainRun(t, tabularGate, map[string]string{"runs/a/candidate.csv": generateCSV(pair[0], 3, 600), "runs/b/candidate.csv": generateCSV(pair[1], 4, 600)}, nil)
		if err != nil {
			t.Fatal(err)
		}
		if e.Comparison.Similarity != expected {
			t.Errorf("got %+v beside %+v, expected %s", e.Comparison, e.Causes, expected)
		}
	}
}

func TestExplainOneColumnWithoutAClassifier(t *testing.T) {
	gate := strings.NewReplacer("[x, y]", "[x]", "c2st_auc", "tail").Replace(tabularGate)
	e, err := explainRun(t, gate, map[string]string{"runs/a/candidate.csv": generateCSV(models[report.Shifted], 2, 500)}, nil)
	if err != nil {
		t.Fatal(err)
	}
	if e.Metric != "" || len(e.Pairs) > 0 || e.Columns[0].AUC != e.AUC || len(e.Causes) != 1 || e.Profiles[0].PositiveFraction.IsFinite() || e.Profiles[0].Quantiles[2].IsFinite() {
		t.Errorf("explanation = %+v, expected one cause in a single column", e)
	}
}

func TestExplainFitsPairsWithLargestGaps(t *testing.T) {
	names := strings.Split("a b c d e f g h i j k", " ")
	generateWideCSV := func(seed uint64, isCorrelated bool) string {
		rng, text := rand.New(rand.NewPCG(seed, 0)), strings.Join(names, ",")
		for range 120 {
			row := rng.Perm(1000)[:len(names)]
			if isCorrelated {
				row[10] = row[9]
			}
			text += "\n" + strings.ReplaceAll(strings.Trim(fmt.Sprint(row), "[]"), " ", ",")
		}
		return text
	}
	gate := strings.Replace(tabularGate, "x, y", strings.Join(names, ", "), 1)
	e, err := explainRun(t, gate, map[string]string{"train.csv": generateWideCSV(1, true), "runs/a/candidate.csv": generateWideCSV(2, false)}, nil)
	if err != nil {
		t.Fatal(err)
	}
	if len(e.Pairs) != diagnose.MaxPairs || e.PairCount != 55 || len(e.Causes) == 0 || !slices.Equal(e.Causes[0].Columns, []string{"j", "k"}) || !e.Causes[0].AUC.IsFinite() {
		t.Errorf("got %d of %d pairs, and %+v", len(e.Pairs), e.PairCount, e.Causes)
	}
}

func TestExplainPrefersGatedClassifier(t *testing.T) {
	gate := strings.NewReplacer("views: {", "views: {first: {values: [x]}, ", "metrics: {", "metrics: {narrow: {compute: c2st_auc, view: first}, ").Replace(tabularGate)
	for expected, rules := range map[string]string{"auc": "", "narrow": "    rules: {r: {bounds: {narrow: {max: 0.6}}}}"} {
		e, err := explainRun(t, gate+rules, map[string]string{"runs/a/candidate.csv": generateCSV(models[report.Dependence], 2, 300)}, nil)
		if err != nil || e.Metric != expected || len(e.Classifiers) != 1 {
			t.Errorf("got %+v, %v, expected %s", e, err, expected)
		}
	}
}

func TestExplainReadsOnlyCovariatesFromHoldout(t *testing.T) {
	gate := strings.Replace(tabularGate, "values: [x, y]", "values: [x], covariates: [y]", 1)
	candidate := strings.Replace(generateCSV(generateRealRow, 2, 200), "x,y", "x,other", 1)
	var reports []string
	for _, holdoutModel := range []model{generateRealRow, models[report.Shifted]} {
		e, err := explainRun(t, gate, map[string]string{"real.csv": generateCSV(holdoutModel, 2, 200), "runs/a/candidate.csv": candidate}, nil)
		if err != nil || !slices.Equal(e.Reference.CopiedColumns, []string{"y"}) {
			t.Fatalf("explanation = %+v, %v; expected the copied column y", e, err)
		}
		text, _ := report.EncodeJSON(e)
		reports = append(reports, string(text))
	}
	if reports[0] != reports[1] {
		t.Error("the held-out values changed the explanation")
	}
}

func TestExplainRejectsInvalidRequests(t *testing.T) {
	for expected, c := range map[string]struct {
		rows   int
		modify func(*diagnose.ExplainRequest)
	}{
		"Pass --against FILE": {200, func(r *diagnose.ExplainRequest) { r.Against = nil }},
		"holdout included":    {200, func(r *diagnose.ExplainRequest) { r.Against.Path = "real.csv" }},
		"not a c2st_auc":      {200, func(r *diagnose.ExplainRequest) { r.Metric = "other" }},
		"fewer than 100":      {99, nil},
	} {
		_, err := explainRun(t, tabularGate, map[string]string{"real.csv": generateCSV(generateRealRow, 5, 200), "runs/a/candidate.csv": generateCSV(generateRealRow, 2, c.rows)}, c.modify)
		if rejection, ok := errors.AsType[*input.RequestError](err); !ok || !strings.Contains(rejection.Error(), expected) {
			t.Errorf("got %v, expected %q", err, expected)
		}
	}
}
