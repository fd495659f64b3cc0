package dataset

import (
	"context"
	"fmt"
	"math"
	"net/url"
	"path"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/table"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/column"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/datafile"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/limit"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/memory"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// part is one file of a table.
type part struct {
	path string
	// captures has the columns that come from the path.
	captures map[string]string
}

// listParts returns the files of the table at tablePath, of which there is at least one.
func listParts(files source.Files, tablePath string) ([]part, error) {
	members, err := source.ListMembers(files, tablePath)
	if err != nil || members == nil {
		return []part{{path: tablePath}}, err
	}
	set, isDirectory := source.NewFileSet(tablePath), !source.IsPattern(tablePath)
	var parts []part
	pathByCaptures := map[string]string{}
	for _, member := range members {
		name, captures := "/"+set.GetRelativeName(member), map[string]string{}
		values := set.ListCaptures(member)
		key := strings.Join(values, "/")
		switch {
		case pathByCaptures[key] != "" && values != nil:
			return nil, input.Errorf(tablePath, "%s and %s give the same %s. Remove the older file, or add a {name} that tells them apart.", pathByCaptures[key], member, strings.Join(set.CaptureNames, " and "))
		case isDirectory && (strings.Contains(name, "/_temporary/") || strings.Contains(name, "/_delta_log/")):
			return nil, input.Errorf(tablePath, "the directory has _temporary or _delta_log, so its files are unfinished or may be outdated. Write the table to a new directory, as plain parts.")
		case isDirectory && strings.Contains(name, "/_"): // Spark's markers, such as _SUCCESS
			continue
		case isDirectory:
			captures = parsePartitions(path.Dir(name))
		}
		for i, value := range values {
			captures[set.CaptureNames[i]] = value
		}
		parts, pathByCaptures[key] = append(parts, part{member, captures}), member
	}
	if parts == nil {
		return nil, input.Errorf(tablePath, "the directory has only files whose names start with _. Write the table's parts to it.")
	}
	return parts, nil
}

// parsePartitions returns the columns of Hive's COLUMN=VALUE directories.
func parsePartitions(directory string) map[string]string {
	captures := map[string]string{}
	for segment := range strings.SplitSeq(directory, "/") {
		if name, value, ok := strings.Cut(segment, "="); ok {
			if unescaped, err := url.PathUnescape(value); err == nil {
				value = unescaped
			}
			captures[name] = strings.TrimPrefix(value, "__HIVE_DEFAULT_PARTITION__")
		}
	}
	return captures
}

// readParts concatenates the rows of parts.
func (o Options) readParts(ctx context.Context, files source.Files, tablePath string, parts []part, requested []string) (*table.Table, error) {
	var tables []*table.Table
	var nonEmpty []part
	var textColumns []string
	rowCount, textBytes := 0, 0
	for _, p := range parts {
		content, err := o.readPart(ctx, files, p, requested, nil)
		if err != nil {
			return nil, err
		} else if content == nil {
			continue
		}
		for _, c := range content.Columns {
			if c.IsText() && !slices.Contains(textColumns, c.Name) {
				textColumns = append(textColumns, c.Name)
			}
			for _, level := range c.Levels {
				textBytes += len(level)
			}
		}
		tables, nonEmpty, rowCount = append(tables, content), append(nonEmpty, p), rowCount+content.RowCount
		if err := limit.CheckRowCount(rowCount, len(requested)); err != nil {
			return nil, datafile.SetErrorPath(tablePath, err)
		}
		if textBytes > limit.MaxDecompressedBytes {
			return nil, input.Errorf(tablePath, "the requested columns of the parts exceed the limit of %d GB of text. Use shorter ids, or numbers.", limit.MaxDecompressedBytes>>30)
		}
	}
	if tables == nil {
		return nil, input.Errorf(tablePath, "every part is empty. Write the table to them.")
	}
	for i, content := range tables {
		// A column that is text in one part keeps its spelling in every part, as it would in one file.
		if slices.ContainsFunc(content.Columns, func(c *table.Column) bool { return !c.IsText() && slices.Contains(textColumns, c.Name) }) {
			var err error
			if tables[i], err = o.readPart(ctx, files, nonEmpty[i], requested, textColumns); err != nil {
				return nil, err
			}
		}
	}
	result, err := concatenateTables(ctx, tablePath, tables, requested)
	return result, datafile.SetErrorPath(tablePath, err)
}

// readPart returns the columns of p and its captures, or nil for an empty part of Spark's.
func (o Options) readPart(ctx context.Context, files source.Files, p part, requested, textColumns []string) (*table.Table, error) {
	stored := slices.DeleteFunc(slices.Clone(requested), func(name string) bool {
		_, isCapture := p.captures[name]
		return isCapture
	})
	content, err := datafile.Decode(ctx, files, p.path, func(file *datafile.File) (*table.Table, error) {
		if file.Size == 0 && strings.HasPrefix(path.Base(p.path), "part-") {
			return nil, nil
		}
		return o.decodeTable(ctx, file, stored, textColumns)
	})
	if content == nil || err != nil {
		return nil, err
	}
	if len(stored) > 0 && len(content.Columns) == 0 {
		return nil, input.Errorf(p.path, "the file has none of the columns that the gate reads, such as %q. Add them, or narrow the table's \"path\".", stored[0])
	}
	if err := memory.FromContext(ctx).Reserve(content.RowCount * (len(requested) - len(stored)) * column.MaxCellBytes); err != nil {
		return nil, err
	}
	for _, name := range requested {
		if text, isCapture := p.captures[name]; isCapture {
			content.Columns = append(content.Columns, newConstantColumn(name, text, content.RowCount))
		}
	}
	return content, nil
}

// newConstantColumn is numeric if text is the shortest spelling of a number, so that 3.10 and 007 stay text.
func newConstantColumn(name, text string, rowCount int) *table.Column {
	value, err := strconv.ParseFloat(text, 64)
	switch {
	case text == "":
		value = math.NaN()
	case err != nil || !(math.Abs(value) < 1<<53) || strconv.FormatFloat(value, 'f', -1, 64) != text:
		return &table.Column{Name: name, Codes: make([]int32, rowCount), Levels: []string{text}}
	}
	return &table.Column{Name: name, Numbers: slices.Repeat([]float64{value}, rowCount)}
}

// concatenateTables returns the rows of tables in order. A column that one of them lacks is missing in its rows.
func concatenateTables(ctx context.Context, tablePath string, tables []*table.Table, names []string) (*table.Table, error) {
	set := &column.Set{}
	starts, sources := make([]int, len(tables)), make([]table.Source, len(tables))
	for i, content := range tables {
		starts[i], set.RowCount = set.RowCount, set.RowCount+content.RowCount
		sources[i] = table.Source{Path: content.Path, LocateRow: column.FormatRowNumber}
		if len(content.Columns) > 0 && content.Columns[0].Source != nil {
			sources[i] = *content.Columns[0].Source
		}
	}
	set.FormatPosition = func(row int) string {
		i := sort.SearchInts(starts, row+1) - 1
		return formatPartPosition(tablePath, sources[i].Path, sources[i].LocateRow(row-starts[i]))
	}
	present := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return !slices.ContainsFunc(tables, func(t *table.Table) bool { return t.HasColumn(name) })
	})
	var err error
	if set.Builders, err = column.MatchHeader(present, present); err != nil {
		return nil, err
	}
	if err := memory.FromContext(ctx).Reserve(set.RowCount * len(present) * column.MaxCellBytes); err != nil {
		return nil, err
	}
	for _, builder := range set.Builders {
		columns := make([]*table.Column, len(tables))
		for i, content := range tables {
			if columns[i], err = content.Column(builder.Name); err != nil {
				columns[i] = newConstantColumn(builder.Name, "", content.RowCount)
			}
		}
		if builder.Levels.Memory = memory.FromContext(ctx); slices.ContainsFunc(columns, (*table.Column).IsText) {
			builder.ConvertToText()
		} else {
			builder.Numbers = make([]float64, 0, set.RowCount)
		}
		for _, c := range columns {
			if err := appendColumn(builder, c); err != nil {
				return nil, err
			}
		}
	}
	return set.BuildTable(tablePath)
}

func formatPartPosition(tablePath, partPath, position string) string {
	if partPath == tablePath {
		return position
	}
	return fmt.Sprintf("%s of %s", position, partPath)
}

func appendColumn(builder *column.Builder, c *table.Column) (err error) {
	if !builder.IsText {
		builder.Numbers = append(builder.Numbers, c.Numbers...)
		return nil
	}
	var text []byte
	for _, value := range c.Numbers {
		if text = text[:0]; !math.IsNaN(value) {
			text = strconv.AppendFloat(text, value, 'f', -1, 64)
		}
		if err := builder.AppendText(text); err != nil {
			return err
		}
	}
	codes := make([]int32, len(c.Levels))
	for i, level := range c.Levels {
		if codes[i], err = builder.Levels.Intern([]byte(level)); err != nil {
			return err
		}
	}
	for _, code := range c.Codes {
		if code != column.MissingCode {
			code = codes[code]
		}
		builder.Codes = append(builder.Codes, code)
	}
	return nil
}
