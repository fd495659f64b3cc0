package gatekeeper

import (
	"slices"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/change"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// newReport returns an empty report, which is blocked until setVerdict passes it.
func newReport(request Request) *report.Report {
	var origins report.Origins
	if request.RestrictData || request.Artifact != nil || request.BaseArtifact != nil {
		origins = report.Origins{
			HasData: request.Data != nil, HasBaseData: request.BaseData != nil, HasArtifact: request.Artifact != nil, HasBaseArtifact: request.BaseArtifact != nil,
			IsRestricted: request.RestrictData, ArtifactBase: request.ArtifactBase,
		}
	}
	return &report.Report{
		Format: report.Format, Version: Version(), Verdict: report.Blocked, Base: request.Base, Head: request.Head,
		Uncommitted: request.WorkingTree != "" && request.WorkingTree != request.Head, Origins: origins, Redacted: request.Redact,
	}
}

// mergeResult adds the result of one step to r, and applies c's ratifications to its findings.
func mergeResult(r *report.Report, c *change.Change, result change.Result) {
	for _, finding := range result.Findings {
		finding, ratification := c.ApplyRatification(finding)
		r.Findings = append(r.Findings, finding)
		if ratification != nil && !slices.ContainsFunc(r.Ratifications, func(listed report.Ratification) bool { return slices.Contains(listed.Subjects, finding.Subject) }) {
			r.Ratifications = append(r.Ratifications, *ratification)
		}
	}
	r.Dependencies.Paths = append(r.Dependencies.Paths, result.PinnedPaths...)
	r.Locks.Add(result.Locks)
	r.Derivations.Add(result.Derivations)
	r.Digests.Add(result.Digests)
	r.Gates = append(r.Gates, result.Gates...)
	r.Amendments = append(r.Amendments, result.Amendments...)
	r.Runs = append(r.Runs, result.Runs...)
	for g, attemptCount := range result.Attempts {
		_, spec := g.Effective()
		for i, listedGate := range r.Gates {
			if spec != nil && g.After != nil && listedGate.Path == g.After.Path && listedGate.Name == g.After.Name {
				r.Gates[i].Attempts, r.Gates[i].AttemptsAllowed = attemptCount, spec.Attempts
			}
		}
	}
}

// setVerdict passes r if none of its findings blocks.
func setVerdict(r *report.Report, c *change.Change) {
	r.DefaultTip, r.ProtectedTips, r.OnlyGates = c.DefaultTip, c.ProtectedTips, c.OnlyGates
	r.Contracts, r.Findings = c.Contracts, report.SortFindings(r.Findings)
	if !slices.ContainsFunc(r.Findings, func(f report.Finding) bool { return f.Severity.IsBlocking() }) {
		r.Verdict = report.Pass
	}
}
