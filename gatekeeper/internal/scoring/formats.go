package scoring

import "github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"

// checkVariants rejects m if it, or a metric that it wraps, aggregates over several variants of a log's rows.
func (s *tableSet) checkVariants(m *gate.Metric) error {
	for _, operand := range m.Operands {
		if err := s.checkVariants(operand.Metric); err != nil {
			return err
		}
	}
	for _, name := range m.Plan.Tables {
		if t := s.findTable(name); len(m.Operands) == 0 && t.isValid() && t.rows != nil {
			if err := t.GetReadOptions().CheckVariants(t.rows, m.Where, m.By); err != nil {
				return err
			}
		}
	}
	return nil
}
