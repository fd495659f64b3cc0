package panel

import (
	"fmt"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/table"
	"github.com/gatekeeper/gatekeeper/analysis/view"
)

// maxStates limits a full transition matrix to metric.MaxGroups cells.
const maxStates = 100

// matrixOptions contains the options that select cells of a transition matrix.
type matrixOptions struct {
	lagOptions
	Origin      table.Values `json:"origin" doc:"The states at a pair's first row for which probability is reported. By default all. A single state is omitted from the groups."`
	Destination table.Values `json:"destination" doc:"The states at a pair's second row for which probability is reported. By default all. A single state is omitted from the groups."`
}

func (o *matrixOptions) buildAxes(states table.Values) table.Groups {
	axes := table.Groups{{Column: "origin", Values: o.Origin}, {Column: "destination", Values: o.Destination}}
	for i := range axes {
		if len(axes[i].Values) == 0 {
			axes[i].Values = states
		}
	}
	return axes
}

// buildGroups omits an axis with one state, so that a single row or column can have a bound per cell.
func (o *matrixOptions) buildGroups(states table.Values) table.Groups {
	return slices.DeleteFunc(o.buildAxes(states), func(axis table.Axis) bool { return len(axis.Values) == 1 })
}

func (o *matrixOptions) planProbabilityField(states table.Values) (metric.Field, error) {
	for _, axis := range o.buildAxes(states) {
		for _, state := range axis.Values {
			if !slices.Contains(states, state) {
				return metric.Field{}, fmt.Errorf("`%s` lists %s, which is not one of the states; use one of %v", axis.Column, state, states)
			}
		}
	}
	return metric.Field{Name: "probability", Groups: o.buildGroups(states)}, nil
}

func (o *matrixOptions) addProbabilities(output *metric.Output, states table.Values, matrix transitionMatrix) {
	groups := o.buildGroups(states).All()
	for i, cell := range o.buildAxes(states).All() {
		origin, destination := slices.Index(states, cell[0].Value), slices.Index(states, cell[1].Value)
		output.AddInGroup("probability", groups[i], matrix.computeProbability(origin, destination), "no pair with weight > 0 starts in this state")
	}
}

// transitionMatrix contains the summed weight of the pairs, by origin and destination.
type transitionMatrix struct {
	weights    [][]float64
	originSums []float64
}

// countTransitions requires each row's state to be in [0, stateCount).
func countTransitions(p pairs, states []int32, stateCount int) transitionMatrix {
	m := transitionMatrix{make([][]float64, stateCount), make([]float64, stateCount)}
	for origin := range m.weights {
		m.weights[origin] = make([]float64, stateCount)
	}
	for row, laterRow := range p.laterRows {
		if laterRow != view.NoRow {
			m.weights[states[row]][states[laterRow]] += p.weights[row]
		}
	}
	for origin, weights := range m.weights {
		for _, weight := range weights {
			m.originSums[origin] += weight
		}
	}
	return m
}

func (m transitionMatrix) computeProbability(origin, destination int) float64 {
	return m.weights[origin][destination] / m.originSums[origin]
}
