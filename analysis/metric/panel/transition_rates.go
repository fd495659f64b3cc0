package panel

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/metric/internal/option"
	"github.com/gatekeeper/gatekeeper/analysis/table"
)

// TransitionRates is the kind transition_rates.
var TransitionRates = metric.Kind{
	Name:   "transition_rates",
	Family: metric.Panel,
	Doc:    "The weighted `probability` of each `destination` state given the `origin`, over pairs.",
	New:    func() metric.Estimator { return &transitionRates{Lag: 1} },
}

type transitionRates struct {
	State  string       `json:"state" doc:"The column of states. By default, the view's last value column."`
	States table.Values `json:"states" doc:"Every valid state of the column, so that a run can neither omit nor add one. Required."`
	matrixOptions
}

func (o *transitionRates) Plan(m *metric.Metric) (metric.Plan, error) {
	column := cmp.Or(o.State, getValueColumn(m.View))
	switch {
	case len(o.States) < 2:
		return metric.Plan{}, errors.New("`states` must list every state, and at least two, such as [employed, unemployed]")
	case len(o.States) > maxStates:
		return metric.Plan{}, fmt.Errorf("`states` lists %d states, which exceeds the limit of %d; merge some", len(o.States), maxStates)
	}
	plan, err := planPanel(m, column, o.Lag)
	field, fieldErr := o.planProbabilityField(o.States)
	plan.Fields = []metric.Field{field}
	return plan, cmp.Or(option.Require("state", column), err, fieldErr)
}

func (o *transitionRates) Estimate(_ context.Context, e *metric.Evaluation) (output metric.Output, err error) {
	p, err := loadPairs(e, o.Lag)
	if err != nil {
		return output, err
	}
	column, err := p.rows.Column(cmp.Or(o.State, getValueColumn(e.View)))
	if err != nil {
		return output, err
	}
	states := column.FindIndices(o.States)
	for row, state := range states {
		if state < 0 {
			return output, column.NewCellError(row, "is empty or not one of the metric's `states`; set it to one of them")
		}
	}
	if err := metric.ValidateWeights(p.weights); err != nil {
		return output, err
	}
	o.addProbabilities(&output, o.States, countTransitions(p, states, len(o.States)))
	return output, nil
}
