package scaffold

import (
	"regexp"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/table"
)

// listKeyCandidates returns the columns of both tables that have ID-like names, `id` first. Uniqueness
// alone is insufficient: a rank column is unique too, but changes with the model.
func (g *Gate) listKeyCandidates(predictions, labels *inputTable) (names []string) {
	if len(g.Keys) > 0 || g.InOrder {
		return nil
	}
	idPattern := regexp.MustCompile(`(?i:(^|[_. -])(id|uid|uuid|guid|key|idx|index|row|trial|epoch)$|^id[_. -])|[a-z](Id|ID)$`)
	for _, name := range predictions.header {
		isUsed := slices.ContainsFunc(append([]string{g.Label, g.Score, g.Prediction, g.Value}, names...), func(other string) bool { return strings.EqualFold(name, other) })
		switch {
		case isUsed || !idPattern.MatchString(name) || labels.findColumn(name) == "":
		case strings.EqualFold(name, "id"):
			names = slices.Insert(names, 0, name)
		default:
			names = append(names, name)
		}
	}
	return names
}

// isTrialColumn reports whether the key called name counts the repetitions of one sample.
func isTrialColumn(name string) bool {
	return slices.Contains([]string{"trial", "epoch"}, strings.ToLower(name))
}

// selectKeys sets g.Keys to the first candidate that is unique in t, or else to all candidates as a
// composite key. If g.Keys remains empty, rows are matched by position.
func (g *Gate) selectKeys(t *inputTable, candidates []string) error {
	candidates = slices.DeleteFunc(candidates, func(name string) bool { return !t.HasColumn(name) })
	validateKeys := func(keys ...string) error {
		_, err := table.JoinSameRows(t.Table, t.Table, keys, nil)
		return err
	}
	switch i := slices.IndexFunc(candidates, func(name string) bool { return validateKeys(name) == nil }); {
	case len(candidates) == 0:
	case i >= 0:
		g.Keys = []string{candidates[i]}
	case validateKeys(candidates...) == nil:
		g.Keys = candidates
	case g.Value != "":
		// Repeated ids with per-sample scores are trials, which are not independent.
		g.unit = candidates[:1]
	case strings.EqualFold(candidates[0], "id"):
		// Missing or duplicate values in `id` are probably a data error, so select it and report them.
		g.Keys = candidates[:1]
	}
	if g.Value != "" && slices.ContainsFunc(g.Keys, isTrialColumn) {
		g.unit = slices.DeleteFunc(slices.Clone(g.Keys), isTrialColumn)
	}
	if err := validateKeys(g.Keys...); err != nil {
		return input.Errorf(t.path, "%s. Correct the file, specify the columns that identify a row with --id, or match rows by position with --in-order.",
			strings.TrimSuffix(strings.TrimPrefix(err.Error(), t.path+": "), "."))
	}
	return nil
}
