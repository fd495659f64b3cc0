package comment_test

import (
	"strings"
	"testing"

	"github.com/gatekeeper/gatekeeper/comment"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

func TestHeadlineSummarizesEachVerdict(t *testing.T) {
	newRun := func(path string, verdict report.Outcome, basis report.Basis) report.Run {
		rule := report.Rule{Name: "quality", Verdict: verdict, Bounds: []report.Bound{{Basis: basis, Verdict: verdict}}}
		return report.Run{Gate: "model", Run: path, Verdict: verdict, Rules: []report.Rule{rule}}
	}
	newFinding := func(code report.Code, severity report.Severity) report.Finding {
		return report.Finding{Code: code, Severity: severity, Gate: "model", Path: "gates.yaml"}
	}
	passedRun, failedRun := newRun("a.json", report.Passed, report.Recomputed), newRun("b.json", report.Failed, report.Recomputed)
	type runs = []report.Run
	type findings = []report.Finding
	for expected, r := range map[string]report.Report{
		"✓ Passed: model meets its rule":                              {Verdict: report.Pass, Runs: runs{passedRun}},
		"✓ Passed: model meets its rule, on values taken as reported": {Verdict: report.Pass, Runs: runs{newRun("a.json", report.Passed, report.AsReported)}},
		"✓ Passed: 2 runs meet every rule, partly on values taken as reported": {
			Verdict: report.Pass, Runs: runs{passedRun, newRun("b.json", report.Passed, report.AsReported)},
		},
		"! May merge as evidence, not as a pass: model fails its rule":         {Verdict: report.Pass, Runs: runs{passedRun, failedRun}},
		"! May merge with a warning, not as a pass: model fails its rule":      {Verdict: report.Pass, Runs: runs{newRun("", report.Failed, report.Recomputed)}},
		"! May merge as evidence, not as a pass: model could not be evaluated": {Verdict: report.Pass, Runs: runs{newRun("a.json", "", report.Recomputed)}},
		"! Nothing enforced: no gate is locked":                                {Verdict: report.Pass, Gates: []report.Gate{{Status: report.Draft}}, Runs: runs{passedRun}},
		"• No run evaluated: nothing blocks this change":                       {Verdict: report.Pass},
		"• No run evaluated: model is now locked":                              {Verdict: report.Pass, Findings: findings{newFinding(report.LockAdded, report.Notice)}},
		"✗ Blocked":                       {Runs: runs{passedRun}},
		"✗ Blocked: model fails its rule": {Verdict: report.Blocked, Runs: runs{passedRun, failedRun}, Findings: findings{newFinding(report.GateFailed, report.Error)}},
		"✗ Blocked: the lock on model was changed (and 1 more problem)": {
			Verdict: report.Blocked, Runs: runs{failedRun}, Findings: findings{newFinding(report.GateFailed, report.Error), newFinding(report.LockChanged, report.Error)},
		},
		"» Blocked until ratified: the settings are loosened": {Verdict: report.Blocked, Findings: findings{newFinding(report.SettingsLoosened, report.NeedsRatification)}},
		"✗ Blocked: new.code (and 1 more problem)": {
			Verdict: report.Blocked, Findings: findings{newFinding(report.SettingsLoosened, report.NeedsRatification), newFinding("new.code", report.Error)},
		},
	} {
		if r.Gates == nil {
			r.Gates = []report.Gate{{Name: "model", Status: report.Scored}}
		}
		if got, _, _ := strings.Cut(comment.RenderText(&r, comment.TextOptions{}), "\n"); got != expected || !strings.HasSuffix(got, " "+comment.FormatHeadline(&r)) {
			t.Errorf("got %s (%s)\nexpected %s", got, comment.FormatHeadline(&r), expected)
		}
	}
}
