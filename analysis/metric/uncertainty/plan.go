package uncertainty

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
)

var (
	intervalFields   = []string{"value", "se", "low", "high", "n"}
	differenceFields = slices.Concat(intervalFields,
		[]string{"candidate", "baseline", "p_value", "mde", "significant_drop", "error_reduction", "wins", "losses", "ties"})
)

// source is a metric that reads a table, and on which the wrapped metric depends.
type source struct {
	*metric.Metric
	plan metric.Plan
}

// getUnitTable returns the table whose rows form the source's units.
func (s source) getUnitTable() string { return cmp.Or(s.plan.LabelTable, s.TableName()) }

// subject is the wrapped metric, with everything that it depends on.
type subject struct {
	design
	root       metric.Operand
	properties metric.Properties
	sources    []source
	// rowSource is the table that defines the rows of every source.
	rowSource string
	// unit lists the columns that identify a unit of every source.
	unit []string
	// In a difference, baselineTable replaces ownTable.
	ownTable, baselineTable string
}

// plan returns only the operand and the baseline until m.Operands is set.
func (o *options) plan(m *metric.Metric, baselineTable string) (metric.Plan, error) {
	plan := metric.Plan{Operands: []string{o.Metric}, BaselineTable: baselineTable}
	if err := o.validate(); err != nil || m.Operands == nil {
		if baselineTable != "" {
			plan.Tables = []string{baselineTable}
		}
		return plan, err
	}
	s, err := o.resolveSubject(m, baselineTable)
	if err != nil {
		return plan, err
	}
	var names []string
	names, plan.OmittedFields = s.listFields(o.Metric)
	for _, name := range names {
		plan.Fields = append(plan.Fields, metric.Field{Name: name, Groups: s.root.Groups})
	}
	plan.Seeded, plan.OwnTable = s.method == methodBootstrap && o.Seed == nil, s.ownTable
	plan.LabelTable, plan.LabelKey = s.sources[0].plan.LabelTable, s.sources[0].plan.LabelKey
	return plan, s.planInputs(&plan, o.Cluster)
}

// listFields returns the names of the fields, and the reason for each that the wrapped metric, called name, does not support.
func (s *subject) listFields(name string) (fields []string, omitted map[string]string) {
	if s.baselineTable == "" {
		return intervalFields, nil
	}
	omitted = listOmittedFields(name, s.properties)
	return slices.DeleteFunc(slices.Clone(differenceFields), func(field string) bool { return omitted[field] != "" }), omitted
}

func listOmittedFields(name string, p metric.Properties) map[string]string {
	reasons := map[string]string{}
	omit := func(reason string, fields ...string) {
		for _, field := range fields {
			reasons[field] = fmt.Sprintf(reason, name)
		}
	}
	if p.Perfect == nil {
		omit("%q has no perfect score. A mean, formula or aggregate declares one with \"direction\" and \"range\"", "error_reduction")
	}
	if p.Direction == "" {
		omit("%q has no direction. A mean, formula or aggregate declares one with \"direction: higher\" or \"direction: lower\"", "significant_drop", "wins", "losses")
	}
	if p.Form != metric.MeanForm {
		omit("%q is not a mean over units", "wins", "losses", "ties")
	}
	return reasons
}

func (o *options) resolveSubject(m *metric.Metric, baselineTable string) (*subject, error) {
	s := &subject{root: m.Operands[o.Metric], baselineTable: baselineTable}
	if err := s.collectSources(o.Metric, s.root, map[string]bool{}); err != nil {
		return nil, err
	}
	s.properties, s.rowSource = s.root.Metric.Describe(s.root.Field), m.GetRowSource(s.sources[0].getUnitTable())
	var tableNames []string
	for _, source := range s.sources {
		if m.GetRowSource(source.getUnitTable()) != s.rowSource || source.plan.LabelTable != s.sources[0].plan.LabelTable {
			return nil, fmt.Errorf("%q reads tables whose rows are unrelated, so they cannot be resampled together; give them `same_rows` with one table", o.Metric)
		}
		if !slices.Contains(tableNames, source.TableName()) {
			tableNames = append(tableNames, source.TableName())
		}
	}
	if baselineTable != "" {
		if err := s.resolvePair(m, tableNames); err != nil {
			return nil, err
		}
	}
	gatedGroups := s.root.Groups.All()
	if m.IsExcluded != nil {
		gatedGroups = slices.DeleteFunc(gatedGroups, m.IsExcluded)
	}
	var err error
	s.design, err = o.resolveDesign(s.properties, len(gatedGroups))
	return s, err
}

// collectSources adds the sources of operand, which is called name, unless visited contains that name.
func (s *subject) collectSources(name string, operand metric.Operand, visited map[string]bool) error {
	if visited[name] {
		return nil
	}
	visited[name] = true
	m := operand.Metric
	if m == nil {
		return fmt.Errorf("%q is taken as reported, so it has no rows to resample; give it a `compute`", name)
	}
	if m.Kind.Family == metric.Derived {
		for _, name := range slices.Sorted(maps.Keys(m.Operands)) {
			if err := s.collectSources(name, m.Operands[name], visited); err != nil {
				return err
			}
		}
		return nil
	}
	p := m.Describe(operand.Field)
	switch _, isResampler := m.Options.(metric.Resampler); {
	case !isResampler:
		return fmt.Errorf("%q has the kind %s, which cannot be resampled; name a prediction, ranking or per-sample metric, or a formula over such metrics", name, m.Kind.Name)
	case p.Unsupported != "":
		return fmt.Errorf("%q cannot be resampled: %s", name, p.Unsupported)
	case p.DropsValues && p.Direction == "" && s.baselineTable != "":
		return fmt.Errorf("%q has `missing: drop`, so a value that only the candidate is missing counts as the worst one; give it a `direction`", name)
	case len(s.sources) > 0 && !slices.Equal(p.Unit, s.unit):
		return fmt.Errorf("%q has other units than the metrics that it is combined with; give them all the same `unit`", name)
	case slices.ContainsFunc(s.sources, func(other source) bool { return other.Metric == m }):
		return nil
	}
	plan, err := m.Plan()
	s.sources, s.unit = append(s.sources, source{m, plan}), p.Unit
	return err
}

// resolvePair sets s.ownTable to the one of tableNames that the baseline replaces.
func (s *subject) resolvePair(m *metric.Metric, tableNames []string) error {
	if slices.Contains(tableNames, s.baselineTable) {
		return fmt.Errorf("`baseline` is %q, which the metric itself evaluates; name another table", s.baselineTable)
	}
	if len(tableNames) > 1 {
		tableNames = slices.DeleteFunc(tableNames, func(name string) bool { return name == s.rowSource })
	}
	if len(tableNames) > 1 {
		return errors.New("the metric evaluates several tables, so `baseline` cannot replace one; use `interval` for a formula that already compares them")
	}
	s.ownTable = tableNames[0]
	if s.sources[0].plan.LabelTable == "" && m.GetRowSource(s.baselineTable) != s.rowSource {
		return fmt.Errorf("the rows of the tables %q and %q cannot be paired; give both `same_rows` with one frozen table, as in {as: real, keys: [id]}", s.ownTable, s.baselineTable)
	}
	return nil
}

// planInputs adds to plan the tables and columns of every source, on both sides of a difference.
func (s *subject) planInputs(plan *metric.Plan, cluster string) error {
	var columns []metric.Column
	if cluster != "" {
		columns = append(columns, metric.Column{Name: cluster, Table: s.rowSource})
	}
	for _, source := range s.sources {
		plans := []metric.Plan{source.plan}
		if source.TableName() == s.ownTable {
			baselinePlan, err := source.WithTable(s.baselineTable).Plan()
			if err != nil {
				return err
			}
			plans = append(plans, baselinePlan)
		}
		for _, p := range plans {
			for _, tableName := range p.Tables {
				for _, column := range p.ListColumns(tableName) {
					column.Table = tableName
					columns = append(columns, column)
				}
			}
		}
	}
	for _, column := range columns {
		if !slices.Contains(plan.Tables, column.Table) {
			plan.Tables = append(plan.Tables, column.Table)
		}
		switch i := slices.IndexFunc(plan.Columns, func(c metric.Column) bool { return c.Name == column.Name && c.Table == column.Table }); {
		case i < 0:
			plan.Columns = append(plan.Columns, column)
		case plan.Columns[i] != column:
			return fmt.Errorf("column %q is both evaluated and used as a label, weight, group or cluster; use different columns", column.Name)
		}
	}
	return nil
}
