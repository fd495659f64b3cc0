package scaffold

import (
	"cmp"
	"reflect"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/metric/catalog"
	"github.com/gatekeeper/gatekeeper/analysis/table"
)

// gateMetric is one requested or inferred metric.
type gateMetric struct {
	name string
	kind metric.Kind
	// explicit has the options in --metric, and definition is the whole entry.
	explicit, definition mapping
	scale                metric.Scale
	// value and standardError describe today's predictions. They are NaN if unknown.
	value, standardError float64
}

// parseMetric parses KIND[@K][:KEY=VALUE,...].
func parseMetric(text string) (*gateMetric, error) {
	head, options, _ := strings.Cut(text, ":")
	name, k, hasK := strings.Cut(strings.ToLower(head), "@")
	i := slices.IndexFunc(catalog.Kinds, func(kind metric.Kind) bool { return hasK && (kind.Name == name+"_at_k" || kind.Name == "top_k_"+name) })
	if i < 0 {
		i = slices.IndexFunc(catalog.Kinds, func(kind metric.Kind) bool { return kind.Name == name || slices.Contains(kind.Aliases, name) })
	}
	isSupported := func(kind metric.Kind) bool {
		return slices.Contains([]metric.Family{metric.Prediction, metric.Retrieval, metric.PerSample}, kind.Family)
	}
	if i < 0 || !isSupported(catalog.Kinds[i]) {
		var names []string
		for _, kind := range catalog.Kinds {
			if isSupported(kind) {
				names = append(names, kind.Name)
			}
		}
		return nil, input.Rejectf("--metric %.80q is not one of: %s.", head, strings.Join(names, ", "))
	}
	m := &gateMetric{name: strings.Replace(catalog.Kinds[i].Name, "roc_auc", "auc", 1), kind: catalog.Kinds[i]}
	if hasK {
		m.name, m.explicit = strings.TrimSuffix(m.name, "_at_k")+"_at_"+k, m.explicit.with("k", k)
	}
	for option := range strings.FieldsFuncSeq(options, func(r rune) bool { return r == ',' }) {
		key, value, _ := strings.Cut(option, "=")
		if value == "" {
			return nil, input.Rejectf("--metric %.80q has an option that is not KEY=VALUE, as in fbeta:beta=2.", text)
		}
		m.explicit = m.explicit.with(key, value)
	}
	return m, nil
}

func (m *gateMetric) hasOption(key string) bool {
	return slices.ContainsFunc(reflect.VisibleFields(reflect.TypeOf(m.kind.New()).Elem()), func(field reflect.StructField) bool { return field.Tag.Get("json") == key })
}

// configureMetric gives m the gate's columns, under the keys that its kind has.
func (g *Gate) configureMetric(m *gateMetric, predictions *table.Table) error {
	m.definition = mapping{{"compute", m.kind.Name}}
	setOption := func(key, text string) {
		if m.hasOption(key) {
			m.definition = m.definition.withText(key, text)
		}
	}
	m.scale = (&metric.Metric{Kind: m.kind, Options: m.kind.New()}).Describe("").Scale
	switch {
	case m.kind.Family == metric.Retrieval:
		m.definition = m.definition.withText("query", g.Query).withText("item", g.Item).withText("score", g.Score).withText("relevance", g.Label)
	case m.kind.Family == metric.PerSample:
		setOption("value", cmp.Or(g.Value, g.Score))
		if len(g.unit) > 0 {
			m.definition = m.definition.with("unit", formatYAMLList(g.unit))
		}
		if m.hasOption("direction") {
			m.name += "_" + toIdentifier(cmp.Or(g.Value, g.Score))
			g.declareScale(m, predictions)
		}
	case g.Prediction != "" && m.hasOption("prediction") && (g.Score == "" || !m.hasOption("threshold") || m.hasOption("average") || m.kind.Name == "accuracy"):
		m.definition = m.definition.withText("label", g.Label).withText("prediction", g.Prediction)
		if setOption("positive", g.Positive); g.Positive == "" {
			setOption("average", "macro")
		}
	default:
		m.definition = m.definition.withText("label", g.Label).withText("score", cmp.Or(g.Score, g.Prediction))
		if setOption("positive", g.Positive); m.hasOption("positive") {
			if err := g.validatePositive(); err != nil {
				return err
			}
		}
	}
	m.definition = g.selectVariant(m.definition)
	for _, option := range m.explicit {
		m.definition = m.definition.with(option[0], option[1])
	}
	if m.scale.Direction == "" {
		return input.Rejectf("%s has no single value that is better when higher or lower, so it cannot be compared with a baseline. Choose another --metric.", m.kind.Name)
	}
	return nil
}

// declareScale sets the direction of a mean, and its range if every value is 0 or 1.
func (g *Gate) declareScale(m *gateMetric, predictions *table.Table) {
	declaredScaleOptions := metric.ScaleOptions{Direction: metric.Direction(cmp.Or(g.Direction, "higher"))}
	m.definition = m.definition.with("direction", string(declaredScaleOptions.Direction))
	if _, err := predictions.ReadFlags(cmp.Or(g.Value, g.Score), ""); err == nil {
		declaredScaleOptions.Range, m.definition = []float64{0, 1}, m.definition.with("range", "[0, 1]")
	}
	m.scale = declaredScaleOptions.Describe("").Scale
}
