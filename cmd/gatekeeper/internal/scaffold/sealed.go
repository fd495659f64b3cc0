package scaffold

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/table"
	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// SealedTable is the files and the query budget of an encrypted table.
type SealedTable struct {
	Path, IDsPath string
	Budget        int
}

// FormatEntry returns the table's definition as YAML.
func (t SealedTable) FormatEntry() string {
	return fmt.Sprintf("{path: %s, sealed: {ids: %s}, queries: %d}", formatYAMLScalar(t.Path), formatYAMLScalar(t.IDsPath), t.Budget)
}

// ExtractIDs returns the keys of the table at path as CSV, and its default query budget. If label
// is empty, the budget is the smallest that any other column would give.
func ExtractIDs(ctx context.Context, files source.Files, path string, keys []string, label string) (ids []byte, budget int, err error) {
	labels := []string{label}
	if label == "" {
		if labels, err = dataset.ReadHeader(ctx, files, path); err != nil {
			return nil, 0, err
		}
		labels = slices.DeleteFunc(labels, func(name string) bool { return slices.Contains(keys, name) })
	} else if slices.Contains(keys, label) {
		return nil, 0, input.Errorf(path, "column %q is both the label and an id, and ids are public. Remove it from --id.", label)
	}
	rows, err := dataset.ReadTable(ctx, files, path, slices.Concat(keys, labels))
	if err != nil {
		return nil, 0, err
	}
	for _, name := range slices.Concat(keys, labels) {
		if _, err := rows.Column(name); err != nil {
			return nil, 0, err
		}
	}
	if _, err := table.JoinSameRows(rows, rows, keys, nil); err != nil {
		return nil, 0, err
	}
	records, err := encodeRecords(rows, keys)
	if err != nil {
		return nil, 0, err
	}
	// The file's own order may follow its labels.
	slices.SortFunc(records[1:], func(a, b []byte) int { return cmp.Or(len(a)-len(b), bytes.Compare(a, b)) })
	return bytes.Join(records, nil), gatekeeper.ComputeDefaultBudget(rows, labels), nil
}
