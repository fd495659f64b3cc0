package change

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// previewRatifier is the ratifier's name under AssumeRatified.
const previewRatifier = "(preview)"

// ComputeSubject returns a digest of finding, the content of its file, and extraFields.
// A ratification names this digest, so it lapses when any of them changes.
func (c *Change) ComputeSubject(finding report.Finding, extraFields ...string) string {
	fields := slices.Concat([]string{string(finding.Code), finding.Gate}, ListBlobIDs(c.Head.Files, []string{finding.Path}), extraFields)
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", fields)))
}

// ApplyRatification sets the subject of a finding that needs ratification, and makes it a notice
// if it is ratified. It also returns the ratification that applies, if there is one.
func (c *Change) ApplyRatification(finding report.Finding) (report.Finding, *report.Ratification) {
	if finding.Severity != report.NeedsRatification {
		return finding, nil
	}
	if finding.Subject == "" {
		finding.Subject = c.ComputeSubject(finding)
	}
	for i, ratification := range c.Ratifications {
		if slices.Contains(ratification.Subjects, finding.Subject) {
			finding.Severity, finding.RatifiedBy = report.Notice, ratification.Author
			return finding, &c.Ratifications[i]
		}
	}
	if c.AssumeRatified {
		finding.Severity, finding.RatifiedBy = report.Notice, previewRatifier
	}
	return finding, nil
}

// IsRatified reports whether a finding that needs ratification has it.
func (c *Change) IsRatified(finding report.Finding) bool {
	finding, _ = c.ApplyRatification(finding)
	return !finding.Severity.IsBlocking()
}
