package uncertainty

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/inference"
	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/table"
)

// node is one field of one metric in one group.
type node struct {
	metric.Operand
	group table.Group
	// inputs contains, for a formula, the indices of the nodes that it reads, by operand name.
	inputs map[string][]int
}

func (n node) isFormula() bool { return n.Metric.Kind.Family == metric.Derived }

// graph lists the values on which the wrapped metric depends in one group. A node follows its inputs, so the last is the result.
type graph struct {
	nodes      []node
	indexByKey map[string]int
}

// addNode returns the index of the node for operand, which is called name, in group.
func (g *graph) addNode(name string, operand metric.Operand, group table.Group) int {
	key := name + "\x00" + operand.Groups.FormatKey(group)
	if index, ok := g.indexByKey[key]; ok {
		return index
	}
	n := node{operand, group, map[string][]int{}}
	if n.isFormula() {
		for _, inputName := range slices.Sorted(maps.Keys(operand.Metric.Operands)) {
			input := operand.Metric.Operands[inputName]
			for _, inputGroup := range restrictGroups(input.Groups, group).All() {
				if isExcluded := operand.Metric.IsExcluded; isExcluded == nil || !isExcluded(inputGroup) {
					n.inputs[inputName] = append(n.inputs[inputName], g.addNode(inputName, input, inputGroup))
				}
			}
		}
		restrictedMetric := *operand.Metric
		n.Metric, restrictedMetric.By = &restrictedMetric, restrictGroups(restrictedMetric.By, group)
	}
	g.indexByKey[key], g.nodes = len(g.nodes), append(g.nodes, n)
	return len(g.nodes) - 1
}

// removeEmptyNodes disconnects the nodes for which isEmpty is set, and sets it for each formula that has no input left.
func (g *graph) removeEmptyNodes(isEmpty []bool) {
	for i, n := range g.nodes {
		if !n.isFormula() {
			continue
		}
		isEmpty[i] = true
		for name, indices := range n.inputs {
			n.inputs[name] = slices.DeleteFunc(indices, func(input int) bool { return isEmpty[input] })
			isEmpty[i] = isEmpty[i] && len(n.inputs[name]) == 0
		}
	}
}

// restrictGroups returns the groups that agree with group in every column that both have.
func restrictGroups(groups table.Groups, group table.Group) table.Groups {
	restrictedGroups := slices.Clone(groups)
	for i, axis := range restrictedGroups {
		if value, ok := group.Get(axis.Column); ok {
			restrictedGroups[i].Values = nil
			if j := slices.IndexFunc(axis.Values, func(v table.Value) bool { return v.String() == value.String() }); j >= 0 {
				restrictedGroups[i].Values = axis.Values[j : j+1]
			}
		}
	}
	return restrictedGroups
}

// bind returns the statistic of the last node. evaluators has an element for each node, which is nil for a formula or an undefined value.
func (g *graph) bind(ctx context.Context, in metric.Input, evaluators []metric.Evaluator) inference.Statistic[metric.Scratch] {
	return func(counts []uint8, scratch *metric.Scratch) float64 {
		numbers := make([]float64, len(g.nodes))
		for i, n := range g.nodes {
			switch {
			case n.isFormula():
				numbers[i] = g.evaluateFormula(ctx, in, n, numbers)
			case evaluators[i] != nil:
				numbers[i] = evaluators[i](counts, scratch)
			}
			if !n.isFormula() && evaluators[i] == nil || math.IsInf(numbers[i], 0) {
				numbers[i] = math.NaN()
			}
		}
		return numbers[len(numbers)-1]
	}
}

func (g *graph) evaluateFormula(ctx context.Context, in metric.Input, n node, numbers []float64) float64 {
	in.Values = make(map[string][]metric.Value, len(n.inputs))
	for name, indices := range n.inputs {
		for _, i := range indices {
			in.Values[name] = append(in.Values[name], metric.Value{Group: g.nodes[i].group, Number: numbers[i]})
		}
	}
	// The inputs are restricted to n.group, so it is the only group of the output.
	output, err := n.Metric.Options.Estimate(ctx, &metric.Evaluation{Metric: n.Metric, Input: in})
	if err != nil || len(output.Values) != 1 {
		return math.NaN()
	}
	return output.Values[0].Number
}
