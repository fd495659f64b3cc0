package gatekeeper

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/admission"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/scoring"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// sameValueTolerance is the relative tolerance for a file that was saved with a different number of digits.
const sameValueTolerance = 1e-9

// compareRegeneratedSeeds scores the regenerated files instead of the committed ones, seed by seed.
func compareRegeneratedSeeds(ctx context.Context, request Request, e admission.Evaluation, seeds []report.RerunSeed) error {
	if request.Regenerated == nil {
		return nil
	}
	sources := e.Sources
	sources.Regenerated = request.Regenerated
	run, findings, err := scoring.NewEvaluator(sources, request.Progress).Score(ctx, e.Job)
	if err != nil {
		return err
	}
	for i, seed := range seeds {
		if len(seed.MissingFiles) > 0 {
			continue
		}
		refs := e.Job.Spec.ListSeedCandidates(e.Job.Run, seed.Seed)
		if seeds[i].Regenerated, err = compareDigests(ctx, request.Regenerated, e.Sources, refs); err != nil {
			return err
		}
		if comparison := seeds[i].Regenerated; comparison.Reproduction == report.DifferentValues {
			comparison.Changed = listChangedValues(seed.Values, filterBySeed(&run, seed.Seed))
			for _, finding := range findings {
				if finding.Code == report.DataInvalid && slices.ContainsFunc(refs, func(ref source.Ref) bool { return ref.Covers(finding.Path) }) {
					comparison.Errors = append(comparison.Errors, finding.Path+": "+finding.Message)
				}
			}
			if len(comparison.Changed)+len(comparison.Errors) == 0 && slices.ContainsFunc(seed.Values, func(v report.Value) bool { return v.Recomputed.IsFinite() }) {
				comparison.Reproduction = report.SameValues
			}
		}
	}
	return nil
}

// compareDigests compares only bytes, so it reports any difference as report.OtherValues.
func compareDigests(ctx context.Context, directory *source.Directory, resolver source.Resolver, refs []source.Ref) (*report.Regenerated, error) {
	if len(refs) == 0 {
		return &report.Regenerated{Reproduction: report.NotRegenerated, Errors: []string{"This gate reads no candidate table, so there is nothing to compare."}}, nil
	}
	comparison := &report.Regenerated{Reproduction: report.SameBytes}
	for _, ref := range refs {
		path := ref.Path
		file, err := resolver.Resolve(ctx, ref)
		var committedDigest source.Digest
		if err == nil {
			committedDigest, err = file.Digest(ctx)
		}
		var regeneratedDigest source.Digest
		if err == nil {
			regeneratedDigest, err = directory.Digest(ctx, path)
		}
		switch inputError, invalid := input.AsError(err); {
		case errors.Is(err, source.ErrNotFound):
			comparison.Errors = append(comparison.Errors, fmt.Sprintf("`%s` was not generated. Add it to the artifact at that path.", path))
		case invalid:
			comparison.Errors = append(comparison.Errors, inputError.Error())
		case err != nil:
			return nil, err
		case regeneratedDigest != committedDigest:
			comparison.Reproduction = report.DifferentValues
		}
	}
	if len(comparison.Errors) > 0 {
		comparison.Reproduction = report.NotRegenerated
	}
	return comparison, nil
}

func listChangedValues(committed, regenerated []report.Value) []report.ChangedValue {
	formatKey := func(v report.Value) string { return fmt.Sprintf("%q %#v", v.Metric, v.Group) }
	regeneratedByKey := map[string]report.Number{}
	for _, v := range regenerated {
		regeneratedByKey[formatKey(v)] = v.Recomputed
	}
	var changed []report.ChangedValue
	for _, v := range committed {
		oldValue := v.Recomputed
		newValue, ok := regeneratedByKey[formatKey(v)]
		if !ok {
			newValue = report.NaN()
		}
		isClose := math.Abs(float64(oldValue-newValue)) <= sameValueTolerance*max(1, math.Abs(float64(oldValue)))
		if !isClose && (oldValue.IsFinite() || newValue.IsFinite()) {
			changed = append(changed, report.ChangedValue{Metric: v.Metric, Group: v.Group, Committed: oldValue, Regenerated: newValue})
		}
	}
	return changed
}
