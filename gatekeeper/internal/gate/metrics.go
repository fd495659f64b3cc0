package gate

import (
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/metric/catalog"
	"github.com/gatekeeper/gatekeeper/analysis/metric/formula"
	"github.com/gatekeeper/gatekeeper/analysis/table"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/strictjson"
)

// Metric is one entry of `metrics`. It has these keys and the options of its kind.
type Metric struct {
	strictjson.Entry
	Compute string `json:"compute" doc:"The kind of metric. Without it, the value is taken as the run reports it."`
	FreeText
	View      string        `json:"view" doc:"The view that a two-sample or panel kind reads."`
	Table     string        `json:"table" doc:"The table that is evaluated. The default is candidate."`
	Where     table.Filter  `json:"where" doc:"Selects the rows that match a value, a list or bounds in each column."`
	Grouping  Grouping      `json:"by" doc:"Computes one value per group: a column or a list of columns, whose values come from the frozen table, or a mapping from each column to its values."`
	MinRows   int           `json:"min_rows" minimum:"1" doc:"A group with fewer rows in the frozen table is reported, and not gated."`
	Seeds     table.IntList `json:"seeds" doc:"The metric's seeds, which override the gate's."`
	Reported  Claims        `json:"reported" doc:"The JSONPath of the run's claim, or one for each field. It may contain {seed}, {field} and {COLUMN}."`
	From      string        `json:"from" doc:"The JSON file in git that has the claim or the reported value. Without {run}, the file is frozen. The default is the run file."`
	Tolerance *float64      `json:"tolerance" minimum:"0" doc:"The maximum difference between a claim and the recomputed value."`

	// By is Grouping, with the frozen table's values once the gate is bound.
	By table.Groups
	// Computed is nil for a metric that is taken as reported.
	Computed *metric.Metric
	Plan     metric.Plan
	Fields   []*Field
	// Operands lists the fields that a formula reads.
	Operands []*Field
	// Depth sorts formulas topologically: it exceeds the Depth of each operand, and is 0 for any other metric.
	Depth int
	// VariesBySeed is set if the metric's values can differ between seeds.
	VariesBySeed bool
	// AsReported is set if a value depends on a reported value that is not recomputed.
	AsReported bool
	// Aggregated is set if a value depends on per-sample scores, which are not recomputed from outputs.
	Aggregated bool
	// LabelColumn and ScoreColumn are the options `label` and `score`, if the kind has them.
	LabelColumn, ScoreColumn string

	// Approximate is set if a value depends on an `interval` or a `difference`.
	Approximate bool
	// PairedSources is set for a formula that compares a baseline with another table. It lists the metrics
	// that the formula reads on the rows that the baseline has.
	PairedSources []*Metric

	// pairs lists the pairs that an experiment uses.
	pairs     table.Groups
	linkState linkState
	// identity is equal for two operands with the same definition.
	identity string
}

type linkState int

const (
	unlinked linkState = iota
	linking
	linked
)

// Field is one of a metric's results.
type Field struct {
	// Name is the metric's name. If its kind has several results, a dot and Part are appended.
	Name   string
	Part   string
	Metric *Metric
	Groups table.Groups
	// Gated is set if a rule reads the field, directly or through formulas.
	Gated bool
	// ClaimPath is the JSONPath that the contract gives for the field, or "".
	ClaimPath string

	claim  template
	symbol *formula.Symbol
	// statuses has each group that is not Included, by its key.
	statuses map[string]GroupStatus
}

func (f *Field) countValues() int { return f.Groups.Count() * max(len(f.Metric.Seeds), 1) }

// Gated reports whether any of the metric's fields is gated.
func (m *Metric) Gated() bool {
	return slices.ContainsFunc(m.Fields, func(f *Field) bool { return f.Gated })
}

// IsFormula reports whether the metric is computed from other metrics.
func (m *Metric) IsFormula() bool {
	return m.Computed != nil && m.Computed.Kind.Family == metric.Derived
}

// DecodeStrict implements strictjson.SelfDecoder.
func (m *Metric) DecodeStrict(d *strictjson.Decoder, at jsontext.Pointer, value jsontext.Value) {
	var header struct {
		Compute string         `json:"compute"`
		Pair    jsontext.Value `json:"pair"`
		Label   any            `json:"label"`
		Score   any            `json:"score"`
	}
	// DecodeStructs reports these errors below, with a better message.
	_ = json.Unmarshal(value, &header)
	_ = json.Unmarshal(header.Pair, &m.pairs)
	m.LabelColumn, _ = header.Label.(string)
	m.ScoreColumn, _ = header.Score.(string)
	structs := []reflect.Value{reflect.ValueOf(m).Elem()}
	if kind, ok := catalog.Find(header.Compute); ok {
		m.Computed = &metric.Metric{Kind: kind, Options: kind.New()}
		structs = append(structs, reflect.ValueOf(m.Computed.Options).Elem())
	} else if header.Compute != "" {
		var kinds []string
		for _, kind := range catalog.Kinds {
			kinds = append(kinds, kind.Name)
		}
		d.Add(at.AppendToken("compute"), "is %q. %s", strictjson.TruncateText(header.Compute), strictjson.FormatChoices(cmp.Or(catalog.FindByMeaning(header.Compute), header.Compute), "kinds", kinds))
		return
	}
	d.DecodeStructs(at, value, structs...)
}

// metricChecker validates a gate's `metrics`, and resolves their fields, operands and claims.
type metricChecker struct {
	checker
	// operandValueCount is the number of values that the formulas linked so far read.
	operandValueCount int
	operandsByKey     map[string][]identifiedMetric
}

func (c *metricChecker) linkMetrics(s *Spec) {
	s.fields = map[string]*Field{}
	if len(s.Metrics) == 0 && !c.HasProblem("/metrics") {
		c.Add("/metrics", "is missing or empty, so the rules have nothing to evaluate. Add a metric.")
	}
	for _, m := range s.Metrics {
		if !m.Invalid {
			c.planMetric(s, m)
			m.Invalid = m.Invalid || c.HasProblem(m.Location)
		}
	}
	for _, m := range s.Metrics {
		c.linkOperands(s, m)
	}
	for _, m := range s.Metrics {
		if !m.Invalid {
			c.linkClaims(s, m)
		}
	}
}

func (c *metricChecker) planMetric(s *Spec, m *Metric) {
	if !c.checkSeeds(m.Location.AppendToken("seeds"), m.Seeds) {
		m.Seeds = nil
	}
	if m.Seeds == nil {
		m.Seeds = s.Seeds
	}
	counts := s.groupCounts[m.Name]
	if m.By = table.Groups(m.Grouping); counts != nil {
		m.By = counts.By
	}
	if m.Computed == nil {
		c.planReportedFields(s, m)
	} else {
		c.planComputedFields(s, m)
	}
	c.addFields(s, m)
	if counts != nil {
		m.assignStatuses(counts)
	}
}

func (c *metricChecker) addFields(s *Spec, m *Metric) {
	for _, plannedField := range m.Plan.Fields {
		field := &Field{Name: m.Name, Part: plannedField.Name, Metric: m, Groups: plannedField.Groups}
		if field.Part != "" {
			field.Name += "." + field.Part
		}
		if other := s.fields[field.Name]; other != nil {
			c.Add(m.Location, "and the metric %q both define %q. Rename one.", strictjson.TruncateText(other.Metric.Name), strictjson.TruncateText(field.Name))
		}
		s.fields[field.Name], m.Fields = field, append(m.Fields, field)
	}
}

func (c *metricChecker) planReportedFields(s *Spec, m *Metric) {
	switch {
	case m.View != "" || m.Table != "" || m.Where != nil:
		c.Add(m.Location, "selects rows but has no \"compute\", so it would be taken as reported. Set its kind with \"compute\".")
	case m.Tolerance != nil:
		c.Add(m.Location.AppendToken("tolerance"), "has no effect on a metric that is taken as reported. Add \"compute\", or remove it.")
	case s.Runs == "" && !c.HasProblem("/runs"):
		c.Add(m.Location, "has no \"compute\", and the gate has no \"runs\" to report it. Add one of the two.")
	}
	m.Plan.Fields = []metric.Field{{Groups: m.By}}
	m.AsReported, m.VariesBySeed = true, true
}

func (c *metricChecker) planComputedFields(s *Spec, m *Metric) {
	computedMetric := m.Computed
	computedMetric.Table, computedMetric.Where, computedMetric.By, computedMetric.Constants = m.Table, m.Where, m.By, s.Constants
	if c.HasProblem("/constants") || m.View != "" && c.HasProblem(jsontext.Pointer("/views").AppendToken(m.View)) {
		m.Invalid = true
		return
	}
	if computedMetric.View = s.Views[m.View]; m.View != "" && computedMetric.View == nil {
		c.Add(m.Location.AppendToken("view"), "is not a defined view. %s", strictjson.FormatChoices(m.View, "views", slices.Sorted(maps.Keys(s.Views))))
		return
	}
	var err error
	if m.Plan, err = computedMetric.Plan(); err != nil {
		c.AddError(m.Location, err)
		return
	}
	if m.Tolerance != nil {
		m.Plan.Tolerance = *m.Tolerance
	}
	m.VariesBySeed = m.Plan.Seeded
	for _, name := range m.Plan.Tables {
		if s.Table(name) == nil {
			c.Add(m.Location, "reads the table %q, which is not in \"tables\". %s", strictjson.TruncateText(name), strictjson.FormatChoices(name, "tables", strictjson.ListNames(s.Tables)))
		}
		m.VariesBySeed = m.VariesBySeed || s.VariesBySeed(s.Table(name))
	}
	for _, file := range m.Plan.Files {
		c.checkPath(s, m.Location, file)
		if len(m.Seeds) == 0 {
			c.rejectSeedPlaceholder(m.Location, file)
		}
		m.VariesBySeed = m.VariesBySeed || strings.Contains(file, seedPlaceholder)
	}
}

// findField returns the field that a bound or formula refers to as name. If it returns nil, a problem has been
// recorded.
func (c checker) findField(s *Spec, at jsontext.Pointer, name string) *Field {
	if field := s.fields[name]; field != nil || c.IsFull() {
		return field
	}
	var allNames []string
	for _, m := range s.Metrics {
		fieldNames := make([]string, len(m.Fields))
		for i, field := range m.Fields {
			fieldNames[i] = field.Name
		}
		allNames = append(allNames, fieldNames...)
		if name == m.Name || strings.HasPrefix(name, m.Name+".") {
			if reason := m.Plan.OmittedFields[strings.TrimPrefix(name, m.Name+".")]; reason != "" {
				c.Add(at, "refers to %q, but %s.", strictjson.TruncateText(name), reason)
			} else if !m.Invalid {
				c.Add(at, "refers to %q, which is not a result of that metric. %s", strictjson.TruncateText(name), strictjson.FormatChoices(name, "results", fieldNames))
			}
			return nil
		}
	}
	if len(s.Metrics) > 0 {
		c.Add(at, "refers to %q, which is not a metric. %s", strictjson.TruncateText(name), strictjson.FormatChoices(name, "names", allNames))
	}
	return nil
}

func formatValues(values table.Values) []string {
	list := make([]string, len(values))
	for i, value := range values {
		list[i] = value.String()
	}
	return list
}
