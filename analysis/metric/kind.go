package metric

import (
	"context"
)

// Kind is one valid value of a metric's `compute`.
type Kind struct {
	Name string
	// Aliases lists other names of the same measure. They are not valid values; an error suggests Name for them.
	Aliases []string
	Family  Family
	// Doc is the kind's Markdown description in the schema and the manual.
	Doc string
	// New returns a pointer to the kind's options, set to their defaults. The `json` tags of
	// its fields, embedded ones included, are the kind's keys; the `doc` tags describe them.
	New func() Estimator
}

// Estimator is a kind's options and its computation. Its methods must not modify the receiver,
// because seeds and groups are computed concurrently.
type Estimator interface {
	// Plan validates the options and returns the kind's fields, columns and files.
	// Metric.Plan adds the tables, and the columns and groups of `where` and `by`.
	Plan(m *Metric) (Plan, error)
	// Estimate computes one group of `by`, or all groups if the kind reads no table.
	// If it returns an UndefinedError, every field is null.
	Estimate(ctx context.Context, e *Evaluation) (Output, error)
}

// Family determines which inputs a kind reads, and its section of the manual.
type Family string

// The families.
const (
	TwoSample   Family = "two samples" // a view of `real` and of the metric's table
	Panel       Family = "panel"       // a view of the metric's table
	Prediction  Family = "prediction"  // columns of the metric's table
	Retrieval   Family = "ranking"     // columns of the metric's table and of Plan.LabelTable
	PerSample   Family = "per sample"  // scores that the metric's table supplies
	Experiment  Family = "experiment"  // columns of the metric's table
	Embedding   Family = "embedding"   // arrays, and no table
	Derived     Family = "derived"     // other metrics, and no table
	Uncertainty Family = "uncertainty" // the tables of the metric that it wraps
)

func (f Family) readsView() bool   { return f == TwoSample || f == Panel }
func (f Family) readsTables() bool { return f != Embedding && f != Derived && f != Uncertainty }
