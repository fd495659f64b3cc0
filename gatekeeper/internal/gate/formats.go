package gate

import (
	"slices"

	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/strictjson"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// GetReadOptions returns the options with which the table's files are read.
func (t *Table) GetReadOptions() dataset.Options {
	if t.Format == "" {
		return dataset.Options{}
	}
	return dataset.Options{Format: t.Format, HasSameRows: t.SameRows != nil, IsFixed: t.SameRows != nil || t.Role != source.Candidate}
}

func (c tableChecker) checkFormat(t *Table) {
	if formats := dataset.ListFormats(); t.Format != "" && !slices.Contains(formats, t.Format) {
		c.Add(t.Location.AppendToken("format"), "is not the format of an evaluation log. Remove it for CSV, Parquet and other tables, whose type is detected. %s", strictjson.FormatChoices(t.Format, "formats", formats))
	}
}
