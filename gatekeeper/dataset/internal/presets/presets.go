// Package presets reads the logs of evaluation tools as tables, and checks each log against its own aggregates.
package presets

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/numeric"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/datafile"
)

// All lists the presets in the order in which they are detected.
var All = []*Preset{&lmEval, &inspect, &promptfoo, &sweBench, &junit, &trecRun, &trecQrels}

// Preset is one value of a table's `format`.
type Preset struct {
	Name string
	// Keys lists the columns that identify a row. Of those, SystemKeys identify what was evaluated.
	Keys, SystemKeys []string
	// Score is the default score column, or "" if the log names it.
	Score string
	// Unit is the column over whose values trials repeat, or "".
	Unit string
	// Variant is a column over whose values, within a value of VariantScope, no metric may aggregate.
	Variant, VariantScope string
	// OmitsFailures is set if a log may omit the rows whose Score is 0.
	OmitsFailures bool

	// Matches reports whether a file has the format.
	Matches func(*Sample) bool
	// Fields lists the columns of a format whose cells are separated by white space. Otherwise NewReader is set.
	Fields    []Field
	NewReader func(*Log) Reader
}

// Reader adds the records of a table's files to a Log.
type Reader interface {
	ReadFile(ctx context.Context, file *datafile.File) error
	// Finish runs the checks that need every file.
	Finish() error
}

// Find returns the preset called name, or nil.
func Find(name string) *Preset {
	if i := slices.IndexFunc(All, func(p *Preset) bool { return p.Name == name }); i >= 0 {
		return All[i]
	}
	return nil
}

// ErrAggregateMismatch is the sentinel of an input.Error for a log that contradicts its own aggregate.
var ErrAggregateMismatch = errors.New("the log's aggregate differs from that of its rows")

// aggregateTolerance covers a tool that accumulates in float32.
const aggregateTolerance = 1e-6

func isClose(claimed, recomputed float64) bool {
	return math.Abs(claimed-recomputed) <= aggregateTolerance*max(1, math.Abs(recomputed))
}

// checkAggregate compares claim, if it is a finite number, with recomputed. The error has no path.
func checkAggregate(name string, claim value, recomputed float64) error {
	claimed, ok := claim.toNumber()
	if !ok || isClose(claimed, recomputed) {
		return nil
	}
	return newMismatchError(name, claimed, recomputed)
}

func newMismatchError(name string, claimed, recomputed float64) error {
	return &input.Error{Err: ErrAggregateMismatch, Problem: fmt.Sprintf(
		"the log reports %.200s as %.7g, but its rows give %.7g, so it was edited or truncated. Run the evaluation again, and use its log unchanged.", name, claimed, recomputed)}
}

// computeStandardError returns sd/√n with one degree of freedom removed, or 0 for a single value.
func computeStandardError(values []float64) float64 {
	if len(values) < 2 {
		return 0
	}
	return numeric.SD(values, 1) / math.Sqrt(float64(len(values)))
}

// trialCounter numbers the occurrences of each key from 1.
type trialCounter map[[3]string]int

func (c trialCounter) assignTrial(key [3]string) value {
	c[key]++
	return encodeNumber(float64(c[key]))
}
