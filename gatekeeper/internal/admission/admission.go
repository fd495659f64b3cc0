// Package admission decides which runs of a change each gate accepts, and scores them.
package admission

import (
	"context"
	"slices"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/amendment"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/change"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/history"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// The limits of one change. A gate without runs counts as one run.
const (
	maxRuns   = 1000
	maxValues = 4 * gate.MaxValues
)

// checker accumulates the result of one call of Check.
type checker struct {
	*change.Change
	histories *history.Reader
	scorer    *Scorer
	result    change.Result
	// acceptedBaselines has the contents that may replace a baseline, because its gate evaluated them in this change.
	acceptedBaselines map[baselineContent]bool
	// unrecorded lists the queries that the ledger does not have.
	unrecorded []*hiddenRun
}

// Check admits and scores each run that c adds, and evaluates each gate without runs.
func Check(ctx context.Context, c *change.Change, histories *history.Reader, scorer *Scorer) (change.Result, error) {
	if findings := checkLimits(c); findings != nil {
		return change.Result{Findings: findings}, nil
	}
	a := &checker{c, histories, scorer, change.Result{Attempts: map[*change.Gate]int{}}, map[baselineContent]bool{}, nil}
	for _, g := range c.Gates {
		a.result.Add(slices.Concat(checkStageChain(c.Gates, g), checkUniqueName(c.Gates, g), checkOverlaps(c.Gates, g))...)
		definition, spec := g.Effective()
		var err error
		switch {
		case !c.IsSelected(g):
		case len(g.AddedRuns) > 0:
			err = a.evaluateAddedRuns(ctx, g)
		case spec == nil || definition.Retired:
		case spec.Runs == "":
			err = a.evaluateWithoutRuns(ctx, g)
		default:
			a.result.Add(checkRunRequired(c, g)...)
		}
		if err == nil {
			err = a.checkNewVersion(ctx, g)
		}
		if err != nil {
			return a.result, err
		}
	}
	if err := a.checkUnrecordedQueries(); err != nil {
		return a.result, err
	}
	if err := a.checkAddedTables(ctx); err != nil {
		return a.result, err
	}
	err := a.checkBaselines(ctx)
	return a.result, err
}

// checkLimits limits the total work of c. A gate's own limits apply to one run.
func checkLimits(c *change.Change) []report.Finding {
	runCount, valueCount := 0, 0
	for _, g := range c.Gates {
		definition, spec := g.Effective()
		if spec == nil || definition.Retired {
			continue
		}
		count := len(g.AddedRuns)
		if spec.Runs == "" {
			count = 1
		}
		if runCount, valueCount = runCount+count, valueCount+count*spec.CountValues(); runCount > maxRuns || valueCount > maxValues {
			return []report.Finding{newLimitFinding(g)}
		}
	}
	return nil
}

func newLimitFinding(g *change.Gate) report.Finding {
	return g.NewFinding(report.DataInvalid, report.Error, "", "With `%s`, this change exceeds the limit of %d evaluated runs or %d values in total. "+
		"Split it into smaller pull requests.", g.Latest().Name, maxRuns, maxValues)
}

// countValues returns the number of values in the runs that have been scored.
func (a *checker) countValues() (count int) {
	for _, run := range a.result.Runs {
		count += len(run.Values)
	}
	return count
}

// evaluateWithoutRuns evaluates a gate that has no `runs`, which applies to every change.
// If the gate may not read its inputs, AuthorizeGates has reported that.
func (a *checker) evaluateWithoutRuns(ctx context.Context, g *change.Gate) error {
	_, spec := g.Effective()
	if a.NewSources(g, spec, "").IsRestricted(ctx, spec.ListRefs("")) {
		return nil
	}
	selected, open, err := a.checkEarlierStage(ctx, g, spec, "")
	if err != nil || !open {
		return err
	}
	run, findings, err := a.scoreRun(ctx, g, "", selected)
	if err != nil {
		return err
	}
	run.Unchanged = !g.IsLockedOrFlipped() && hasUnchangedInputs(a.Change, spec)
	for i, finding := range findings {
		if finding.Code == report.GateFailed && finding.Severity.IsBlocking() && run.Unchanged {
			findings[i].Severity, findings[i].Subject = report.Warning, ""
			findings[i].Message += " The base fails in the same way and this change modifies none of the gate's inputs, so it is not blocked."
		}
	}
	a.result.Add(checkStaleCandidate(a.Change, g)...)
	a.result.Add(adviseReferenceUpdate(a.Change, g, &run)...)
	a.result.Add(findings...)
	a.result.Runs = append(a.result.Runs, run)
	return nil
}

// scoreRun scores one run of the change, and counts the pins that scoring verified.
func (a *checker) scoreRun(ctx context.Context, g *change.Gate, path, selected string) (report.Run, []report.Finding, error) {
	definition, spec := g.Effective()
	// checkLimits cannot count the groups that come from frozen tables.
	if !spec.IsBound() && a.countValues() > maxValues {
		return report.Run{Gate: definition.Name, Run: path, Verdict: report.Errored}, []report.Finding{newLimitFinding(g)}, nil
	}
	run, findings, err := a.scoreOrQuery(ctx, g, change.NewJob(definition, spec, path, selected))
	if err == nil {
		err = a.escalateMissingBaselines(ctx, g, &run, findings)
	}
	if err == nil {
		err = a.checkUnfrozenColumns(ctx, g, &run)
	}
	for i, finding := range findings {
		// An exception covers one candidate.
		if finding.Code == report.GateFailed && finding.Severity == report.NeedsRatification {
			findings[i].Subject = a.ComputeSubject(finding, change.ListInputFields(&run)...)
		}
	}
	a.recordCandidates(g, spec, &run)
	pins := spec.Pins()
	for _, file := range run.Inputs {
		if pin := pins[file.Path]; pin != "" && !file.AtBase {
			delete(pins, file.Path)
			a.result.Digests.RecordResult(pin == file.SHA256)
		}
	}
	return run, findings, err
}

// hasUnchangedInputs reports whether spec provably reads the same bytes as on the base.
func hasUnchangedInputs(c *change.Change, spec *gate.Spec) bool {
	pins := spec.Pins()
	return !slices.ContainsFunc(spec.ListInputFiles(""), func(path string) bool {
		return c.IsModified(path) || !c.Head.Files.HasInput(path) && pins[path] == ""
	})
}

// checkOverlaps warns if the new gate g may replace another, which would discard that gate's
// attempt count and failures.
func checkOverlaps(gates []*change.Gate, g *change.Gate) (findings []report.Finding) {
	if g.Kind != amendment.Locked || g.HeadSpec == nil {
		return nil
	}
	for _, other := range gates {
		switch {
		case other.BaseSpec == nil || other.After == nil:
		case other.Latest().Retired:
			findings = append(findings, g.NewFinding(report.LockAdded, report.Warning, "", "`%s` is locked while `%s` is retired. If it replaces that gate, "+
				"review the two together: the earlier attempts and verdicts do not carry over.", g.After.Name, other.Before.Name))
		case change.IsRun(other.BaseSpec, g.HeadSpec.Runs) || change.IsRun(g.HeadSpec, other.BaseSpec.Runs):
			findings = append(findings, g.NewFinding(report.LockAdded, report.Warning, "", "The `runs` of `%s` overlap those of `%s`. Such a run must satisfy both gates. "+
				"To replace a gate, amend it instead.", g.After.Name, other.Before.Name))
		}
	}
	return findings
}
