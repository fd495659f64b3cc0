package gate

import (
	"encoding/json/v2"
	"fmt"
	"path"
	"reflect"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/metric/formula"
	"github.com/gatekeeper/gatekeeper/analysis/table"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// assignSymbol sets the symbol of the formula m, whose operands are linked, and rejects a constant one.
func (c *metricChecker) assignSymbol(s *Spec, m *Metric) {
	operands := map[string]formula.Symbol{}
	for _, operand := range m.Operands {
		if operand.symbol == nil {
			operand.symbol = new(formula.NewSymbol(c.identifyMetric(s, operand.Metric)+"\x00"+operand.Part, operand.Metric.Computed == nil))
		}
		operands[operand.Name] = *operand.symbol
	}
	switch symbol, ok, err := formula.Analyze(m.Computed, operands); {
	case err != nil:
		c.MarkAddedIn(report.Revision1, func() { c.AddError(m.Location, err) })
	case ok:
		m.Fields[0].symbol = &symbol
	}
}

// identifyMetric returns the name of the first operand whose definition equals that of m, apart from the
// names of metrics, tables and views.
func (c *metricChecker) identifyMetric(s *Spec, m *Metric) string {
	if m.identity != "" {
		return m.identity
	}
	definition := []any{m.Compute, m.By}
	if m.Computed == nil {
		definition = append(definition, m.Reported.single, m.From)
		if m.Reported.single == "" {
			definition = append(definition, m.Name)
		}
	} else {
		conditions := map[string]table.Condition{}
		for _, condition := range m.Where {
			conditions[condition.Column] = condition
		}
		definition = append(definition, conditions, m.Computed.View, m.Computed.Options)
		for _, name := range m.Plan.Tables {
			definition = append(definition, s.DescribeRows(name))
		}
	}
	// The encoding omits unexported fields, so it only narrows the search.
	key, _ := json.Marshal(definition, json.Deterministic(true), json.WithMarshalers(json.MarshalFunc(func(v table.Value) ([]byte, error) {
		return json.Marshal(v.String())
	})))
	candidates := c.operandsByKey[string(key)]
	i := slices.IndexFunc(candidates, func(other identifiedMetric) bool { return reflect.DeepEqual(other.definition, definition) })
	if i < 0 {
		i, candidates = len(candidates), append(candidates, identifiedMetric{m.Name, definition})
		c.operandsByKey[string(key)] = candidates
	}
	m.identity = candidates[i].name
	return m.identity
}

type identifiedMetric struct {
	name       string
	definition []any
}

// DescribeRows returns a text that is equal for two tables only if they have the same rows of the same file.
func (s *Spec) DescribeRows(tableName string) string {
	t := s.Table(tableName)
	if t == nil {
		return tableName
	}
	description := fmt.Sprintf("%q %q %+v", path.Clean(t.Path), t.At, t.Holdout)
	if t.SameRows != nil {
		description += fmt.Sprintf(" %q %q", t.SameRows.As, t.SameRows.FromCandidate)
	}
	return description
}
