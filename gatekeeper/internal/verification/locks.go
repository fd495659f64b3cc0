package verification

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/change"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/manifest"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// checkLockedPins verifies the pins inside g's lock. It reads only git, so it discloses no restricted file.
func checkLockedPins(ctx context.Context, c *change.Change, g *change.Gate, result *change.Result) error {
	if g.After == nil || g.After.Retired {
		return nil
	}
	isOnBase := map[[2]string]bool{}
	for _, pin := range manifest.ListLockedPins(g.Before) {
		isOnBase[[2]string{pin.Path, pin.SHA256}] = true
	}
	for _, pin := range manifest.ListLockedPins(g.After) {
		headPath, headDigest, err := pin.HashFile(ctx, c.Head.Files, g.After.Path)
		if input.IgnoreError(err) != nil {
			return err
		}
		basePath, baseDigest, err := pin.HashFile(ctx, c.Base.Files, g.After.Path)
		if input.IgnoreError(err) != nil {
			return err
		}
		finding := report.Finding{Code: report.DigestMismatch, Severity: report.Error, Gate: g.After.Name, Path: g.After.Path, Line: pin.Line, Since: report.Revision1}
		wasLocked := isOnBase[[2]string{pin.Path, pin.SHA256}]
		switch isProtected := wasLocked && baseDigest == pin.SHA256; {
		case isProtected && headPath != basePath:
			finding.Message = fmt.Sprintf("The lock pins %.300q, and the change removes that file or adds another that the pin would mean instead. Revert that, or amend the gate.", basePath)
		case headDigest == pin.SHA256:
			result.Digests.RecordResult(true)
			if c.IsModified(headPath) {
				if err := c.RequireReadable(ctx, headPath); err != nil {
					return err
				}
			}
			continue
		case headPath == "":
			finding.Code, finding.Severity = report.DigestMissing, report.Warning
			finding.Message = fmt.Sprintf("The lock pins %.300q, which is not in git, so the pin is not verified. Commit the file to protect it.", pin.Path)
			result.Add(finding)
			continue
		default:
			finding.Message = fmt.Sprintf("The lock pins %.300q as %s, but its SHA-256 is %s. Restore the file; under a merged lock, changing the pin requires an amendment.",
				headPath, pin.SHA256, cmp.Or(headDigest, "unknown"))
			if wasLocked && !isProtected && basePath != "" {
				finding.Severity, finding.Message = report.Warning, finding.Message+" The pin is also wrong on the base."
			}
		}
		result.Digests.RecordResult(false)
		result.Add(finding)
	}
	return nil
}

// listLockedPinPaths returns the paths at which the files that the head's locks pin are looked up.
func listLockedPinPaths(c *change.Change) (paths []string) {
	for _, g := range c.Gates {
		for _, pin := range manifest.ListLockedPins(g.After) {
			paths = append(paths, change.ExpandReference(g.After.Path, pin.Path)...)
		}
	}
	return slices.Compact(paths)
}
