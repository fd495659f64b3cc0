// Package scaffold infers a gate from a file of predictions, and formats it as YAML.
package scaffold

import (
	"bytes"
	"context"
	_ "embed"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/table"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// The path of the generated contract, and the default name of its gate.
const (
	ContractPath = "gates.yaml"
	GateName     = "model"
)

// Draft is the template of an unlocked contract.
//
//go:embed draft.yaml
var Draft string

// Options is what the user specifies. Infer fills in the rest.
type Options struct {
	Name                                      string
	Label, Score, Prediction, Value, Positive string
	Query, Item                               string
	// Keys are the columns that identify a row. If it is empty and InOrder is false, they are inferred.
	Keys    []string
	InOrder bool
	// Metrics has entries of the form KIND[@K][:KEY=VALUE,...].
	Metrics, Slices, Sources  []string
	Cluster, Direction        string
	Margin, Min, Max, MaxDrop *float64
}

// Gate is an inferred gate.
type Gate struct {
	Options
	// Task describes what was inferred, and why.
	Task     string
	RowCount int
	// CandidateHasLabels is set if the predictions have the label column.
	CandidateHasLabels bool

	metrics []*gateMetric
	// labels has the frozen columns.
	labels    *table.Table
	isRanking bool
	// unit identifies the rows that are trials of one sample.
	unit []string
	// A format is nil for a plain table.
	predictionsFormat, labelsFormat *dataset.Format
}

// inputTable is a file, its column names, and the columns that have been read.
type inputTable struct {
	*table.Table
	files  source.Files
	path   string
	header []string
	// format is nil for a plain table.
	format  *dataset.Format
	options dataset.Options
}

func openTable(ctx context.Context, files source.Files, path string) (*inputTable, error) {
	format, err := dataset.DetectFormat(ctx, files, path)
	if err != nil {
		return nil, err
	}
	var options dataset.Options
	if format != nil {
		options = dataset.Options{Format: format.Name, IsFixed: true, HasSameRows: format.NeedsSameRows}
	}
	header, err := options.ReadHeader(ctx, files, path)
	for i, name := range header {
		header[i] = strings.TrimSpace(name)
	}
	return &inputTable{files: files, path: path, header: header, format: format, options: options}, err
}

// findColumn returns the first of names that the file has, or "".
func (t *inputTable) findColumn(names ...string) string {
	for _, name := range names {
		if i := slices.IndexFunc(t.header, func(column string) bool { return strings.EqualFold(column, name) }); i >= 0 {
			return t.header[i]
		}
	}
	return ""
}

// readColumns reads the non-empty names in required, which must exist, and in optional.
func (t *inputTable) readColumns(ctx context.Context, required, optional []string) (err error) {
	required = listNonEmpty(required...)
	if t.Table, err = t.options.ReadTable(ctx, t.files, t.path, slices.Concat(required, listNonEmpty(optional...))); err != nil {
		return err
	}
	switch i := slices.IndexFunc(required, func(name string) bool { return !t.HasColumn(name) }); {
	case i >= 0 && len(t.header) == 0:
		return input.Errorf(t.path, "the table has no column %q. Its first row must be a header.", required[i])
	case i >= 0:
		return input.Errorf(t.path, "the table has no column %q. Its columns are: %.400s.", required[i], strings.Join(t.header, ", "))
	case t.RowCount == 0:
		return input.Errorf(t.path, "the table has no rows. Write the predictions first.")
	}
	return nil
}

// listNonEmpty returns the distinct, non-empty names, in order.
func listNonEmpty(names ...string) (distinct []string) {
	for _, name := range names {
		if name != "" && !slices.Contains(distinct, name) {
			distinct = append(distinct, name)
		}
	}
	return distinct
}

// Infer reads the predictions and the labels, which may be one file, and chooses the gate's keys and
// metrics. Invalid files or options are an *input.Error or an *input.RequestError.
func Infer(ctx context.Context, options Options, files source.Files, predictionsPath, labelsPath string) (*Gate, error) {
	g := &Gate{Options: options}
	predictions, err := openTable(ctx, files, predictionsPath)
	if err != nil {
		return nil, err
	}
	labels, err := openTable(ctx, files, labelsPath)
	if err != nil {
		return nil, err
	}
	if err := g.applyLogDefaults(predictions, labels); err != nil {
		return nil, err
	}
	if err := g.selectColumns(predictions, labels); err != nil {
		return nil, err
	}
	keyCandidates := g.listKeyCandidates(predictions, labels)
	if err := predictions.readColumns(ctx, append([]string{g.Score, g.Prediction, g.Value}, g.Keys...), append(keyCandidates, g.Label)); err != nil {
		return nil, err
	}
	if err := labels.readColumns(ctx, g.listFrozenColumns(), keyCandidates); err != nil {
		return nil, err
	}
	g.labels, g.RowCount, g.CandidateHasLabels = labels.Table, labels.RowCount, g.Label != "" && predictions.HasColumn(g.Label)
	if err := g.selectKeys(labels, keyCandidates); err != nil {
		return nil, err
	}
	return g, g.selectMetrics(predictions.Table)
}

func (g *Gate) listFrozenColumns() []string {
	return listNonEmpty(slices.Concat(g.Keys, g.unit, []string{g.Label, g.Cluster}, g.Slices)...)
}

// EncodeLabels returns the frozen columns as CSV, which the gate then expects as its labels.
func (g *Gate) EncodeLabels() ([]byte, error) {
	columns := g.listFrozenColumns()
	if len(columns) == 0 {
		return nil, input.Errorf(g.labels.Path, "no column identifies the rows, so a change could omit some. Add one, and name it with --id.")
	}
	g.labelsFormat = nil
	records, err := encodeRecords(g.labels, columns)
	return bytes.Join(records, nil), err
}
