package comment

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/comment/document"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// seedsPerTable limits the per-seed table to the width of a comment.
const seedsPerTable = 5

const ungatedTitle = "Reported, not gated"

// Key identifies a metric in a group.
type Key struct{ Metric, Group string }

// NewKey returns the key of metric in group.
func NewKey(metric string, group report.Group) Key { return Key{metric, FormatGroup(group)} }

// Measure is one metric in one group, at each of its seeds.
type Measure struct {
	Key
	Values []report.Value
}

// GroupMeasures groups values by metric and group, in order of first appearance.
func GroupMeasures(values []report.Value) []Measure {
	var measures []Measure
	indexes := map[Key]int{}
	for _, value := range values {
		key := NewKey(value.Metric, value.Group)
		if _, seen := indexes[key]; !seen {
			indexes[key] = len(measures)
			measures = append(measures, Measure{Key: key})
		}
		measure := &measures[indexes[key]]
		measure.Values = append(measure.Values, value)
	}
	return measures
}

// GetEffectiveValue returns the number that the verdict uses: v.Reported only if v is not recomputed, else v.Recomputed.
func GetEffectiveValue(v report.Value) report.Number {
	if v.Basis == report.AsReported && !v.Recomputed.IsFinite() {
		return v.Reported
	}
	return v.Recomputed
}

// FormatBasis returns the display text for basis.
func FormatBasis(basis report.Basis) string {
	switch basis {
	case report.Recomputed:
		return "recomputed"
	case report.Aggregated:
		return "aggregated from the run's per-sample scores"
	}
	return "taken as reported"
}

func formatSeed(seed *int) string {
	if seed == nil {
		return ""
	}
	return fmt.Sprint(*seed)
}

func buildMisreportedTable(values []report.Value) document.Table {
	table := document.Table{Columns: document.NewColumns("Misreported", "Group", "#Seed", "#Reported", "#Recomputed")}
	for _, v := range values {
		if v.Misreported {
			reported := "no value"
			if v.Reported.IsFinite() {
				reported = document.FormatExact(float64(v.Reported))
			}
			recomputed := cmp.Or(formatDistinct(v.Recomputed, v.Reported), "no value")
			table.Rows = append(table.Rows, document.Row{
				Status: document.Fail,
				Cells:  document.NewCells(newCodeSpan(v.Metric), FormatGroup(v.Group), formatSeed(v.Seed), reported, recomputed),
			})
		}
	}
	return table
}

// newByProductFilter returns a predicate for the results that a metric computes beside the ones that a
// reader asked for: the other fields of a gated metric, an interval or a difference, unless the run reports them.
func newByProductFilter(run report.Run) func(Measure) bool {
	isShown := map[string]bool{}
	for _, v := range run.Values {
		if name, _, hasField := strings.CutLast(v.Metric, "."); hasField && v.Gated {
			isShown[name] = true
		}
	}
	for _, c := range run.Comparisons {
		isShown[c.Name] = true
	}
	for _, i := range run.Intervals {
		isShown[i.Name] = true
	}
	return func(m Measure) bool {
		name, _, hasField := strings.CutLast(m.Metric, ".")
		return hasField && isShown[name] && !m.Values[0].Reported.IsFinite()
	}
}

func buildUngatedSection(title string, measures []Measure) document.Section {
	table := document.Table{Columns: document.NewColumns("Metric", "Group", "#Reported", "#Recomputed", "Over seeds", "Note")}
	for _, m := range measures {
		if slices.ContainsFunc(m.Values, func(v report.Value) bool { return v.Gated }) {
			continue
		}
		reported, _ := summarizeValues(m.Values, func(v report.Value) report.Number { return v.Reported })
		recomputed, rangeText := summarizeValues(m.Values, GetEffectiveValue)
		if recomputed = cmp.Or(recomputed, "no value"); !m.Values[0].Basis.IsComputed() {
			reported, recomputed = recomputed, notRecomputed
		}
		note := ""
		for _, v := range m.Values {
			note = cmp.Or(note, v.Reason)
		}
		if m.Values[0].Basis == report.Aggregated {
			note = cmp.Or(note, FormatBasis(report.Aggregated))
		}
		table.Rows = append(table.Rows, document.Row{Cells: document.NewCells(newCodeSpan(m.Metric), m.Group, reported, recomputed, rangeText, note)})
	}
	return document.NewCollapsedTable(title, document.Detail, table)
}

// summarizeValues formats the mean of the finite values and, if there are several seeds, their range.
func summarizeValues(values []report.Value, getNumber func(report.Value) report.Number) (mean, rangeText string) {
	var finite []report.Number
	var sum report.Number
	for _, v := range values {
		if n := getNumber(v); n.IsFinite() {
			finite, sum = append(finite, n), sum+n
		}
	}
	if len(finite) == 0 {
		return "", ""
	}
	if len(values) > 1 {
		rangeText = fmt.Sprintf("mean of %d, %s to %s", len(finite), FormatNumber(slices.Min(finite)), FormatNumber(slices.Max(finite)))
	}
	return FormatNumber(sum / report.Number(len(finite))), rangeText
}

// buildSeedTables returns the value of each measure at each seed, in tables of seedsPerTable seeds, with failures
// highlighted.
func buildSeedTables(measures []Measure, rules []report.Rule) []document.Block {
	limits, failed := indexBounds(rules)
	seen := map[int]bool{}
	for _, m := range measures {
		for _, v := range m.Values {
			if v.Seed != nil {
				seen[*v.Seed] = true
			}
		}
	}
	seeds := slices.Sorted(maps.Keys(seen))
	var tables []document.Table
	for chunk := range slices.Chunk(seeds, seedsPerTable) {
		table := document.Table{Columns: document.NewColumns("Metric", "Group", "Basis")}
		for _, seed := range chunk {
			table.Columns = append(table.Columns, document.Column{Title: fmt.Sprint("Seed ", seed), Numeric: true})
		}
		tables = append(tables, table)
	}
	for _, m := range measures {
		rows := map[int][]document.Line{}
		for _, v := range m.Values {
			if v.Seed == nil {
				continue
			}
			index, _ := slices.BinarySearch(seeds, *v.Seed)
			t := index / seedsPerTable
			if rows[t] == nil {
				rows[t] = append(document.NewCells(newCodeSpan(m.Metric), m.Group, FormatBasis(v.Basis)), make([]document.Line, seedsPerTable)...)
				tables[t].Rows = append(tables[t].Rows, document.Row{Cells: rows[t]})
			}
			cell := document.Span{Text: cmp.Or(FormatNumber(GetEffectiveValue(v), limits[m.Key]...), "no value")}
			if failed[seedKey{m.Key, *v.Seed}] {
				cell = document.NewBoldSpan(document.Fail.Symbol() + " " + cell.Text)
			}
			rows[t][len(rows[t])-seedsPerTable+index%seedsPerTable] = document.Line{cell}
		}
	}
	blocks := make([]document.Block, len(tables))
	for i, table := range tables {
		blocks[i] = table
	}
	return blocks
}

type seedKey struct {
	Key
	seed int
}

func indexBounds(rules []report.Rule) (limits map[Key][]report.Limits, failed map[seedKey]bool) {
	limits, failed = map[Key][]report.Limits{}, map[seedKey]bool{}
	for _, rule := range rules {
		for _, b := range rule.Bounds {
			key := NewKey(b.Metric, b.Group)
			limits[key] = append(limits[key], b.Limits)
			for _, seed := range b.Seeds {
				if !isSeedPassed(seed) && !rule.OverMean {
					failed[seedKey{key, seed.Seed}] = true
				}
			}
		}
	}
	return limits, failed
}
