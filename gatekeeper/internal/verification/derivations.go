// Package verification recomputes the derived thresholds and verifies the digests of a change.
package verification

import (
	"context"
	"fmt"
	"slices"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/change"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/derivation"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/revision"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// DerivationCache has the result of verifying a contract, keyed by the blobs that it depends on.
type DerivationCache = revision.Cache[string, change.Result]

// CheckDerivations recomputes each contract's derived thresholds from their floor files.
func CheckDerivations(ctx context.Context, c *change.Change, cache *DerivationCache) (result change.Result, err error) {
	for _, path := range c.Contracts {
		head, err := verifyContract(ctx, c.Loader, cache, c.Head.Files, path)
		if err != nil {
			return result, err
		}
		findings := slices.Clone(head.Findings)
		if len(findings) > 0 {
			base, err := verifyContract(ctx, c.Loader, cache, c.Base.Files, path)
			if err != nil {
				return result, err
			}
			downgradeExistingFindings(findings, base.Findings)
		}
		result.Derivations.Add(head.Derivations)
		result.Add(findings...)
	}
	return result, nil
}

func verifyContract(ctx context.Context, loader *revision.Loader, cache *DerivationCache, files *source.Snapshot, path string) (change.Result, error) {
	document, err := loader.LoadDocument(ctx, files, path)
	if document == nil {
		return change.Result{}, err
	}
	inputs := []string{path}
	for _, g := range document.Gates {
		inputs = append(inputs, derivation.ListFloorFiles(g)...)
	}
	return cache.GetOrCompute(fmt.Sprintf("%q", change.ListBlobIDs(files, inputs)), func() (result change.Result, err error) {
		result.Derivations, result.Findings, err = derivation.Verify(ctx, document, files)
		return result, err
	})
}

// downgradeExistingFindings makes a warning of each finding that is also in baseFindings, so
// that an existing repository can adopt its gates unchanged.
func downgradeExistingFindings(findings, baseFindings []report.Finding) {
	existing := map[report.Finding]bool{}
	for _, finding := range baseFindings {
		finding.Line = 0
		existing[finding] = true
	}
	for i, finding := range findings {
		if finding.Line = 0; existing[finding] {
			findings[i].Severity = report.Warning
			findings[i].Message += " The base has the same error."
		}
	}
}
