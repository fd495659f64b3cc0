package scaffold

import (
	"cmp"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset"
)

// IsLog reports whether the predictions are an evaluation tool's log.
func (g *Gate) IsLog() bool { return g.predictionsFormat != nil }

// applyLogDefaults sets the options that the predictions' format implies and that the user did not.
func (g *Gate) applyLogDefaults(predictions, labels *inputTable) error {
	g.predictionsFormat, g.labelsFormat = predictions.format, labels.format
	format := predictions.format
	switch {
	case format == nil:
		return nil
	case labels.format != nil && labels.format.NeedsSameRows:
		return input.Errorf(labels.path, "this log does not list every sample, so it has no denominator. Pass --labels with a table of every %s.", format.Keys[0])
	case format.Name == "trec-run":
		if labels.format == nil || labels.format.Name != "trec-qrels" {
			return input.Errorf(predictions.path, "a TREC run has no relevance grades. Pass its qrels file with --labels.")
		}
		g.Query, g.Item, g.Score, g.Label = format.Keys[0], format.Keys[1], format.Score, "relevance"
		return nil
	}
	if len(g.Keys) == 0 && !g.InOrder {
		g.Keys, g.unit = format.PairingKeys, listNonEmpty(format.Unit)
	}
	if cmp.Or(g.Value, g.Score, g.Prediction) == "" {
		g.Value = format.Score
	}
	return nil
}

// withFormat adds the key `format` to a table's entry, unless format is nil.
func (m mapping) withFormat(format *dataset.Format) mapping {
	if format == nil {
		return m
	}
	return m.with("format", format.Name)
}

// selectVariant restricts a metric to the log's first variant, since a mean over several is meaningless.
func (g *Gate) selectVariant(definition mapping) mapping {
	if format := g.predictionsFormat; format != nil && format.Variant != "" {
		return definition.with("where", mapping{}.withText(format.Variant, format.Variants[0]).String())
	}
	return definition
}
