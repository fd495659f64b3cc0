package audit

import (
	"fmt"
	"slices"

	"github.com/gatekeeper/gatekeeper/gatekeeper/ledger"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// relaxedCodes has, for each rules revision, the codes of the findings that it no longer reports in some cases.
// report.Finding.AddedIn marks the findings that a revision added.
var relaxedCodes = map[report.RulesRevision][]report.Code{
	report.Revision1: {report.ContractInvalid, report.DataInvalid, report.DataRestricted, report.RunNotAllowed, report.RunSelfRescue, report.RunUnproven},
}

const differentRuns = "The recorded run verdicts or values differ on replay."

// describeDifference returns "" if replayed has the verdict, inputs and values of recorded.
// Findings are not compared: messages vary by version, and reachable run commits vary by clone.
func describeDifference(recorded, replayed *report.Report) string {
	if replayed.Verdict != recorded.Verdict {
		return fmt.Sprintf("The recorded verdict is %s, but the replayed verdict is %s.", recorded.Verdict, replayed.Verdict)
	}
	if !slices.EqualFunc(recorded.Runs, replayed.Runs, func(a, b report.Run) bool {
		b = abridgeLike(a, b)
		return a.Gate == b.Gate && a.Run == b.Run && a.Attempt == b.Attempt && hasSameVerdict(a, b) && hasSameInputs(a, b) &&
			a.ValuesSHA256 == b.ValuesSHA256 && hasSameValues(a.Values, b.Values)
	}) {
		return differentRuns
	}
	return ""
}

// abridgeLike abridges replayed if recorded is abridged.
func abridgeLike(recorded, replayed report.Run) report.Run {
	if recorded.ValuesSHA256 == "" {
		return replayed
	}
	return ledger.CompactRun(replayed)
}

func hasSameVerdict(a, b report.Run) bool {
	return a.Verdict == b.Verdict && (a.Selected == nil) == (b.Selected == nil) && (a.Selected == nil || *a.Selected == *b.Selected)
}

func hasSameInputs(recorded, replayed report.Run) bool {
	return slices.EqualFunc(recorded.Inputs, replayed.Inputs, func(a, b report.Input) bool {
		if a.Origin == "" {
			b.Origin = ""
		}
		return a == b
	})
}

// comparison tests whether the differences between a recorded and a replayed report have one of two causes: rules that
// were revised after the entry was written, or inputs that are unknown. Any other difference is a contradiction.
type comparison struct {
	// replayed is a result of checkWithWaivers.
	recorded, replayed *report.Report
	revision           report.RulesRevision
	hasUnknownInput    bool
}

func (r *recording) newComparison(replayed *report.Report) comparison {
	return comparison{r.verdict, replayed, r.entry.RulesRevision, r.describeUnknownInput() != ""}
}

func (c comparison) hasOlderRules() bool { return c.revision < report.CurrentRulesRevision }

// isRelaxed reports whether a revision after c.revision no longer reports some findings with the code of f.
func (c comparison) isRelaxed(f report.Finding) bool {
	for revision, codes := range relaxedCodes {
		if revision > c.revision && slices.Contains(codes, f.Code) {
			return true
		}
	}
	return false
}

// hasContradiction reports whether some difference has neither cause.
func (c comparison) hasContradiction() bool {
	if !c.hasOlderRules() && !c.hasUnknownInput {
		return true
	}
	recordedBlockers := listBlockingFindings(c.recorded)
	switch {
	case c.recorded.Verdict == report.Pass:
		if c.hasUnexplainedFinding() {
			return true
		}
	case c.recorded.Verdict != report.Blocked, len(recordedBlockers) == 0:
		return true
	case c.replayed.Verdict == report.Pass && !c.hasUnknownInput:
		if slices.ContainsFunc(recordedBlockers, func(f report.Finding) bool { return !c.isRelaxed(f) && !c.hasRevisedValues(f.Gate) }) {
			return true
		}
	}
	unmatchedRuns := slices.Clone(c.recorded.Runs)
	for _, run := range c.replayed.Runs {
		var recordedRun *report.Run
		if i := slices.IndexFunc(unmatchedRuns, func(other report.Run) bool { return other.Gate == run.Gate && other.Run == run.Run }); i >= 0 {
			recordedRun = new(unmatchedRuns[i])
			unmatchedRuns = slices.Delete(unmatchedRuns, i, i+1)
		}
		if c.contradictsRun(recordedRun, run) {
			return true
		}
	}
	return !c.hasUnknownInput && slices.ContainsFunc(unmatchedRuns, func(run report.Run) bool { return !c.isRejectedByLaterRules(run.Gate) })
}

func listBlockingFindings(r *report.Report) []report.Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f report.Finding) bool { return !f.Severity.IsBlocking() })
}

// hasUnexplainedFinding reports whether the replay has a blocking finding that the recorded check must have had too.
func (c comparison) hasUnexplainedFinding() bool {
	return slices.ContainsFunc(listBlockingFindings(c.replayed), func(f report.Finding) bool {
		return !c.isRevised(f) && (!c.hasUnknownInput || !c.mayDependOnUnknownInput(f))
	})
}

// isRevised reports whether f is a replayed finding that the rules of c.revision could not give.
func (c comparison) isRevised(f report.Finding) bool {
	return f.Since > c.revision || (f.Code == report.GateFailed || f.Code == report.RunMisreported) && c.hasRevisedValues(f.Gate)
}

func (c comparison) hasRevisedValues(gate string) bool {
	return slices.ContainsFunc(c.replayed.Runs, func(run report.Run) bool { return run.Gate == gate && run.Since > c.revision })
}

// isRejectedByLaterRules reports whether the definition or the data of gate is invalid only since a later revision.
func (c comparison) isRejectedByLaterRules(gate string) bool {
	return slices.ContainsFunc(c.replayed.Findings, func(f report.Finding) bool {
		return f.Gate == gate && f.Since > c.revision && (f.Code == report.ContractInvalid || f.Code == report.DataInvalid)
	})
}

func (c comparison) hasBlockingFinding(gate string, codes ...report.Code) bool {
	return slices.ContainsFunc(c.replayed.Findings, func(f report.Finding) bool {
		return f.Gate == gate && f.Severity.IsBlocking() && slices.Contains(codes, f.Code)
	})
}

// mayDependOnUnknownInput reports whether a missing or different external file can cause f, or change its subject.
func (c comparison) mayDependOnUnknownInput(f report.Finding) bool {
	switch f.Code {
	case report.DigestMissing, report.DigestMismatch, report.DataRestricted, report.DocumentMismatch:
		return true
	case report.DataInvalid, report.DataNoBase, report.RunUnproven,
		report.RunNotAllowed, report.HoldoutPending, report.HoldoutExhausted, report.HoldoutUnavailable:
		return f.Gate != ""
	case report.RunSelfRescue:
		// The error of adding a run together with a lock or a flip depends only on git.
		return !slices.ContainsFunc(c.replayed.Findings, func(other report.Finding) bool { return other.Gate == f.Gate && other.Code == report.LockAdded }) &&
			!slices.ContainsFunc(c.replayed.Amendments, func(a report.Amendment) bool { return a.Gate == f.Gate && a.Step == report.Applied })
	case report.GateFailed, report.RunMisreported, report.DataFrozen, report.DataRegrouped, report.EvidenceChanged:
		return f.Gate != "" && (f.Severity == report.NeedsRatification || c.hasBlockingFinding(f.Gate, report.RunNotAllowed) ||
			slices.ContainsFunc(c.replayed.Runs, func(run report.Run) bool { return run.Gate == f.Gate && !c.hasKnownInputs(run) }))
	}
	return false
}

// hasKnownInputs reports whether the gated values of a replayed run depend only on git and on recorded files.
func (c comparison) hasKnownInputs(run report.Run) bool {
	// An earlier stage with other inputs may pass another selection to the run.
	if !run.Verdict.IsKnown() || c.hasBlockingFinding(run.Gate, report.RunNotAllowed, report.RunUnproven) {
		return false
	}
	if recordedRun := ledger.FindRun(c.recorded, run.Gate, run.Run); recordedRun != nil && hasSameInputs(*recordedRun, abridgeLike(*recordedRun, run)) {
		return true
	}
	// A candidate is compared with itself if its baseline is missing.
	if slices.ContainsFunc(c.replayed.Findings, func(f report.Finding) bool { return f.Gate == run.Gate && f.Code == report.DataNoBase }) {
		return false
	}
	recordedFiles := listRecordedFiles(c.recorded)
	return !slices.ContainsFunc(run.Inputs, func(file report.Input) bool {
		return file.External && !slices.Contains(recordedFiles, toRecordedFile(file))
	})
}

// contradictsRun compares a replayed run with its record, which is nil if the entry has none.
func (c comparison) contradictsRun(recorded *report.Run, replayed report.Run) bool {
	if recorded == nil && c.recorded.Verdict == report.Pass {
		return true
	}
	if replayed.Since > c.revision || c.hasUnknownInput && !c.hasKnownInputs(replayed) {
		return false
	}
	mayBeUnscored := c.recorded.Verdict != report.Pass && (c.hasUnknownInput || slices.ContainsFunc(listBlockingFindings(c.recorded), c.isRelaxed))
	if recorded == nil {
		return !mayBeUnscored
	}
	isRejected := !replayed.Verdict.IsKnown() && c.isRejectedByLaterRules(replayed.Gate)
	if isRejected && recorded.Verdict == report.Passed && slices.ContainsFunc(replayed.Rules, func(rule report.Rule) bool { return rule.Verdict == report.Failed }) {
		return true
	}
	isComplete := !isRejected && (recorded.Verdict.IsKnown() || !mayBeUnscored)
	replayed = abridgeLike(*recorded, replayed)
	switch {
	// The attempt number comes from the merged history, which revision 1 reads differently.
	case recorded.Attempt != replayed.Attempt && c.revision >= report.Revision1, isComplete && !hasSameVerdict(*recorded, replayed):
		return true
	case isComplete && !c.hasUnknownInput && (!hasSameInputs(*recorded, replayed) || recorded.ValuesSHA256 != replayed.ValuesSHA256):
		return true
	}
	return c.contradictsValues(recorded.Values, replayed.Values, isComplete)
}

// contradictsValues reports whether a number differs. If isComplete is set, each recorded number and each
// gated number must also be in both lists. Ungated values are ignored if an input is unknown.
func (c comparison) contradictsValues(recorded, replayed []report.Value, isComplete bool) bool {
	recordedNumbers, replayedNumbers := c.indexNumbers(recorded), c.indexNumbers(alignApproximateValues(recorded, replayed))
	for key, number := range recordedNumbers {
		if other, exists := replayedNumbers[key]; exists && other != number || !exists && isComplete {
			return true
		}
	}
	for key := range replayedNumbers {
		if _, exists := recordedNumbers[key]; !exists && isComplete && key.isGated {
			return true
		}
	}
	// A duplicate must not hide a forged value.
	return slices.ContainsFunc(recorded, func(v report.Value) bool {
		number, exists := recordedNumbers[newNumberKey(v, false)]
		return exists && number != v.Recomputed
	})
}

type numberKey struct {
	value               string
	isGated, isReported bool
}

func newNumberKey(v report.Value, isReported bool) numberKey {
	seed := -1
	if v.Seed != nil {
		seed = *v.Seed
	}
	return numberKey{fmt.Sprintf("%q %d %#v", v.Metric, seed, map[string]any(v.Group)), v.Gated, isReported}
}

func (c comparison) indexNumbers(values []report.Value) map[numberKey]report.Number {
	numbers := map[numberKey]report.Number{}
	for _, v := range values {
		if c.hasUnknownInput && !v.Gated {
			continue
		}
		if v.Recomputed.IsFinite() {
			numbers[newNumberKey(v, false)] = v.Recomputed
		}
		if v.Reported.IsFinite() {
			numbers[newNumberKey(v, true)] = v.Reported
		}
	}
	return numbers
}

// describeRevision returns the reason for an entry or a change that replays differently under the current rules.
func (c comparison) describeRevision(version string) string {
	var codes []string
	for _, f := range c.replayed.Findings {
		if c.isRevised(f) && (f.Severity.IsBlocking() || f.RatifiedBy == waiverAuthor) {
			codes = append(codes, string(f.Code))
		}
	}
	reason := fmt.Sprintf("The entry was written by an older version (%.40s, rules revision %d), and replays differently because a defect has since been fixed.", version, c.revision)
	if codes != nil {
		reason += fmt.Sprintf(" The current rules also report %s.", formatCodes(codes))
	}
	return reason + " Replay it with that version."
}
