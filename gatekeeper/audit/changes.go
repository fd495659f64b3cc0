package audit

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// maxRebaseDuration bounds the committer times of one rebase merge, which commits them all at once.
const maxRebaseDuration = 10 * time.Minute

// replayedChange is the result of replaying the commits of a merge.
type replayedChange struct {
	merge
	result  *report.Report
	verdict report.Verdict
	reason  string
}

// replayChanges replays merges in order, and adds them to a.result.
func (a *auditor) replayChanges(ctx context.Context, merges []merge) error {
	previous := &report.Report{}
	for len(merges) > 0 {
		change, err := a.replayMerge(ctx, merges[0])
		if err == nil && change.verdict == report.Blocked {
			change, err = a.joinRebasedCommits(ctx, change, merges)
		}
		if err == nil {
			err = a.addChange(ctx, change, previous)
		}
		if err != nil {
			return err
		}
		previous = change.result
		for len(merges) > 0 && merges[0].last <= change.last {
			merges = merges[1:]
		}
		a.advanceProgress(change.last - change.first + 1)
	}
	return nil
}

func (a *auditor) replayMerge(ctx context.Context, m merge) (replayedChange, error) {
	request := gatekeeper.Request{Data: a.Data, BaseData: a.BaseData, Key: a.Key.ToDecrypter()}
	if m.entry != nil {
		request = m.entry.recording.request
		// The entry's replay verifies the query budget and the artifact's age, which depend on the time of its check.
		request.Ledger, request.Untrusted, request.ArtifactBase = nil, false, ""
		// Without redaction, the claims of a run on a hidden table would be compared for the first time.
		request.Redact = slices.ContainsFunc(m.entry.Report.Runs, func(run report.Run) bool { return run.Withheld })
	}
	request.Base, request.Head, request.Merged = getFirstParent(a.repo.commits[m.first]), a.repo.commits[m.last].ID, true
	result, err := a.checker.Check(ctx, request)
	if err != nil {
		return replayedChange{}, err
	}
	change := replayedChange{merge: m, result: result, verdict: result.Verdict}
	switch {
	case len(result.Contracts) == 0:
		change.verdict, result.Findings = report.NoContract, nil
	case m.entry != nil && result.Verdict != report.Pass:
		return a.explainBlockedMerge(ctx, change, request)
	}
	return change, nil
}

// explainBlockedMerge makes change not replayable if later rules or unknown inputs cause each of its blocking findings.
func (a *auditor) explainBlockedMerge(ctx context.Context, change replayedChange, request gatekeeper.Request) (replayedChange, error) {
	r := change.entry.recording
	result, err := a.checkWithWaivers(ctx, &request, r.entry.RulesRevision)
	if err != nil {
		return change, err
	}
	c := r.newComparison(result)
	if c.hasUnexplainedFinding() {
		return change, nil
	}
	change.result, change.verdict, change.reason = result, report.NotReplayable, r.classifyDifference(c, "", true).reason
	for i, finding := range result.Findings {
		if c.isRevised(finding) && (finding.Severity.IsBlocking() || finding.RatifiedBy == waiverAuthor) {
			result.Findings[i].Severity, result.Findings[i].RatifiedBy = report.Warning, ""
		}
	}
	if c.hasUnknownInput {
		result.Runs = slices.DeleteFunc(result.Runs, func(run report.Run) bool { return !c.hasKnownInputs(run) })
	}
	return change, nil
}

// joinRebasedCommits joins blocked, which is the result of merges[0], with the commits after it until their net
// change passes. It joins only commits that predate the ledger and that one rebase merge could have created.
// If there are none, it returns blocked.
func (a *auditor) joinRebasedCommits(ctx context.Context, blocked replayedChange, merges []merge) (replayedChange, error) {
	firstCommit := a.repo.commits[blocked.first]
	for i, m := range merges[:min(len(merges), maxRebasedCommits)] {
		commit := a.repo.commits[m.last]
		if m.receipt != "" || len(commit.Parents) != 1 || commit.Time.Sub(firstCommit.Time).Abs() > maxRebaseDuration {
			break
		}
		if i == 0 {
			continue
		}
		joinedReplayedChange, err := a.replayMerge(ctx, merge{first: blocked.first, last: m.last})
		if err != nil {
			return blocked, err
		}
		if joinedReplayedChange.verdict != report.Pass {
			continue
		}
		// A commit and its exact revert are not a pull request.
		if changed, err := a.computeMergeChanges(ctx, getFirstParent(firstCommit), commit.ID); err != nil {
			return blocked, err
		} else if len(changed) > 0 {
			var codes []string
			for _, finding := range listBlockingFindings(blocked.result) {
				codes = append(codes, string(finding.Code))
			}
			joinedReplayedChange.reason = fmt.Sprintf("Commit %.7s alone would have been blocked (%s). The %d commits from it to this one pass as one change, so they count as a rebase merge. "+
				"No ledger entry confirms that.", firstCommit.ID, formatCodes(codes), i+1)
			return joinedReplayedChange, nil
		}
	}
	return blocked, nil
}

func formatCodes(codes []string) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(codes))), ", ")
}

func (a *auditor) addChange(ctx context.Context, replayed replayedChange, previous *report.Report) error {
	commit := a.repo.commits[replayed.last]
	change := report.AuditedChange{
		Base: getFirstParent(a.repo.commits[replayed.first]), Commit: commit.ID, Time: commit.Time, Subject: commit.Subject,
		Verdict: replayed.verdict, Reason: replayed.reason, LedgerStatus: replayed.receipt,
	}
	if replayed.entry != nil {
		change.PullNumber = replayed.entry.Pull
	}
	if needsSignature, err := a.requiresSignature(ctx, change.Base); err != nil {
		return err
	} else if needsSignature && (replayed.entry == nil || !replayed.entry.isSigned) {
		change.LedgerStatus = report.Unrecorded
	}
	change.Findings = slices.DeleteFunc(slices.Clone(replayed.result.Findings), func(f report.Finding) bool {
		return !f.Severity.IsBlocking() && f.RatifiedBy == "" && slices.Contains(previous.Findings, f)
	})
	if change.Verdict == report.Blocked || change.LedgerStatus == report.Unrecorded {
		a.result.Verdict = report.Blocked
	}
	a.result.Changes = append(a.result.Changes, change)
	a.extendTimelines(commit, replayed.result, previous)
	return nil
}
