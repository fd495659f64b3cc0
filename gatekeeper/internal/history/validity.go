package history

import (
	"cmp"
	"context"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/amendment"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// isValid reports whether a check could have passed t, with ratification if need be. It tests
// only what affects the gate's history, and reads nothing outside git.
func (b *builder) isValid(ctx context.Context, t *transition) (bool, error) {
	oldSpec, newSpec := t.oldLock.spec(), t.newLock.spec()
	switch {
	case t.newLock == nil:
		return t.oldLock == nil, nil
	case t.changesDefinition() && len(t.listAddedRuns(oldSpec, newSpec)) > 0:
		return false, nil
	case t.changesDefinition() && newSpec != nil && b.isFrozenFileMissing(t, newSpec):
		return false, nil
	case t.oldLock == nil:
		return true, nil
	}
	if !t.oldLock.equals(t.newLock) {
		if kind, err := b.compareLocks(ctx, t.oldLock, t.newLock); err != nil || kind == amendment.Invalid {
			return false, err
		}
	}
	if oldSpec == nil {
		return true, nil
	}
	if valid, err := b.preservesFrozenFiles(ctx, t, oldSpec, cmp.Or(newSpec, oldSpec)); err != nil || !valid {
		return false, err
	}
	if !b.replacesBaselineWithoutRun(t, oldSpec) {
		return true, nil
	}
	edits, err := b.listRunEdits(ctx, t)
	return slices.ContainsFunc(edits, func(edit runEdit) bool { return edit.completes }), err
}

func (b *builder) isFrozenFileMissing(t *transition, spec *gate.Spec) bool {
	pins := spec.Pins()
	return !spec.Retired && slices.ContainsFunc(b.listFrozenFiles(spec), func(path string) bool { return pins[path] == "" && b.getNewID(t, path) == "" })
}

// compareLocks returns the kind of transition from oldLock to newLock.
func (r *gateReader) compareLocks(ctx context.Context, oldLock, newLock *lock) (amendment.Kind, error) {
	return r.kinds.Get([2]*lock{oldLock, newLock}, func() (amendment.Kind, error) {
		documents, err := r.parseContracts(ctx, r.id.path, oldLock.blob, newLock.blob)
		if err != nil {
			return amendment.Invalid, err
		}
		transitions, _ := amendment.Compare(documents[0], documents[1])
		for _, transition := range transitions {
			if transition.Before != nil && transition.Before.Pointer == r.id.pointer {
				return transition.Kind, nil
			}
		}
		return amendment.Invalid, nil
	})
}

// preservesFrozenFiles reports whether each frozen file of oldSpec keeps its content, or has the content that newSpec pins.
func (b *builder) preservesFrozenFiles(ctx context.Context, t *transition, oldSpec, newSpec *gate.Spec) (bool, error) {
	for _, path := range b.listFrozenFiles(oldSpec) {
		if !t.modifies(path) {
			continue
		}
		if updatable, _ := oldSpec.FindUpdatableTable(path); updatable != nil && b.getNewID(t, path) != "" {
			continue
		}
		digest, err := b.selectNewFiles(t, []string{path}).Digest(ctx, path)
		expected := source.Digest{SHA256: newSpec.Pins()[path]}
		if err == nil && expected.SHA256 == "" {
			expected, err = b.selectOldFiles(t, []string{path}).Digest(ctx, path)
		}
		if err != nil || digest.SHA256 != expected.SHA256 {
			return false, input.IgnoreError(err)
		}
	}
	return true, nil
}

// replacesBaselineWithoutRun reports whether t edits a candidate that is also a baseline, and adds no run that reads it.
func (b *builder) replacesBaselineWithoutRun(t *transition, spec *gate.Spec) bool {
	return spec.Runs != "" && slices.ContainsFunc(spec.ListBaseFiles(""), func(path string) bool {
		return t.modifies(path) && b.getOldID(t, path) != "" && b.getNewID(t, path) != "" && slices.Contains(spec.ListCandidateFiles(""), path) && !b.addsRunReading(t, spec, path)
	})
}

// addsRunReading reports whether t adds a run of spec, or of another gate that has path as a candidate.
func (b *builder) addsRunReading(t *transition, spec *gate.Spec, path string) bool {
	readers := slices.DeleteFunc(slices.Clone(b.siblings), func(sibling *gate.Spec) bool { return !slices.Contains(sibling.ListCandidateFiles(""), path) })
	return len(t.listAddedRuns(append(readers, spec)...)) > 0
}
