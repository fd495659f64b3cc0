package scoring

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/parallel"
	"github.com/gatekeeper/gatekeeper/analysis/table"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/memory"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// fileKey identifies the content that a job parses once.
type fileKey struct {
	path    string
	role    source.Role
	options dataset.Options
}

// newFileKey gives a baseline the candidate's key if the base and the head have the same blob.
func (e *Evaluator) newFileKey(ref source.Ref, options dataset.Options) fileKey {
	if id := e.sources.Base.Git.InputID(ref.Path); ref.Role == source.Baseline && id != "" && id == e.sources.Head.Git.InputID(ref.Path) && !e.sources.Regenerated.HasInput(ref.Path) {
		return fileKey{ref.Path, source.Candidate, options}
	}
	return fileKey{ref.Path, ref.Role, options}
}

// resolveFile resolves ref. If the base provably has no baseline, it returns the head's file and atBase is false.
func (e *Evaluator) resolveFile(ctx context.Context, ref source.Ref) (file source.File, atBase bool, err error) {
	file, err = e.sources.Resolve(ctx, ref)
	if ref.Role == source.Baseline && errors.Is(err, source.ErrNotFound) {
		ref.Role = source.Candidate
		file, err = e.sources.Resolve(ctx, ref)
	}
	return file, ref.Role == source.Baseline, err
}

// readAndHashFile calls read while it computes the digest of path concurrently.
func readAndHashFile(ctx context.Context, origin source.Files, path string, read func() error) error {
	return parallel.ForEach(ctx, 2, func(i int) error {
		if i == 0 {
			return read()
		}
		_, err := origin.Digest(ctx, path)
		return err
	})
}

// tableFile is the file of one or more tables. It is parsed once, for the union of their columns,
// and its content is released when the last seed that references it completes.
type tableFile struct {
	ref            source.Ref
	options        dataset.Options
	columns        []string
	referenceCount atomic.Int32

	once    sync.Once
	content *table.Table
	// account has the bytes of content.
	account *memory.Account
	err     error
	origin  source.Origin
	// isBaseCopy is set if the file was read from the base, and is not also the candidate's.
	isBaseCopy bool
}

// loadContent stores an input error in f.err, and returns any other error.
func (f *tableFile) loadContent(ctx context.Context, e *Evaluator) error {
	f.once.Do(func() {
		file, atBase, err := e.resolveFile(ctx, f.ref)
		f.origin, f.isBaseCopy = file.Origin, atBase && e.newFileKey(f.ref, f.options).role == source.Baseline
		if f.err = err; err != nil || len(f.columns) == 0 {
			return
		}
		ctx, f.account = memory.WithDetachedAccount(ctx)
		f.err = readAndHashFile(ctx, file.Files, file.Path, func() (err error) {
			f.content, err = f.options.ReadTable(ctx, file.Files, file.Path, f.columns)
			return err
		})
		if f.isBaseCopy {
			f.labelBaseCopy()
		}
	})
	return input.IgnoreError(f.err)
}

// baseCopySuffix follows a path in the errors about the base's copy of a file, since the head may have a valid file at that path.
const baseCopySuffix = " (the base's copy)"

func (f *tableFile) formatPath(path string) string {
	if f.isBaseCopy && !strings.HasSuffix(path, baseCopySuffix) {
		return path + baseCopySuffix
	}
	return path
}

// labelBaseCopy appends baseCopySuffix to the path in f.err, and to those from which later errors are formatted.
func (f *tableFile) labelBaseCopy() {
	if inputErr, ok := input.AsError(f.err); ok {
		labeledError := *inputErr
		labeledError.Path, f.err = f.formatPath(labeledError.Path), &labeledError
	} else if f.err == nil {
		f.content.Path = f.formatPath(f.content.Path)
		for _, column := range f.content.Columns {
			if column.Source != nil {
				column.Source.Path = f.formatPath(column.Source.Path)
			}
		}
	}
}

func (f *tableFile) releaseContent() {
	if f.referenceCount.Add(-1) == 0 {
		f.content = nil
		f.account.Release()
	}
}

// identifyFile returns the digest and the origin of ref.
func (e *Evaluator) identifyFile(ctx context.Context, ref source.Ref) (report.Input, error) {
	file, atBase, err := e.resolveFile(ctx, ref)
	if err != nil {
		return report.Input{}, err
	}
	digest, err := file.Digest(ctx)
	return report.Input{Path: ref.Path, SHA256: digest.SHA256, Origin: string(file.Origin), External: file.Origin != source.Git && file.Origin != source.Sealed, AtBase: atBase}, err
}

// checkPinnedDigest compares the digest of ref with the `sha256` of t at seed. A frozen external
// table must have one at each listed seed.
func (e *Evaluator) checkPinnedDigest(ctx context.Context, t *gate.Table, ref source.Ref, seed int) error {
	actual, err := e.identifyFile(ctx, ref)
	if err != nil {
		return err
	}
	switch expected := t.SHA256.GetDigest(seed); {
	case expected != "" && expected != actual.SHA256:
		return &input.Error{Path: ref.Path, Err: errDigestMismatch, Problem: fmt.Sprintf(
			"the file has the SHA-256 %s, but table %s is pinned to %s. Restore the pinned file, or amend the gate's sha256.", actual.SHA256, t.Name, expected)}
	case expected == "" && actual.External && ref.Role == source.Frozen && !ref.Diagnostic:
		return &input.Error{Path: ref.Path, Err: errDigestMissing, Problem: fmt.Sprintf(
			"table %q is frozen, but the file is not in git and has no `sha256`. Set `sha256: %s`.", t.Name, actual.SHA256)}
	}
	return nil
}

// appendUnique appends each of values that list does not already contain.
func appendUnique[T comparable](list []T, values ...T) []T {
	for _, value := range values {
		if !slices.Contains(list, value) {
			list = append(list, value)
		}
	}
	return list
}
