package scoring

import (
	"context"
	"encoding/hex"
	"hash/fnv"
	"maps"
	"math"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/table"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
)

// The default query budget. With one query per 50 rows of the rarer class, a submitter who adapts
// to every answer inflates AUC by less than 0.01.
const (
	MinQueries        = 10
	classRowsPerQuery = 50
	rowsPerQuery      = 100
	// maxClasses is the number of distinct values above which a numeric label is continuous.
	maxClasses = 100
)

// ComputeDefaultBudget returns the query budget of rows. labels names the columns that may have classes.
func ComputeDefaultBudget(rows *table.Table, labels []string) int {
	budget := math.MaxInt
	for _, name := range labels {
		column, err := rows.Column(name)
		if err != nil {
			continue
		}
		countByClass := map[table.Value]int{}
		for row := 0; row < rows.RowCount && len(countByClass) <= maxClasses; row++ {
			if !column.IsMissing(row) {
				countByClass[column.Value(row)]++
			}
		}
		if len(countByClass) > 1 && len(countByClass) <= maxClasses {
			budget = min(budget, slices.Min(slices.Collect(maps.Values(countByClass)))/classRowsPerQuery)
		}
	}
	if budget == math.MaxInt {
		budget = rows.RowCount / rowsPerQuery
	}
	return max(budget, MinQueries)
}

// MeasureHiddenTable returns the sketch of the ids of t, and its default budget, which is MinQueries if t cannot be read.
func (e *Evaluator) MeasureHiddenTable(ctx context.Context, job Job, t *gate.Table, seed int) (sketch string, defaultBudget int, err error) {
	var labels []string
	for _, m := range job.Spec.Metrics {
		labels = appendUnique(labels, m.LabelColumn)
	}
	keys := job.Spec.ListKeyColumns(t)
	loadColumns := func(job Job, columns []string) (*table.Table, error) {
		s := e.newSchedule(job)
		s.usages[job.Spec.Table(t.Name)].parsedColumns = slices.DeleteFunc(columns, func(name string) bool { return name == "" })
		step := s.ensureStep(seed)
		s.addTable(step, job.Spec.Table(t.Name))
		file := step.findTable(t.Name).file
		err := file.loadContent(ctx, e)
		return file.content, input.IgnoreError(err)
	}
	rows, err := loadColumns(job, slices.Concat(keys, labels))
	if defaultBudget = MinQueries; rows != nil {
		defaultBudget = ComputeDefaultBudget(rows, labels)
	} else if err == nil {
		job.Spec = job.Spec.ReplaceSealedTables()
		rows, err = loadColumns(job, keys)
	}
	if rows != nil {
		sketch = computeSketch(rows, keys)
	}
	return sketch, defaultBudget, err
}

// A sketch is a b-bit one-permutation MinHash: one byte of the smallest hash in each bucket, or 0 if
// the bucket is empty. One byte is too little to recover an id from.
const (
	sketchBuckets = 128
	// minSketchMatches is reached with a probability of 1e-5 by disjoint sets, and of 0.99 by sets that share a tenth of their ids.
	minSketchMatches = 6
)

func computeSketch(rows *table.Table, keys []string) string {
	columns := rows.FindColumns(keys)
	if len(columns) == 0 {
		return ""
	}
	var smallest [sketchBuckets]uint64
	var sketch [sketchBuckets]byte
	var key []byte
	hash := fnv.New64a()
	for row := range rows.RowCount {
		hash.Reset()
		key = table.AppendKey(key[:0], columns, row)
		_, _ = hash.Write(key)
		sum := mixBits(hash.Sum64())
		if bucket := sum % sketchBuckets; sketch[bucket] == 0 || sum < smallest[bucket] {
			smallest[bucket], sketch[bucket] = sum, byte(1+sum/sketchBuckets%255)
		}
	}
	return hex.EncodeToString(sketch[:])
}

// SharesIDs reports whether two sketches describe tables with a substantial share of their ids in common.
func SharesIDs(a, b string) bool {
	matchCount := 0
	for i := 0; i+2 <= min(len(a), len(b)); i += 2 {
		if a[i:i+2] == b[i:i+2] && a[i:i+2] != "00" {
			matchCount++
		}
	}
	return matchCount >= minSketchMatches
}
