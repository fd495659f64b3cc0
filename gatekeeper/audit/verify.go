package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/ledger"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// replayResult is the status of an entry under one recording.
type replayResult struct {
	status    report.EntryStatus
	reason    string
	recording *recording
}

// replayEntry verifies a verdict, ratification or rerun entry whose commits are available.
func (a *auditor) replayEntry(ctx context.Context, entry *ledger.Entry) (best replayResult, err error) {
	// A command's entry lists no inputs. They are those of one of the verdicts on the same commits.
	verdicts := a.verdictsByCommits[[2]string{entry.Base, entry.Head}]
	if entry.Kind == ledger.KindVerdict {
		verdicts = []*report.Report{entry.Report}
	} else if verdicts == nil {
		verdicts = []*report.Report{{}}
	}
	for _, verdict := range verdicts {
		result, err := a.replayRecording(ctx, entry, verdict, true)
		if err != nil || result.status == report.EntryVerified {
			return result, err
		}
		if result.recording.files.FindUnknownFile() != (source.RecordedFile{}) && (a.Data != nil || a.BaseData != nil) {
			// The local directories may have a file that the recorded check lacked.
			if strict, err := a.replayRecording(ctx, entry, verdict, false); err != nil || strict.status == report.EntryVerified {
				return strict, err
			}
		}
		if best.status != report.EntryNotReplayable {
			best = result
		}
	}
	if best.status == report.EntryRefuted && entry.Version != gatekeeper.Version() {
		best.reason += fmt.Sprintf(" The entry was written by version %.40s; replay it with that version too.", entry.Version)
	}
	return best, nil
}

func (a *auditor) replayRecording(ctx context.Context, entry *ledger.Entry, verdict *report.Report, readsUnrecorded bool) (replayResult, error) {
	r, err := a.newRecording(ctx, entry, verdict, readsUnrecorded)
	if err != nil {
		return replayResult{}, err
	}
	if r.sealedPath, err = a.findSealedInput(ctx, entry.Base, verdict); err != nil {
		return replayResult{}, err
	}
	return map[ledger.Kind]func(context.Context, *recording) (replayResult, error){
		ledger.KindVerdict: a.replayVerdict, ledger.KindRatification: a.replayRatification, ledger.KindRerun: a.replayRerun,
	}[entry.Kind](ctx, r)
}

// classifyDifference returns the result for a replay that differs from its entry. isExplained is set if c has no contradiction.
func (r *recording) classifyDifference(c comparison, difference string, isExplained bool) replayResult {
	switch {
	case !isExplained:
		return replayResult{report.EntryRefuted, difference, r}
	case c.hasUnknownInput && (!c.hasOlderRules() || !slices.ContainsFunc(c.replayed.Findings, c.isRevised)):
		return replayResult{report.EntryNotReplayable, r.describeUnknownInput(), r}
	case c.hasUnknownInput:
		return replayResult{report.EntryNotReplayable, c.describeRevision(r.entry.Version) + " " + r.describeUnknownInput(), r}
	}
	return replayResult{report.EntryNotReplayable, c.describeRevision(r.entry.Version), r}
}

func (a *auditor) replayVerdict(ctx context.Context, r *recording) (replayResult, error) {
	request := r.request
	replayedReport, err := a.checker.Check(ctx, request)
	if err != nil {
		return replayResult{}, err
	}
	difference := describeDifference(r.verdict, replayedReport)
	if difference == "" {
		return replayResult{report.EntryVerified, "", r}, nil
	}
	if replayedReport, err = a.checkWithWaivers(ctx, &request, r.entry.RulesRevision); err != nil {
		return replayResult{}, err
	}
	c := r.newComparison(replayedReport)
	return r.classifyDifference(c, difference, !c.hasContradiction()), nil
}

func (a *auditor) replayRatification(ctx context.Context, r *recording) (replayResult, error) {
	request := r.request
	request.AssumeRatified = true
	replayedReport, err := a.checker.Check(ctx, request)
	if err != nil {
		return replayResult{}, err
	}
	unmatched := slices.DeleteFunc(slices.Clone(r.entry.Ratification.Subjects), func(subject string) bool {
		return slices.ContainsFunc(replayedReport.Findings, func(f report.Finding) bool { return f.Subject == subject })
	})
	if len(unmatched) == 0 {
		return replayResult{report.EntryVerified, "", r}, nil
	}
	c := r.newComparison(replayedReport)
	// A subject is a digest, so only the recorded verdict says which finding it belongs to.
	unexplained := slices.DeleteFunc(unmatched, func(subject string) bool {
		return slices.ContainsFunc(r.verdict.Findings, func(f report.Finding) bool { return f.Subject == subject && c.isRelaxed(f) })
	})
	return r.classifyDifference(c, "The entry ratifies a subject that no finding on its head commit has.", len(unexplained) == 0 || c.hasUnknownInput), nil
}

func (a *auditor) replayRerun(ctx context.Context, r *recording) (replayResult, error) {
	request, recordedRerun := r.request, r.entry.Rerun
	// Without the recorded verdict, its ratifications are unknown.
	request.AssumeRatified = r.verdict.Verdict == ""
	checkReport, err := a.checkWithWaivers(ctx, &request, r.entry.RulesRevision)
	if err != nil {
		return replayResult{}, err
	}
	replayedRerun, err := gatekeeper.RerunSeeds(ctx, a.repo, request, recordedRerun.Seeds, recordedRerun.RunFile)
	difference := "The recorded values differ on replay."
	if requestError, isRequestError := errors.AsType[*input.RequestError](err); isRequestError {
		replayedRerun, difference = &report.Rerun{}, requestError.Error()
	} else if err != nil {
		return replayResult{}, err
	} else if slices.EqualFunc(recordedRerun.Results, replayedRerun.Seeds, isSameSeed) {
		return replayResult{report.EntryVerified, "", r}, nil
	}
	c := r.newComparison(checkReport)
	isExplained := c.hasOlderRules() && len(recordedRerun.Results) > 0 && !slices.ContainsFunc(recordedRerun.Results, func(seed report.RerunSeed) bool {
		i := slices.IndexFunc(replayedRerun.Seeds, func(other report.RerunSeed) bool { return hasSameSeedKey(seed, other) })
		if i < 0 {
			return !c.isRejectedByLaterRules(seed.Gate)
		}
		// Revision 1 denies restricted files to diagnostic seeds.
		isDenied := c.revision < report.Revision1 && r.files != nil && len(replayedRerun.Seeds[i].MissingFiles) > 0
		return !c.hasRevisedValues(seed.Gate) && c.contradictsValues(seed.Values, replayedRerun.Seeds[i].Values, !isDenied)
	})
	return r.classifyDifference(c, difference, isExplained || c.hasUnknownInput), nil
}

func hasSameSeedKey(a, b report.RerunSeed) bool {
	return a.Gate == b.Gate && a.Run == b.Run && a.Seed == b.Seed
}

func isSameSeed(recorded, replayed report.RerunSeed) bool {
	if recorded.ValuesSHA256 != "" {
		replayed = ledger.AbridgeSeed(replayed)
	}
	return hasSameSeedKey(recorded, replayed) && recorded.ValuesSHA256 == replayed.ValuesSHA256 &&
		hasSameValues(recorded.Values, replayed.Values)
}
