package gate

import (
	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/metric/formula"
	"github.com/gatekeeper/gatekeeper/analysis/table"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/strictjson"
)

// linkOperands resolves the operands of the formula m, and derives its groups and seeds from them.
func (c *metricChecker) linkOperands(s *Spec, m *Metric) {
	if m.linkState == linking && !m.Invalid {
		c.Add(m.Location, "depends on itself. Break the cycle of formulas.")
		m.Invalid = true
	}
	if m.linkState != unlinked || m.Invalid {
		return
	}
	m.linkState = linking
	defer func() { m.linkState, m.Invalid = linked, m.Invalid || c.HasProblem(m.Location) }()
	for _, name := range m.Plan.Operands {
		operand := c.findOperand(s, m, name)
		if operand != nil {
			c.linkOperands(s, operand.Metric)
		}
		if operand == nil || operand.Metric.Invalid {
			m.Invalid = true
			continue
		}
		c.addOperand(m, operand)
	}
	if m.IsWrapper() && !m.Invalid {
		c.planWrapper(s, m)
		return
	}
	if m.IsFormula() && !m.Invalid {
		c.inheritGroups(m)
	}
	if len(m.Operands) > 0 && !m.Invalid {
		c.assignSymbol(s, m)
	}
}

func (c *metricChecker) inheritGroups(m *Metric) {
	if len(m.Operands) == 0 {
		c.Add(m.Location, "reads no metric, so no run could change it. Use a metric in its expression.")
		return
	}
	var groups []table.Groups
	for _, operand := range m.Operands {
		groups = append(groups, operand.Groups)
	}
	var err error
	field, requiredCount := m.Fields[0], formula.CountRequiredGroups(m.Computed)
	switch field.Groups, err = formula.DeriveGroups(m.Computed, groups...); {
	case err != nil:
		c.AddError(m.Location, err)
	case field.Groups.Count() > metric.MaxGroups:
		c.Add(m.Location, "exceeds the limit of %d groups. List fewer values.", metric.MaxGroups)
	case requiredCount > 0:
		field.aggregateStatuses(m.Operands[0], requiredCount)
	default:
		field.inheritStatuses(m.Operands...)
	}
}

func (c *metricChecker) addOperand(m *Metric, operand *Field) {
	if c.operandValueCount += operand.countValues(); c.operandValueCount > maxOperandValues {
		c.Add("/metrics", "have formulas that read more than the limit of %d values. List fewer seeds or groups.", maxOperandValues)
		m.Invalid = true
		return
	}
	operandMetric := operand.Metric
	if m.Computed.Operands == nil {
		m.Computed.Operands = map[string]metric.Operand{}
	}
	m.Computed.Operands[operand.Name] = metric.Operand{Metric: operandMetric.Computed, Field: operand.Part, Groups: operand.Groups}
	m.Operands, m.Approximate = append(m.Operands, operand), m.Approximate || operandMetric.Approximate
	m.Depth, m.VariesBySeed, m.AsReported = max(m.Depth, operandMetric.Depth+1), m.VariesBySeed || operandMetric.VariesBySeed, m.AsReported || operandMetric.AsReported
	if len(m.Seeds) == 0 {
		m.Seeds = operandMetric.Seeds
	}
	if missing := subtractValues(m.Seeds, operandMetric.Seeds); len(missing) > 0 && len(operandMetric.Seeds) > 0 {
		c.Add(m.Location, "needs %q at seed %d, which is not a seed of that metric. Use the same seeds for both.", strictjson.TruncateText(operand.Name), missing[0])
	}
	for _, axis := range m.By {
		listedValues := operand.Groups.Values(axis.Column)
		if missing := subtractValues(formatValues(axis.Values), formatValues(listedValues)); listedValues != nil && len(missing) > 0 && !listedValues.IsPending() && !axis.Values.IsPending() {
			c.Add(m.Location, "needs %q where %s is %s, which is not one of its groups. Use the same \"by\" for both.", strictjson.TruncateText(operand.Name), strictjson.TruncateText(axis.Column), strictjson.TruncateText(missing[0]))
		}
	}
}
