package scoring

import (
	"context"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/parallel"
	"github.com/gatekeeper/gatekeeper/analysis/table"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// arrayReader reads and memoizes the arrays and item lists that one metric uses at one seed.
type arrayReader struct {
	evaluator *Evaluator
	job       Job
	seed      int
	metric    *gate.Metric
	// memo is shared by the metrics of the seed.
	memo *parallel.Memo
}

func (r *arrayReader) Array(ctx context.Context, template string) (*table.Array, error) {
	return r.readFile(ctx, template, dataset.ReadArray)
}

func (r *arrayReader) Items(ctx context.Context, template string) ([]string, error) {
	return r.readFile(ctx, template, dataset.ReadItems)
}

// memoKey is a path. It is a distinct key type for each content type T.
type memoKey[T any] string

func (r *arrayReader) readFile[T any](ctx context.Context, template string, decode func(context.Context, source.Files, string) (T, error)) (content T, _ error) {
	ref := r.job.Spec.NewArrayRef(r.metric, template, r.job.Run, r.seed)
	file, err := r.evaluator.sources.Resolve(ctx, ref)
	if err == nil && ref.Role == source.Frozen && file.Origin != source.Git {
		err = &input.Error{Path: ref.Path, Err: errDigestMissing,
			Problem: "the gate freezes this file, but it is not in git, so changes to it cannot be detected. Commit it, with Git LFS if it is large."}
	}
	if err != nil {
		return content, err
	}
	return r.memo.Get(memoKey[T](ref.Path), func() (T, error) { return decode(ctx, file.Files, file.Path) })
}
