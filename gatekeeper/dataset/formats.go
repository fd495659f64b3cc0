package dataset

import (
	"context"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/table"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/archive"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/datafile"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/presets"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/textrows"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/memory"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// ErrAggregateMismatch is the sentinel of an input.Error for a log that contradicts its own aggregate.
var ErrAggregateMismatch = presets.ErrAggregateMismatch

// ListFormats returns the valid values of Options.Format.
func ListFormats() (names []string) {
	for _, preset := range presets.All {
		names = append(names, preset.Name)
	}
	return names
}

// Format describes an evaluation log.
type Format struct {
	// Name is the value of the table's `format`.
	Name string
	// Keys lists the columns that identify a row. PairingKeys omits those that name the one system
	// that the log evaluates, such as its only provider, so that two systems' rows can be paired.
	Keys, PairingKeys []string
	// Score is the default score column, or "" if the log has none.
	Score string
	// Unit is the column over whose values trials repeat, or "" if each has one row.
	Unit string
	// Variant is a column that each metric must restrict to one value or group by, or "". Variants lists its values in order of occurrence.
	Variant  string
	Variants []string
	// NeedsSameRows is set if the log has no denominator, and so can be read only under `same_rows`.
	NeedsSameRows bool
}

// DetectFormat identifies the evaluation log at path, which may be a directory or a pattern. It returns nil for
// any other table, and an input.Error for a log that is cancelled, truncated or inconsistent.
func DetectFormat(ctx context.Context, files source.Files, path string) (*Format, error) {
	parts, err := listParts(files, path)
	if err != nil {
		return nil, err
	}
	preset, err := datafile.Decode(ctx, files, parts[0].path, func(file *datafile.File) (*presets.Preset, error) { return presets.Detect(ctx, file) })
	if preset == nil || err != nil {
		return nil, err
	}
	format := &Format{Name: preset.Name, Keys: slices.Clone(preset.Keys), PairingKeys: slices.Clone(preset.Keys), Score: preset.Score}
	if preset.NewReader == nil {
		return format, nil
	}
	options := Options{Format: preset.Name, IsFixed: true}
	requested := removeDuplicateNames(slices.Concat(preset.Keys, []string{preset.Score, preset.Unit}))
	requested = slices.DeleteFunc(requested, func(name string) bool { return name == "" })
	rows, log, err := options.readLog(ctx, files, path, parts, requested)
	if input.IgnoreError(err) == nil && err != nil && preset.OmitsFailures {
		options.HasSameRows, format.NeedsSameRows = true, true
		rows, log, err = options.readLog(ctx, files, path, parts, requested)
	}
	if err != nil {
		return nil, err
	}
	if !rows.HasColumn(format.Score) {
		format.Score = log.Score
	}
	format.PairingKeys = slices.DeleteFunc(format.PairingKeys, func(key string) bool {
		return slices.Contains(preset.SystemKeys, key) && len(listDistinctValues(rows, key)) == 1
	})
	if preset.Unit != "" && len(listDistinctValues(rows, preset.Unit)) < rows.RowCount {
		format.Unit = preset.Unit
	}
	if options.CheckVariants(rows, nil, nil) != nil {
		format.Variant, format.Variants = preset.Variant, listDistinctValues(rows, preset.Variant)
	}
	return format, nil
}

func listDistinctValues(rows *table.Table, name string) (values []string) {
	seen := map[table.Value]bool{}
	for _, c := range rows.FindColumns([]string{name}) {
		for row := range rows.RowCount {
			if !c.IsMissing(row) && !seen[c.Value(row)] {
				seen[c.Value(row)], values = true, append(values, c.Value(row).String())
			}
		}
	}
	return values
}

// readLog reads parts with the preset of o.Format, which must have a NewReader.
func (o Options) readLog(ctx context.Context, files source.Files, path string, parts []part, requested []string) (*table.Table, *presets.Log, error) {
	log := &presets.Log{Requested: requested, Memory: memory.FromContext(ctx), HasSameRows: o.HasSameRows, AllowsSubset: o.HasSameRows || o.IsFixed}
	reader := presets.Find(o.Format).NewReader(log)
	for _, p := range parts {
		log.Path, log.Captures = p.path, p.captures
		if _, err := datafile.Decode(ctx, files, p.path, func(file *datafile.File) (any, error) { return nil, reader.ReadFile(ctx, file) }); err != nil {
			return nil, nil, err
		}
	}
	if err := reader.Finish(); err != nil {
		return nil, nil, err
	}
	lines, err := log.EncodeLines()
	if err != nil {
		return nil, nil, err
	}
	file, err := (&datafile.File{Memory: log.Memory}).OpenConverted("log.jsonl", lines)
	if err != nil {
		return nil, nil, err
	}
	rows, err := Options{}.decodeTable(ctx, file, requested, nil)
	if err != nil {
		return nil, nil, datafile.SetErrorPath(path, err)
	}
	rows.Path = path
	origin := &table.Source{Path: path, LocateRow: func(row int) string {
		partPath, position := log.LocateRow(row)
		return formatPartPosition(path, partPath, position)
	}}
	for _, c := range rows.Columns {
		c.Source = origin
	}
	return rows, log, nil
}

// openFields opens a file of a preset that has Fields.
func openFields(preset *presets.Preset, file *datafile.File) (tableDecoder, error) {
	file, err := archive.Unwrap(file)
	if err != nil {
		return nil, err
	}
	reader, err := textrows.Open(file)
	if err != nil {
		return nil, err
	}
	return preset.OpenFields(reader), nil
}

// ListVariantColumns returns the columns that CheckVariants reads.
func (o Options) ListVariantColumns() []string {
	if preset := presets.Find(o.Format); preset != nil && preset.Variant != "" {
		return []string{preset.Variant, preset.VariantScope}
	}
	return nil
}

// CheckVariants returns an input.Error if a metric with where and by would aggregate over several variants
// of the same rows, such as the filters of one lm-eval task.
func (o Options) CheckVariants(rows *table.Table, where table.Filter, by table.Groups) error {
	names := o.ListVariantColumns()
	columns := rows.FindColumns(names)
	if len(columns) < 2 || slices.Contains(by.Columns(), names[0]) {
		return nil
	}
	// A condition on another column can separate the variants only by coincidence.
	where = slices.DeleteFunc(slices.Clone(where), func(c table.Condition) bool { return !slices.Contains(names, c.Column) })
	by = slices.DeleteFunc(slices.Clone(by), func(axis table.Axis) bool { return axis.Column != names[1] })
	groups, err := rows.AssignGroups(where, by)
	if err != nil {
		return err
	}
	variantByScope := map[table.Value]table.Value{}
	for row, group := range groups {
		if group == table.Unlisted {
			continue
		}
		variant, scope := columns[0].Value(row), columns[1].Value(row)
		if first, ok := variantByScope[scope]; ok && first != variant {
			return input.Errorf(rows.Path, "the log has each document under several values of %q, and a metric over more than one is meaningless. Add \"where: {%[1]s: NAME}\" or \"by: %[1]s\" to the metric.", names[0])
		}
		variantByScope[scope] = variant
	}
	return nil
}

// AddOmittedRows appends a failure for each row of reference that rows lacks, if o.Format lists only some failures.
func (o Options) AddOmittedRows(ctx context.Context, rows, reference *table.Table, keys []string) (*table.Table, error) {
	preset := presets.Find(o.Format)
	if preset == nil || !preset.OmitsFailures || len(keys) == 0 {
		return rows, nil
	}
	isListed := map[string]bool{}
	for row, columns := 0, rows.FindColumns(keys); row < rows.RowCount; row++ {
		isListed[string(table.AppendKey(nil, columns, row))] = true
	}
	var omitted []int32
	for row, columns := 0, reference.FindColumns(keys); row < reference.RowCount; row++ {
		if !isListed[string(table.AppendKey(nil, columns, row))] {
			omitted = append(omitted, int32(row))
		}
	}
	if omitted == nil {
		return rows, nil
	}
	selectedTable := reference.Select(omitted)
	failures := &table.Table{Path: reference.Path, RowCount: len(omitted), Columns: []*table.Column{newConstantColumn(preset.Score, "0", len(omitted))}}
	var names []string
	for _, c := range rows.Columns {
		if names = append(names, c.Name); c.Name != preset.Score {
			failures.Columns = append(failures.Columns, selectedTable.FindColumns([]string{c.Name})...)
		}
	}
	return concatenateTables(ctx, rows.Path, []*table.Table{rows, failures}, names)
}
