// Package dataset reads tables, arrays and vocabularies. Invalid content is reported as an
// *input.Error, which never quotes a cell.
package dataset

import (
	"bytes"
	"context"
	"maps"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/table"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/archive"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/arrow"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/column"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/csv"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/datafile"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/json"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/npy"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/number"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/parquet"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/presets"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/textrows"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// tableDecoder decodes one file format. Its constructor reads the header.
type tableDecoder interface {
	// Header returns the column names, and whether they come from a schema rather than from the first row.
	Header() (names []string, fromSchema bool)
	// ReadColumns decodes the rows into builders.
	ReadColumns(ctx context.Context, builders []*column.Builder) (*column.Set, error)
}

// Options says how a table is read. The zero value detects the file's type. Options values compare with ==.
type Options struct {
	// Format is one of ListFormats, or "".
	Format string
	// HasSameRows is set if another table defines the rows, and IsFixed if a change cannot choose them.
	// Either allows a log of part of a benchmark.
	HasSameRows, IsFixed bool
}

// ReadTable is Options.ReadTable with the default options.
func ReadTable(ctx context.Context, files source.Files, path string, columns []string) (*table.Table, error) {
	return Options{}.ReadTable(ctx, files, path, columns)
}

// ReadTable loads columns from a file, or from the files of a directory or a pattern. Each result column
// has the requested name; a column that no file has is omitted.
func (o Options) ReadTable(ctx context.Context, files source.Files, path string, columns []string) (*table.Table, error) {
	requested := removeDuplicateNames(columns)
	parts, err := listParts(files, path)
	if err != nil {
		return nil, err
	}
	if preset := presets.Find(o.Format); preset != nil && preset.NewReader != nil {
		rows, _, err := o.readLog(ctx, files, path, parts, requested)
		return rows, err
	}
	if parts[0].path != path {
		return o.readParts(ctx, files, path, parts, requested)
	}
	return datafile.Decode(ctx, files, path, func(file *datafile.File) (*table.Table, error) { return o.decodeTable(ctx, file, requested, nil) })
}

func removeDuplicateNames(names []string) (distinct []string) {
	for _, name := range names {
		if !slices.Contains(distinct, name) {
			distinct = append(distinct, name)
		}
	}
	return distinct
}

// decodeTable reads one file. If the file is text, textColumns keep their spelling even if every cell is a number.
func (o Options) decodeTable(ctx context.Context, file *datafile.File, requested, textColumns []string) (*table.Table, error) {
	decoder, err := o.openTable(ctx, file, requested)
	if err != nil {
		return nil, err
	}
	header, fromSchema := decoder.Header()
	builders, err := column.MatchHeader(header, requested)
	if err != nil {
		return nil, err
	}
	for _, builder := range builders {
		if builder.Levels.Memory = file.Memory; !fromSchema && slices.Contains(textColumns, builder.Name) {
			builder.ConvertToText()
		}
	}
	decodedSet, err := decoder.ReadColumns(ctx, builders)
	if err != nil {
		return nil, err
	}
	for _, builder := range decodedSet.Builders {
		builder.Untyped = builder.Untyped && !slices.Contains(textColumns, builder.Name)
	}
	return decodedSet.BuildTable(file.Path)
}

// ReadHeader is Options.ReadHeader with the default options.
func ReadHeader(ctx context.Context, files source.Files, path string) ([]string, error) {
	return Options{}.ReadHeader(ctx, files, path)
}

// ReadHeader returns the column names of a table's first file. It returns nil if the file has no schema and its first row
// contains a number. The names may still be a data row, so a message must not quote those of a restricted file.
func (o Options) ReadHeader(ctx context.Context, files source.Files, path string) ([]string, error) {
	parts, err := listParts(files, path)
	if err != nil {
		return nil, err
	}
	if preset := presets.Find(o.Format); preset != nil && preset.NewReader != nil {
		_, log, err := o.readLog(ctx, files, path, parts, preset.Keys)
		if err != nil {
			return nil, err
		}
		return removeDuplicateNames(log.Columns), nil
	}
	var names []string
	for i := 0; i < len(parts) && names == nil && err == nil; i++ {
		names, err = datafile.Decode(ctx, files, parts[i].path, func(file *datafile.File) ([]string, error) {
			if file.Size == 0 && i+1 < len(parts) {
				return nil, nil
			}
			decoder, err := o.openTable(ctx, file, nil)
			if err != nil {
				return nil, err
			}
			names, fromSchema := decoder.Header()
			if !fromSchema && slices.ContainsFunc(names, number.IsNumeric) {
				return nil, nil
			}
			return append(slices.DeleteFunc(names, func(name string) bool { return name == "" }), slices.Sorted(maps.Keys(parts[i].captures))...), nil
		})
	}
	return names, err
}

// openTable detects the format mainly from the content, because .csv and .txt do not identify one.
func (o Options) openTable(ctx context.Context, file *datafile.File, requested []string) (tableDecoder, error) {
	switch preset := presets.Find(o.Format); {
	case preset != nil:
		return openFields(preset, file)
	case file.HasPrefix(parquet.Magic):
		return parquet.Open(file)
	case file.HasPrefix(npy.Magic):
		return npy.OpenTable(file)
	case arrow.HasMagic(file):
		return arrow.Open(file)
	case file.HasPrefix(archive.ZipMagic):
		return openZipTable(ctx, file, requested)
	}
	return openTextTable(file, requested)
}

func openTextTable(file *datafile.File, requested []string) (tableDecoder, error) {
	reader, err := textrows.Open(file)
	if err != nil {
		return nil, err
	}
	prefix := bytes.TrimLeft(reader.Sample(), "[ \t\r\n")
	extension := archive.GetExtension(file.Path)
	if bytes.HasPrefix(prefix, []byte(`{"`)) || slices.Contains([]string{".json", ".jsonl", ".ndjson"}, extension) {
		return json.OpenLines(reader, requested)
	}
	return csv.Open(reader, requested)
}
