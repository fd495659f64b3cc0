package commenttest

import (
	"math"

	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

const (
	baseSHA = "4f1c9a7be02d58c3a6417e90bd25f8c1e7a30d64"
	headSHA = "b83e5d0c71fa4926de08c5b3a17f6e42d9c0a851"
)

// NewSamples returns reports, by name, that together cover every part of the scorecard.
func NewSamples() map[string]*report.Report {
	return map[string]*report.Report{
		"failing": NewFailingReport(), "tampered": newTamperedReport(), "amended": newAmendedReport(), "evidence": newEvidenceReport(),
		"selection": newSelectionReport(), "predictions": newPredictionsReport(),
	}
}

func newReport(verdict report.Verdict, gate string, runs ...report.Run) *report.Report {
	return &report.Report{
		Format: report.Format, Version: "1.0.0", Verdict: verdict, Base: baseSHA, Head: headSHA, Runs: runs,
		Locks: report.CheckCounts{Checked: 2}, Digests: report.CheckCounts{Checked: 41}, Derivations: report.CheckCounts{Checked: 8},
		Gates: []report.Gate{
			{Name: gate, Path: "gates.yaml", Line: 2, Status: report.Scored},
			{Name: "protocol", Path: "gates.yaml", Line: 60, Status: report.Locked},
		},
	}
}

func newValue(metric string, group report.Group, gated bool, number float64) report.Value {
	return report.Value{Metric: metric, Group: group, Gated: gated, Basis: report.Recomputed, Recomputed: report.Number(number), Reported: report.NaN()}
}

func newBound(metric string, group report.Group, limits report.Limits, number, margin float64) report.Bound {
	b := report.Bound{
		Metric: metric, Group: group, Limits: limits, Basis: report.Recomputed, Verdict: report.Passed,
		Value: report.Number(number), Reported: report.NaN(), Margin: report.Number(margin),
	}
	if margin < 0 {
		b.Verdict = report.Failed
	}
	return b
}

// parseOutcomes parses symbols, one character per seed: "+" passes and "-" fails.
func parseOutcomes(symbols string) []report.SeedOutcome {
	var seeds []report.SeedOutcome
	for seed, symbol := range symbols {
		seeds = append(seeds, report.SeedOutcome{Seed: seed, Verdict: map[rune]report.Outcome{'+': report.Passed, '-': report.Failed}[symbol]})
	}
	return seeds
}

// NewFailingReport returns a report with a seeded run that fails one rule.
func NewFailingReport() *report.Report {
	run := report.Run{Gate: "earnings", Run: "runs/earnings/third/run.json", Verdict: report.Failed, Attempt: 3, Commit: baseSHA}
	addSeedValues := func(metric string, gated bool, numbers ...float64) {
		for seed, number := range numbers {
			v := newValue(metric, nil, gated, number)
			v.Seed, v.Reported = &seed, v.Recomputed
			run.Values = append(run.Values, v)
		}
	}
	addSeedValues("pairs_c2st", true, 0.5181, 0.5312, 0.5207, 0.5266, 0.5204)
	addSeedValues("autocorr_2y", true, 0.7311, 0.7188, 0.7402, 0.7265, 0.7093)
	addSeedValues("autocorr_10y", true, 0.4812, 0.4733, 0.468996, 0.4591, 0.4507)
	addSeedValues("runs_c2st", false, 0.5611, 0.5702, 0.5498, 0.5655, 0.5581)
	classifier := newBound("pairs_c2st", nil, report.Limits{Max: new(0.53)}, 0.5234, 0.0066)
	classifier.Reported, classifier.Floor, classifier.StandardErrors = 0.5234, &report.Floor{Mean: 0.5086, SD: 0.0071}, new(2.74)
	shortLagBound := newBound("autocorr_2y", nil, report.Limits{Near: new(0.725), Within: new(0.05)}, 0.7402, 0.0348)
	shortLagBound.Reported, shortLagBound.Seeds = 0.7402, parseOutcomes("+++++")
	longLagBound := newBound("autocorr_10y", nil, report.Limits{Near: new(0.539), Within: new(0.07)}, 0.4591, -0.0099)
	longLagBound.Reported, longLagBound.Seeds, longLagBound.StandardErrors = 0.4591, parseOutcomes("++---"), new(-0.44)
	run.Rules = []report.Rule{
		{Name: "classifier", Verdict: report.Passed, OverMean: true, Seeds: parseOutcomes("+-+++"), Bounds: []report.Bound{classifier}},
		{
			Name: "battery", Verdict: report.Failed, SeedsPassed: 2, SeedsRequired: 4, Seeds: longLagBound.Seeds,
			Bounds: []report.Bound{shortLagBound, longLagBound}, PassProbability: &report.PassProbability{SeedCount: 5, Normal: 0.106, Empirical: 0.087},
		},
	}
	run.Inputs = []report.Input{{Table: "real", Path: "panel.csv", SHA256: headSHA + baseSHA[:24], External: true}}
	run.Series = []report.Series{{
		Metric: "pairs_gap", Kind: report.Quantiles, Seed: new(0),
		X: []report.Number{4100, 11800, 20500, 31000, 44800, 67000, 112000},
		Y: []report.Number{3600, 11200, 20900, 32400, 47900, 76500, 139000},
	}}
	r := newReport(report.Blocked, "earnings", run)
	r.Findings = []report.Finding{{
		Code: report.GateFailed, Severity: report.Error, Gate: "earnings", Path: run.Run,
		Message: "Rule `battery` fails. Improve the result and push again.",
	}}
	return r
}

func newTamperedReport() *report.Report {
	r := newReport(report.Blocked, "earnings")
	r.Locks.Failed = 1
	r.Findings = []report.Finding{
		{
			Code: report.EvidenceChanged, Severity: report.NeedsRatification, Path: "runs/earnings/first/run.json",
			Message: "This file is append-only, and was edited. Restore it, or have the edit ratified.",
		},
		{
			Code: report.LockChanged, Severity: report.Error, Gate: "earnings", Path: "gates.yaml", Line: 31,
			Message: "The locked block changed. Restore it, and propose an amendment instead.",
			Before:  "pairs_c2st: {max: 0.53}\n", After: "pairs_c2st: {max: 0.58}\n",
		},
		{Code: report.ContractInvalid, Severity: report.Warning, Path: "gates.yaml", Line: 72, Message: "The key notes appears twice. Remove one."},
	}
	return r
}

func newAmendedReport() *report.Report {
	r := newReport(report.Pass, "earnings")
	r.Findings = []report.Finding{{
		Code: report.AmendmentUnratified, Severity: report.Notice, Gate: "earnings", Path: "gates.yaml", Line: 2,
		Message: "The amendment loosens the gate.", RatifiedBy: "maintainer",
	}}
	r.Ratifications = []report.Ratification{{Author: "maintainer", Head: headSHA, Reason: "Agreed in review."}}
	r.Amendments = []report.Amendment{{
		Gate: "earnings", ID: "wider-battery", Step: report.Applied, Reason: "Real data fails the old bound\non one seed in three.\n",
		Effects: []report.Effect{
			{Kind: report.Tightens, Subject: "classifier: pairs_c2st", Before: "max 0.53", After: "max 0.525"},
			{Kind: report.Loosens, Subject: "battery: autocorr_10y", Before: "within 0.07", After: "within 0.09"},
			{Kind: report.Demotes, Subject: "geometry: runs_c2st", Before: "max 0.55"},
		},
		Reevaluations: []report.Reevaluation{
			{Run: "runs/earnings/third/run.json", Rule: "battery", RecordedVerdict: report.Failed, AmendedVerdict: report.Passed},
			{Run: "runs/earnings/third/run.json", RecordedVerdict: report.Failed, AmendedVerdict: report.Passed},
		},
	}}
	return r
}

// addContrast appends the interval mean ± halfWidth to run.Values and returns its group.
func addContrast(run *report.Run, treatment, scenario string, mean, halfWidth float64) report.Group {
	group := report.Group{"treatment": treatment, "control": "baseline", "scenario": scenario}
	run.Values = append(run.Values, newValue("gain.mean", group, true, mean),
		newValue("gain.low", group, false, mean-halfWidth), newValue("gain.high", group, false, mean+halfWidth))
	return group
}

func newEvidenceReport() *report.Report {
	run := report.Run{
		Gate: "confirmation", Run: "runs/confirmation/second/run.json", Verdict: report.Inconclusive, Attempt: 1,
		Selected: new("planner"), Supersedes: "runs/confirmation/first/run.json", Commit: baseSHA,
	}
	open, maze := addContrast(&run, "planner", "open", 1.9, 0.8), addContrast(&run, "planner", "maze", 0.62, 0.9)
	inconclusiveBound := newBound("gain.relative_se", maze, report.Limits{Above: new(0.25)}, 0.7406, 0.4906)
	inconclusiveBound.InconclusiveIf, inconclusiveBound.Verdict, inconclusiveBound.PairsRequired = true, report.Inconclusive, 211
	run.Rules = []report.Rule{{Name: "primary", Verdict: report.Inconclusive, Bounds: []report.Bound{
		newBound("gain.mean", open, report.Limits{Min: new(0.5)}, 1.9, 1.4),
		newBound("gain.mean", maze, report.Limits{Min: new(0.5)}, 0.62, 0.12),
		inconclusiveBound,
	}}}
	r := newReport(report.Pass, "confirmation", run)
	r.Gates[0].Attempts, r.Gates[0].AttemptsAllowed = 1, 1
	r.Findings = []report.Finding{{
		Code: report.GateFailed, Severity: report.Warning, Gate: "confirmation", Path: run.Run,
		Message: "The run is inconclusive. It merges as evidence.",
	}}
	return r
}

func newSelectionReport() *report.Report {
	run := report.Run{Gate: "development", Run: "runs/development/first/run.json", Verdict: report.Passed, Selected: new("planner")}
	rule := report.Rule{Name: "selection", Verdict: report.Passed}
	for i, arm := range []string{"planner", "ensemble", "greedy"} {
		worstGroupScore := 1.25 - float64(i)/2
		rule.Choices = append(rule.Choices, report.Choice{Name: arm, Eligible: worstGroupScore >= 0.5, WorstGroupScore: report.Number(worstGroupScore)})
		for j, scenario := range []string{"maze", "open"} {
			mean := worstGroupScore + float64(j)/2
			if group := addContrast(&run, arm, scenario, mean, 0.5); arm == *run.Selected {
				rule.Bounds = append(rule.Bounds, newBound("gain.mean", group, report.Limits{Min: new(0.5)}, mean, mean-0.5))
			}
		}
	}
	run.Rules = []report.Rule{rule}
	return newReport(report.Pass, "development", run)
}

func newPredictionsReport() *report.Report {
	reportedBound := newBound("latency_ms", nil, report.Limits{Below: new(40.0)}, 31.5, 8.5)
	reportedBound.Basis = report.AsReported
	undefinedValue := newValue("auc_rare", nil, false, math.NaN())
	undefinedValue.Reason = "the rows contain one class"
	r := newReport(report.Pass, "model", report.Run{
		Gate: "model", Verdict: report.Passed,
		Rules: []report.Rule{{Name: "quality", Verdict: report.Passed, Bounds: []report.Bound{
			newBound("auc", nil, report.Limits{Min: new(0.9)}, 0.9000312, 0.0000312), reportedBound,
		}}},
		Values: []report.Value{
			newValue("auc", nil, true, 0.9000312), newValue("ece", nil, false, 0.031377), undefinedValue,
			{Metric: "latency_ms", Gated: true, Basis: report.AsReported, Recomputed: report.NaN(), Reported: 31.5},
		},
		Series: []report.Series{
			{Metric: "ece", Kind: report.Reliability, X: []report.Number{0.05, 0.24, 0.46, 0.67, 0.93}, Y: []report.Number{0.03, 0.2, 0.49, 0.74, 0.9}},
			{Metric: "drift", Kind: report.Drift, Name: "zoom", X: []report.Number{2019, 2020, 2021}, Y: []report.Number{0.02, 0.41, 0.37}},
			{Metric: "drift", Kind: report.Drift, Name: "house", X: []report.Number{2019, 2020, 2021}, Y: []report.Number{0.01, 0.02, 0.03}},
			{Metric: "drift", Kind: report.Drift, Name: "river", X: []report.Number{2019, 2020, 2021}, Y: []report.Number{0.03, report.NaN(), 0.035}},
			{Metric: "drift", Kind: report.Ranking, Name: "total_z", Labels: []string{"zoom", "mask", "bubble"}, Y: []report.Number{48.211, 31.07, 22.96}},
		},
	})
	r.Gates = append(r.Gates, report.Gate{Name: "fairness", Path: "gates.yaml", Line: 80, Status: report.Draft})
	return r
}

// NewReportWithText returns a report with text in every field that a pull request controls.
func NewReportWithText(text string) *report.Report {
	group := report.Group{text: text}
	misreportedValue := newValue(text, group, true, 0.4)
	misreportedValue.Seed, misreportedValue.Reported, misreportedValue.Misreported, misreportedValue.Reason = new(0), 0.6, true, text
	failedBound := newBound(text, group, report.Limits{Min: new(0.5)}, 0.4, -0.1)
	failedBound.StandardErrors, failedBound.PairsRequired = new(-1.0), 9
	run := report.Run{
		Gate: text, Run: text, Verdict: report.Failed, Selected: &text, Commit: text, Supersedes: text,
		Rules: []report.Rule{{
			Name: text, Verdict: report.Failed, Bounds: []report.Bound{failedBound},
			Choices: []report.Choice{{Name: text}}, PassProbability: &report.PassProbability{SeedCount: 1},
		}},
		Values: []report.Value{misreportedValue}, Diagnostics: []report.Value{misreportedValue},
		Inputs: []report.Input{{Table: text, Path: text, SHA256: baseSHA}},
	}
	addContrast(&run, text, text, 1, 1)
	for _, kind := range []report.SeriesKind{report.Reliability, report.Quantiles, report.Drift, report.Ranking} {
		run.Series = append(run.Series, report.Series{Metric: text, Kind: kind, Name: text, Group: group, Labels: []string{text}, X: []report.Number{1}, Y: []report.Number{1}})
	}
	r := newReport(report.Blocked, text, run)
	r.Gates[0].Path = text
	r.Findings = []report.Finding{{Code: report.LockChanged, Severity: report.Error, Gate: text, Path: text, Message: text, Before: text, After: text, RatifiedBy: text}}
	r.Ratifications = []report.Ratification{{Author: text, Head: headSHA, Reason: text}}
	r.Amendments = []report.Amendment{{
		Gate: text, ID: text, Reason: text, Step: report.Proposed,
		Effects:       []report.Effect{{Kind: report.Changes, Subject: text, Before: text, After: text}},
		Reevaluations: []report.Reevaluation{{Run: text, Rule: text, RecordedVerdict: report.Failed, AmendedVerdict: report.Passed}},
	}}
	return r
}
