package classification

import (
	"cmp"
	"errors"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/metric/internal/dictionary"
	"github.com/gatekeeper/gatekeeper/analysis/metric/internal/option"
	"github.com/gatekeeper/gatekeeper/analysis/table"
)

// classOptions contains the options of the kinds that compare a predicted class with the label.
type classOptions struct {
	scoreOptions
	Threshold  *float64    `json:"threshold" doc:"The minimum score that predicts the positive class. The default is 0.5, for which scores must be probabilities."`
	Prediction string      `json:"prediction" doc:"Instead of score, the column of predicted labels, with any number of classes. An empty cell is a wrong prediction."`
	Scores     classScores `json:"scores" doc:"Instead of score, each class's column of scores, as in {cat: p_cat, dog: p_dog}. The highest score predicts its class."`
}

// Plan plans a kind with a single result.
func (o *classOptions) Plan(*metric.Metric) (metric.Plan, error) { return o.planFields("") }

func (o *classOptions) planFields(names ...string) (metric.Plan, error) {
	switch {
	case o.Prediction == "" && o.Scores == nil && o.Score == "":
		return metric.Plan{}, errors.New("`score` is missing; add it, or `prediction` for a column of predicted labels")
	case o.Prediction == "" && o.Scores == nil:
		return o.scoreOptions.planFields(names...)
	case o.Score != "" || o.Threshold != nil:
		return metric.Plan{}, errors.New("`prediction` and `scores` give the class directly; remove `score` and `threshold`")
	case o.Scores == nil:
		return metric.PlanPrediction(o.Label, "prediction", o.Prediction, o.Weight, names...)
	case o.Prediction != "":
		return metric.Plan{}, errors.New("`prediction` and `scores` are both set; remove one")
	}
	return o.Scores.plan(o.Label, o.Weight, names...)
}

// classifiedRows contains each row's true and predicted class, as indices into classes.
type classifiedRows struct {
	rows *table.Table
	// classes may contain classes that occur in no row. An empty prediction has the class Text("").
	classes           table.Values
	labels, predicted []int32
	weights           []float64
}

// The indices of the classes of a binary problem.
const negativeClass, positiveClass = 0, 1

var binaryClasses = table.Values{table.Text("negative"), table.Text("positive")}

// loadClasses returns this group's classes. If isBinary is set, they are binaryClasses.
func (o *classOptions) loadClasses(e *metric.Evaluation, isBinary bool) (*classifiedRows, error) {
	rows, err := e.SelectRows()
	if err != nil {
		return nil, err
	}
	type classesKey struct {
		rows                                     *table.Table
		label, score, prediction, scores, weight string
		positive                                 table.Value
		threshold                                float64
		hasThreshold, isBinary                   bool
	}
	key := classesKey{
		rows, o.Label, o.Score, o.Prediction, o.Scores.formatKey(), o.Weight,
		option.GetOrDefault(o.Positive, table.Value{}), option.GetOrDefault(o.Threshold, 0), o.Threshold != nil, isBinary,
	}
	return e.Memo.Get(key, func() (*classifiedRows, error) {
		switch {
		case o.Score != "":
			return o.applyThreshold(e)
		case isBinary:
			c, err := o.loadClasses(e, false)
			if err != nil {
				return nil, err
			}
			return o.convertToBinary(c)
		case o.Scores != nil:
			return o.selectHighestScores(e)
		}
		return o.readPredictedClasses(e, rows)
	})
}

func (o *classOptions) applyThreshold(e *metric.Evaluation) (*classifiedRows, error) {
	// The default threshold requires probabilities; percentages or logits would give a wrong result without an error.
	validScores, threshold := unitInterval, 0.5
	if o.Threshold != nil {
		validScores, threshold = anyScore, *o.Threshold
	}
	p, err := o.loadPredictions(e, validScores)
	if err != nil {
		return nil, err
	}
	c := &classifiedRows{p.rows, binaryClasses, make([]int32, len(p.labels)), make([]int32, len(p.labels)), p.weights}
	for row, score := range p.scores {
		c.labels[row], c.predicted[row] = int32(p.labels[row]), int32(toIndicator(score >= threshold))
	}
	return c, nil
}

// selectHighestScores predicts the class with the highest score; of tied classes, the first.
func (o *classOptions) selectHighestScores(e *metric.Evaluation) (*classifiedRows, error) {
	m, err := o.Scores.load(e, o.Label, o.Weight, anyScore)
	if err != nil {
		return nil, err
	}
	predicted := make([]int32, len(m.labels))
	for row := range predicted {
		best, bestScore := 0, m.scores[0][row]
		for class, scores := range m.scores {
			if scores[row] > bestScore {
				best, bestScore = class, scores[row]
			}
		}
		predicted[row] = int32(best)
	}
	return &classifiedRows{m.rows, m.classes, m.labels, predicted, m.weights}, nil
}

func (o *classOptions) readPredictedClasses(e *metric.Evaluation, rows *table.Table) (*classifiedRows, error) {
	labelColumn, labelErr := rows.Column(o.Label)
	predictionColumn, predictionErr := rows.Column(o.Prediction)
	weights, weightErr := rows.ReadWeights(o.Weight)
	if err := cmp.Or(labelErr, predictionErr, weightErr); err != nil {
		return nil, err
	}
	classes, labels := dictionary.New(labelColumn)
	if err := dictionary.RequireComplete(labelColumn, labels); err != nil {
		return nil, err
	}
	predicted := classes.Encode(predictionColumn)
	if !slices.ContainsFunc(predicted, classes.IsReference) {
		if err := o.requireCommonClass(e); err != nil {
			return nil, err
		}
	}
	for row, class := range predicted {
		if class == dictionary.Missing {
			predicted[row] = int32(len(classes.Values))
		}
	}
	return &classifiedRows{rows, append(classes.Values, table.Text("")), labels, predicted, weights}, nil
}

// requireCommonClass returns an input error if no prediction in the whole table is any row's label. A single
// row, and columns that both contain only 0 and 1, are exempt, since they do not indicate different encodings.
func (o *classOptions) requireCommonClass(e *metric.Evaluation) error {
	fullTable := e.Tables[cmp.Or(e.Table, metric.Candidate)]
	type commonClassKey struct {
		table             *table.Table
		label, prediction string
	}
	_, err := e.Memo.Get(commonClassKey{fullTable, o.Label, o.Prediction}, func() (struct{}, error) {
		labelColumn, labelErr := fullTable.Column(o.Label)
		predictionColumn, predictionErr := fullTable.Column(o.Prediction)
		if err := cmp.Or(labelErr, predictionErr); err != nil {
			return struct{}{}, err
		}
		classes, _ := dictionary.New(labelColumn)
		predicted := classes.Encode(predictionColumn)
		isExempt := len(classes.Values) > classes.ReferenceCount && (len(predicted) == 1 || areFlags(classes.Values))
		if isExempt || slices.ContainsFunc(predicted, classes.IsReference) {
			return struct{}{}, nil
		}
		return struct{}{}, dictionary.NewDisjointError(fullTable.Path, predictionColumn, labelColumn)
	})
	return err
}

func areFlags(values table.Values) bool {
	return !slices.ContainsFunc(values, func(value table.Value) bool {
		number, ok := value.Float()
		return !ok || number != 0 && number != 1
	})
}

// convertToBinary maps the classes of c to binaryClasses. An empty prediction
// becomes the opposite of its row's label, so that abstaining cannot raise precision.
func (o *classOptions) convertToBinary(c *classifiedRows) (*classifiedRows, error) {
	const unassigned, empty = -1, 2
	positive := dictionary.NewFromValues(c.classes).Find(option.GetOrDefault(o.Positive, table.Number(1)))
	binaryByClass, hasNegative := slices.Repeat([]int32{unassigned}, len(c.classes)), false
	convert := func(column string, classes []int32) ([]int32, error) {
		converted := make([]int32, len(classes))
		for row, class := range classes {
			switch binary := &binaryByClass[class]; {
			case *binary != unassigned:
			case c.classes[class] == table.Text(""):
				*binary = empty
			case class == positive:
				*binary = positiveClass
			case hasNegative || o.Positive == nil && !areFlags(c.classes[class:class+1]):
				return nil, c.rows.NewCellError(column, row, "is not one of two classes, of which one is 1, true or `positive`; "+
					"name the positive class as `positive` or, for more classes, set `average` or `classes`")
			default:
				*binary, hasNegative = negativeClass, true
			}
			converted[row] = binaryByClass[class]
		}
		return converted, nil
	}
	labels, labelErr := convert(o.Label, c.labels)
	predicted, predictionErr := convert(cmp.Or(o.Prediction, o.Label), c.predicted)
	if err := cmp.Or(labelErr, predictionErr); err != nil {
		return nil, err
	}
	for row, class := range predicted {
		if class == empty {
			predicted[row] = 1 - labels[row]
		}
	}
	return &classifiedRows{c.rows, binaryClasses, labels, predicted, c.weights}, nil
}
