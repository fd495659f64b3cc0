package scaffold

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/table"
)

// selectColumns decides whether the task is ranking, and defaults the columns that have conventional names.
func (g *Gate) selectColumns(predictions, labels *inputTable) error {
	for _, text := range g.Metrics {
		m, err := parseMetric(text)
		if err != nil {
			return err
		}
		g.metrics, g.isRanking = append(g.metrics, m), g.isRanking || m.kind.Family == metric.Retrieval
	}
	isUnspecified := cmp.Or(g.Label, g.Score, g.Prediction, g.Value) == ""
	query, item := predictions.findColumn("query", "query_id", "qid"), predictions.findColumn("item", "item_id", "doc_id", "docid", "doc")
	switch g.isRanking = g.isRanking || g.Query != "" || g.Item != "" || isUnspecified && query != "" && item != ""; {
	case g.isRanking:
		if len(g.Keys) == 2 {
			query, item = g.Keys[0], g.Keys[1]
		}
		g.Query, g.Item, g.Score = cmp.Or(g.Query, query), cmp.Or(g.Item, item), cmp.Or(g.Score, g.Prediction, "score")
		g.Label, g.Keys = cmp.Or(g.Label, labels.findColumn("relevance", "rel", "label"), "relevance"), []string{g.Query, g.Item}
		if g.Query == "" || g.Item == "" {
			return input.Rejectf("A ranking needs --query and --item, the columns that identify a query and a ranked item.")
		}
	case isUnspecified && labels.findColumn("label", "y", "y_true", "target") == "":
		g.Value = predictions.findColumn("passed", "pass", "correct", "resolved", "success", "reward", "score")
	}
	switch columns := slices.Concat([]string{g.Label, g.Score, g.Prediction, g.Value}, g.Keys); {
	case g.Value == "" && (g.Label == "" || g.Score == "" && g.Prediction == ""):
		return input.Rejectf("Specify the columns: --label with --score (numbers) or --prediction (classes), or --value for per-sample scores.")
	case len(listNonEmpty(columns...)) < len(slices.DeleteFunc(columns, func(name string) bool { return name == "" })):
		return input.Rejectf("--label, --score, --prediction, --value and --id must name different columns.")
	}
	return nil
}

// selectMetrics infers the metric if none was requested, and sets the options of each.
func (g *Gate) selectMetrics(predictions *table.Table) (err error) {
	if len(g.metrics) == 0 {
		var text string
		if text, g.Task, err = g.inferMetric(predictions); err != nil {
			return err
		}
		m, err := parseMetric(text)
		if err != nil {
			return err
		}
		g.metrics = []*gateMetric{m}
	}
	for i, m := range g.metrics {
		if slices.ContainsFunc(g.metrics[:i], func(other *gateMetric) bool { return other.name == m.name }) {
			m.name += fmt.Sprint("_", i+1)
		}
		if err := g.configureMetric(m, predictions); err != nil {
			return err
		}
	}
	return nil
}

func (g *Gate) inferMetric(predictions *table.Table) (metricText, task string, err error) {
	switch {
	case g.isRanking:
		return "ndcg@10", fmt.Sprintf("ranking of %s within each %s, by %s", g.Item, g.Query, g.Score), nil
	case g.Value != "":
		return "mean", fmt.Sprintf("per-sample scores in %s, where %s is better", g.Value, cmp.Or(g.Direction, "higher")), nil
	}
	_, classCount, err := g.labels.ComputeRanks(g.Label)
	_, numberErr := g.labels.ReadFloats(g.Label)
	switch {
	case err != nil:
		return "", "", err
	case classCount < 2:
		return "", "", input.Errorf(g.labels.Path, "column %q has 1 value, so no model could be told from another. Include rows of every class.", g.Label)
	case g.Score != "" && classCount == 2:
		return "roc_auc", fmt.Sprintf("binary classification, because %s has two classes", g.Label), nil
	case numberErr == nil && (g.Score != "" || hasFractions(g.labels, g.Label) || hasFractions(predictions, g.Prediction)):
		return "mae", fmt.Sprintf("regression, because %s is numeric with %d values (for classes, use --prediction)", g.Label, classCount), nil
	case g.Prediction == "":
		return "", "", input.Errorf(g.labels.Path, "column %q has %d classes, but one score ranks only 2. Name the column of predicted classes with --prediction.", g.Label, classCount)
	}
	return "f1", fmt.Sprintf("classification into the %d classes of %s", classCount, g.Label), nil
}

func hasFractions(t *table.Table, column string) bool {
	values, err := t.ReadFloats(column)
	return err == nil && slices.ContainsFunc(values, func(x float64) bool { return x != math.Trunc(x) })
}

// validatePositive checks the labels of a binary metric, with messages that name the flag.
func (g *Gate) validatePositive() error {
	if g.Positive == "" {
		_, err := g.labels.ReadFlags(g.Label, "is not 0, 1, true or false; specify the positive class with --positive")
		return err
	}
	column, err := g.labels.Column(g.Label)
	if err == nil && !slices.Contains(column.FindIndices(table.Values{table.Text(g.Positive)}), 0) {
		return input.Errorf(g.labels.Path, "column %q does not contain %q. Set --positive to a value in that column (case-sensitive).", g.Label, g.Positive)
	}
	return err
}
