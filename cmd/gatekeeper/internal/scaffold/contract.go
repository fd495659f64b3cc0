package scaffold

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

const (
	// defaultMarginFraction is the default margin, as a fraction of today's value.
	defaultMarginFraction = 0.005
	// maxErrorReduction is the largest fraction of the baseline's error that a change removes without being suspected of leakage.
	maxErrorReduction = 0.5
	minSliceRows      = 30
)

// Layout locates a gate's tables.
type Layout struct {
	Labels, Candidate string
	// Baseline is read from the base if it equals Candidate. Reference is empty in a comparison of two files.
	Baseline, Reference string
	// LabelsSHA256 pins labels in a data directory, and Sealed replaces Labels.
	LabelsSHA256 string
	Sealed       *SealedTable
}

// yamlWriter builds the lines of one gate.
type yamlWriter struct{ strings.Builder }

func (w *yamlWriter) writeLine(depth int, format string, args ...any) {
	w.WriteString(strings.Repeat("  ", depth) + fmt.Sprintf(format, args...) + "\n")
}

// WrapGate returns a contract whose only gate is gateYAML.
func WrapGate(gateYAML string) []byte {
	return []byte("# Once a lock has merged, its gate changes only by an amendment: see `gatekeeper amend --help`.\ngates:\n  " +
		strings.ReplaceAll(strings.TrimSpace(gateYAML), "\n", "\n  ") + "\n")
}

func (g *Gate) formatTable(path string, extra mapping) mapping {
	entry := append(mapping{}.withText("path", path).withFormat(g.predictionsFormat), extra...)
	switch {
	case g.isRanking:
		return entry
	case len(g.Keys) == 0:
		return entry.with("same_rows", "{as: real, in_order: true}")
	}
	return entry.with("same_rows", "{as: real, keys: "+formatYAMLList(g.Keys)+"}")
}

// FormatMeasurement returns a gate that computes each metric on path, and its interval if withInterval is set. Pass its result to SetMeasurement.
func (g *Gate) FormatMeasurement(labelsPath, path string, withInterval bool) string {
	var w yamlWriter
	w.writeLine(0, "%s:\n  tables:\n    real: %s\n    candidate: %s\n  metrics:", formatYAMLScalar(g.Name), mapping{}.withText("path", labelsPath).withFormat(g.labelsFormat), g.formatTable(path, nil))
	var bounds mapping
	for _, m := range g.metrics {
		if w.writeLine(2, "%s: %s", m.name, m.definition); withInterval {
			w.writeLine(2, "%s_interval: %s", m.name, mapping{{"compute", "interval"}, {"metric", m.name}}.withText("cluster", g.Cluster))
		}
		bounds = bounds.with(m.name, "{min: 0}")
	}
	w.writeLine(1, "rules: {measurement: {bounds: %s}}", bounds)
	return w.String()
}

// SetMeasurement stores each metric's value and standard error, from which margins are derived.
func (g *Gate) SetMeasurement(run report.Run) {
	for _, m := range g.metrics {
		m.value, m.standardError = math.NaN(), math.NaN()
		for _, value := range run.Values {
			switch value.Metric {
			case m.name:
				m.value = float64(value.Recomputed)
			case m.name + "_interval.se":
				m.standardError = float64(value.Recomputed)
			}
		}
	}
}

func (g *Gate) computeMargin(m *gateMetric) float64 {
	if g.Margin != nil && m == g.metrics[0] {
		return *g.Margin
	}
	margin, _ := strconv.ParseFloat(strconv.FormatFloat(defaultMarginFraction*math.Abs(m.value), 'g', 2, 64), 64)
	return margin
}

func (g *Gate) hasHardLimits() bool { return g.Min != nil || g.Max != nil || g.MaxDrop != nil }

// Format returns the locked gate as one YAML entry. It must follow SetMeasurement.
func (g *Gate) Format(layout Layout) string {
	var w yamlWriter
	w.writeLine(0, "%s:\n  locked: true", formatYAMLScalar(g.Name))
	if len(g.Sources) > 0 {
		w.writeLine(1, "requires_run: %s", formatYAMLList(g.Sources))
	}
	g.writeTables(&w, layout)
	baselines := []string{"baseline"}
	if layout.Reference != "" {
		baselines = []string{"main", "reference"}
	}
	rules := g.writeMetrics(&w, baselines)
	w.writeLine(1, "rules:")
	for _, rule := range []struct {
		name, comment string
		bounds        mapping
	}{
		{"quality", "", rules.quality},
		{"no_regression", "A drop blocks if it is significant and exceeds the margin. The reference stops small losses from adding up.", rules.noRegression},
		{"no_leakage", "Halving the error at once usually means that the test labels leaked.", rules.noLeakage},
	} {
		if len(rule.bounds) == 0 {
			continue
		}
		if rule.comment != "" {
			w.writeLine(2, "# %s", rule.comment)
		}
		if w.writeLine(2, "%s:", rule.name); rule.comment != "" && layout.Reference != "" {
			w.writeLine(3, "on_fail: ratify")
		}
		w.writeLine(3, "bounds:")
		for _, bound := range rule.bounds {
			w.writeLine(4, "%s: %s", bound[0], bound[1])
		}
	}
	return w.String()
}

func (g *Gate) writeTables(w *yamlWriter, layout Layout) {
	w.writeLine(1, "tables:\n    # Frozen with the gate, so that a change cannot modify the rows or labels.")
	switch labels := (mapping{}).withText("path", layout.Labels).withFormat(g.labelsFormat); {
	case layout.Sealed != nil:
		w.writeLine(2, "real: %s", layout.Sealed.FormatEntry())
	case layout.LabelsSHA256 != "":
		w.writeLine(2, "real: %s", labels.with("sha256", strconv.Quote(layout.LabelsSHA256)))
	default:
		w.writeLine(2, "real: %s", labels.with("append_only", "true"))
	}
	w.writeLine(2, "# Each change replaces this file with new predictions.\n    candidate: %s", g.formatTable(layout.Candidate, nil))
	if layout.Reference == "" {
		w.writeLine(2, "baseline: %s", g.formatTable(layout.Baseline, nil))
		return
	}
	w.writeLine(2, "# The base branch's version of the same file.\n    main: %s", g.formatTable(layout.Baseline, mapping{{"at", "base"}}))
	w.writeLine(2, "# A copy of the first predictions.\n    reference: %s", g.formatTable(layout.Reference, mapping{{"updated_from", "candidate"}}))
}

// ruleBounds has the bounds of each generated rule.
type ruleBounds struct{ quality, noRegression, noLeakage mapping }

func (g *Gate) writeMetrics(w *yamlWriter, baselines []string) (rules ruleBounds) {
	w.writeLine(1, "metrics:")
	for i, m := range g.metrics {
		w.writeLine(2, "%s: %s", m.name, m.definition)
		prefix, hasMargin := m.name+"_", i > 0 || !g.hasHardLimits()
		if i == 0 {
			prefix, rules.quality = "", g.writeHardLimits(w, m, baselines[0])
		}
		if !hasMargin && len(baselines) > 1 && math.IsNaN(m.standardError) {
			continue // too few rows for a significance test, so only the hard limits apply
		}
		writeDifference := func(name, metricName, baseline string, extra mapping) {
			w.writeLine(2, "%s: %s", name, append(mapping{{"compute", "difference"}, {"metric", metricName}, {"baseline", baseline}}.withText("cluster", g.Cluster), extra...))
		}
		margin := "{max: " + formatDecimal(g.computeMargin(m)) + "}"
		for _, baseline := range baselines {
			name := prefix + "vs_" + baseline
			if writeDifference(name, m.name, baseline, nil); hasMargin {
				rules.noRegression = rules.noRegression.with(name+".significant_drop", margin)
			}
			if m.scale.Perfect != nil && len(baselines) > 1 {
				rules.noLeakage = rules.noLeakage.with(name+".error_reduction", "{max: "+formatDecimal(maxErrorReduction)+"}")
			}
		}
		for _, column := range g.Slices {
			suffix := "_by_" + toIdentifier(column)
			w.writeLine(2, "%s%s: %s", m.name, suffix, m.definition.withText("by", column).with("min_rows", strconv.Itoa(minSliceRows)))
			for _, baseline := range baselines {
				name := prefix + "vs_" + baseline + suffix
				writeDifference(name, m.name+suffix, baseline, mapping{{"family", "auto"}})
				rules.noRegression = rules.noRegression.with(name+".significant_drop", margin)
			}
		}
	}
	return rules
}

// writeHardLimits returns the bounds of --min, --max and --max-drop on m, and writes the metrics that they need.
func (g *Gate) writeHardLimits(w *yamlWriter, m *gateMetric, baseline string) (bounds mapping) {
	var limits mapping
	if g.Min != nil {
		limits = limits.with("min", formatDecimal(*g.Min))
	}
	if g.Max != nil {
		limits = limits.with("max", formatDecimal(*g.Max))
	}
	if limits != nil {
		bounds = bounds.with(m.name, limits.String())
	}
	if g.MaxDrop == nil {
		return bounds
	}
	w.writeLine(2, "main_%s: %s\n    change: {compute: formula, expression: %[1]s - main_%[1]s}", m.name, m.definition.with("table", baseline))
	if m.scale.Direction == metric.Lower {
		return bounds.with("change", "{max: "+formatDecimal(*g.MaxDrop)+"}")
	}
	return bounds.with("change", "{min: "+formatDecimal(0-*g.MaxDrop)+"}")
}

// ValidateLimits rejects a limit that the first metric could never, or would always, meet.
func (g *Gate) ValidateLimits() error {
	m := g.metrics[0]
	switch isHigher := m.scale.Direction == metric.Higher; {
	case g.Min != nil && !isHigher && g.Max == nil:
		return input.Rejectf("A lower %s is better, so limit it with --max instead of --min.", m.kind.Name)
	case g.Max != nil && isHigher && g.Min == nil:
		return input.Rejectf("A higher %s is better, so limit it with --min instead of --max.", m.kind.Name)
	case m.scale.Perfect == nil || !isHigher:
	case g.Min != nil && (*g.Min > *m.scale.Perfect || *g.Min <= 0 && m.kind.Name == "roc_auc"):
		return input.Rejectf("--min must be a value of %s, whose best is %v, such as 0.9, not %v.", m.kind.Name, *m.scale.Perfect, *g.Min)
	case g.MaxDrop != nil && *g.MaxDrop >= *m.scale.Perfect:
		return input.Rejectf("--max-drop must be a decrease in %s, such as 0.005, not %v.", m.kind.Name, *g.MaxDrop)
	}
	return nil
}

func toIdentifier(column string) string {
	return regexp.MustCompile(`\W+`).ReplaceAllString(column, "_")
}
