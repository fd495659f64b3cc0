package classification

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/metric/internal/dictionary"
	"github.com/gatekeeper/gatekeeper/analysis/metric/internal/option"
	"github.com/gatekeeper/gatekeeper/analysis/table"
)

// classScores maps each class to the column of its scores.
type classScores map[string]string

func (s classScores) formatKey() string { return fmt.Sprintf("%q", map[string]string(s)) }

// listClasses returns the classes in scikit-learn's order: by value if all are numbers, and otherwise by text.
func (s classScores) listClasses() (classes table.Values) {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		classes = append(classes, table.Text(name))
	}
	if !slices.ContainsFunc(classes, func(class table.Value) bool { _, ok := class.Float(); return !ok }) {
		slices.SortStableFunc(classes, func(a, b table.Value) int {
			x, _ := a.Float()
			y, _ := b.Float()
			return cmp.Compare(x, y)
		})
	}
	return classes
}

func (s classScores) plan(label, weight string, fieldNames ...string) (metric.Plan, error) {
	if len(s) < 2 {
		return metric.Plan{}, errors.New("`scores` requires at least two classes; map each to its column, as in {cat: p_cat, dog: p_dog}")
	}
	plan := metric.Plan{Fields: metric.NewFields(fieldNames...)}
	for _, class := range s.listClasses() {
		name := class.String()
		if name == "" || name != strings.TrimSpace(name) {
			return plan, fmt.Errorf("the class %q of `scores` is empty or has space around it; correct it", name)
		}
		if err := cmp.Or(option.Require("scores."+name, s[name]), option.RequireDistinctColumns(label, "scores", s[name])); err != nil {
			return plan, err
		}
		plan.Columns = append(plan.Columns, metric.NewCandidateColumns(s[name])...)
	}
	plan.Columns = append(plan.Columns, metric.NewFrozenColumns(label, weight)...)
	return plan, option.Require("label", label)
}

// scoreMatrix contains a group's labels, as indices into classes, and one slice of scores per class.
type scoreMatrix struct {
	rows    *table.Table
	classes table.Values
	labels  []int32
	scores  [][]float64
	weights []float64
}

func (s classScores) load(e *metric.Evaluation, label, weight string, validScores scoreRange) (*scoreMatrix, error) {
	rows, err := e.SelectRows()
	if err != nil {
		return nil, err
	}
	type matrixKey struct {
		rows                  *table.Table
		label, weight, scores string
		validScores           scoreRange
	}
	return e.Memo.Get(matrixKey{rows, label, weight, s.formatKey(), validScores}, func() (*scoreMatrix, error) {
		m := &scoreMatrix{rows: rows, classes: s.listClasses()}
		for _, class := range m.classes {
			scores, err := validScores.read(rows, s[class.String()])
			if err != nil {
				return nil, err
			}
			m.scores = append(m.scores, scores)
		}
		if validScores == unitInterval {
			if row := m.findInvalidSum(); row >= 0 {
				return nil, rows.NewCellError(s[m.classes[0].String()], row,
					"and the other columns of `scores` do not sum to 1; give each class's probability, with at least four decimals")
			}
		}
		var labelErr, weightErr error
		m.labels, labelErr = encodeListedClasses(rows, label, m.classes)
		m.weights, weightErr = rows.ReadWeights(weight)
		return m, cmp.Or(labelErr, weightErr)
	})
}

// findInvalidSum returns the first row whose sum differs from 1 by more than rounding to four decimals explains, or -1.
func (m *scoreMatrix) findInvalidSum() int {
	const errorPerClass, maxTolerance = 5.001e-5, 1e-3
	tolerance := min(errorPerClass*float64(len(m.scores)), maxTolerance)
	for row := range m.rows.RowCount {
		sum := 0.0
		for _, scores := range m.scores {
			sum += scores[row]
		}
		if math.Abs(sum-1) > tolerance {
			return row
		}
	}
	return -1
}

// encodeListedClasses returns the index in classes of each cell of the column called name.
func encodeListedClasses(rows *table.Table, name string, classes table.Values) ([]int32, error) {
	column, err := rows.RequireCompleteColumn(name)
	if err != nil {
		return nil, err
	}
	listedDictionary := dictionary.NewFromValues(classes)
	codes := listedDictionary.Encode(column)
	for row, code := range codes {
		if !listedDictionary.IsReference(code) {
			return nil, column.NewCellError(row, "is not one of the classes that the metric lists; add the class, spelled as the file does")
		}
	}
	return codes, nil
}

// splitOneVersusRest returns one binary problem per class.
func (m *scoreMatrix) splitOneVersusRest() []*predictions {
	problems := make([]*predictions, len(m.classes))
	for class := range problems {
		labels := make([]float64, len(m.labels))
		for row, label := range m.labels {
			labels[row] = toIndicator(int(label) == class)
		}
		problems[class] = &predictions{m.rows, labels, m.scores[class], m.weights}
	}
	return problems
}

// multiclassOptions contains the options of the kinds that accept either one score or a score per class.
type multiclassOptions struct {
	scoreOptions
	Scores classScores `json:"scores" doc:"Instead of score, each class's column of scores, as in {cat: p_cat, dog: p_dog}."`
}

// Plan plans a kind with a single result.
func (o *multiclassOptions) Plan(*metric.Metric) (metric.Plan, error) {
	switch {
	case o.Scores == nil:
		return o.planFields("")
	case o.Score != "" || o.Positive != nil:
		return metric.Plan{}, errors.New("`scores` names every class; remove `score` and `positive`")
	}
	return o.Scores.plan(o.Label, o.Weight, "")
}
