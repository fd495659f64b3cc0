package citation

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/theory/jsonpath"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/numeric"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/change"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/pyjson"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

func newReferenceError(format string, args ...any) error {
	return &input.Error{Problem: fmt.Sprintf(format, args...)}
}

// resolveReference returns the value of reference. Unless isRequired, it skips a value that the
// change cannot have affected, and isChecked is false. A dangling reference is an *input.Error.
func (k *Checker) resolveReference(ctx context.Context, document, reference string, isRequired bool) (value float64, isChecked bool, err error) {
	target, selector, _ := strings.Cut(reference, "#")
	paths := change.ExpandReference(document, target)
	isRequired = isRequired || slices.ContainsFunc(paths, k.IsModified)
	if i := slices.IndexFunc(paths, k.Head.Files.Has); i >= 0 {
		target = paths[i]
	}
	if strings.HasPrefix(selector, "$") {
		if isRequired {
			value, err = k.readNumber(ctx, target, selector)
		}
		return value, isRequired, err
	}
	var runs []report.Run
	for _, g := range k.Gates {
		_, spec := g.Effective()
		isNamed := spec != nil && spec.Runs == "" && g.Latest().Name == target
		if !isNamed && (!k.Head.Files.Has(target) || !change.IsRun(spec, target)) {
			continue
		}
		if !k.IsSelected(g) {
			return 0, false, nil
		}
		i := slices.IndexFunc(k.Runs, func(run report.Run) bool { return run.Gate == g.Latest().Name && (isNamed || run.Run == target) })
		switch {
		case i >= 0:
			isRequired = isRequired || !k.Runs[i].Unchanged && !k.Runs[i].Withheld
			runs = append(runs, k.Runs[i])
		case isRequired && !isNamed:
			if runs, err = k.appendMergedRun(ctx, runs, g, target); err != nil {
				return 0, false, err
			}
		}
	}
	if !isRequired {
		return 0, false, nil
	}
	if len(runs) == 0 {
		return 0, true, newReferenceError("%q is neither a run file nor a gate without runs that a locked gate evaluated. To quote a committed file, write FILE.json#$.PATH.", target)
	}
	value, err = selectValue(runs, selector)
	return value, true, err
}

// appendMergedRun appends the result of the merged run at path, under the gate version that it merged under.
func (k *Checker) appendMergedRun(ctx context.Context, runs []report.Run, g *change.Gate, path string) ([]report.Run, error) {
	h, err := k.Histories.Read(ctx, g)
	if err != nil {
		return nil, err
	}
	run, _ := h.ListAttempts().FindByPath(path)
	if run == nil {
		return runs, nil
	}
	evaluation, err := k.Histories.Evaluate(ctx, g, run)
	if err != nil {
		return nil, err
	}
	if len(evaluation.Unproven) > 0 {
		return nil, newReferenceError("the run records no digest of %s, so it cannot be recomputed as it merged. Quote its claim with %s#$.PATH.", evaluation.Unproven[0], path)
	}
	return append(runs, evaluation.Result), nil
}

// selectValue returns the mean across seeds of the values that selector, METRIC or METRIC[KEY=VALUE,…], selects.
func selectValue(runs []report.Run, selector string) (float64, error) {
	metric, filterText, _ := strings.Cut(strings.TrimSuffix(selector, "]"), "[")
	var numbers []float64
	var firstGroup report.Group
	for _, run := range runs {
		if run.Withheld {
			return 0, newReferenceError("`%s` reads a hidden table, so its values are not published. Remove the marker.", run.Gate)
		}
		if len(numbers) > 0 && slices.ContainsFunc(run.Values, func(v report.Value) bool { return v.Metric == metric }) {
			return 0, newReferenceError("several gates compute `%s` for this run. Give the metric another name in one of them.", metric)
		}
		for _, v := range run.Values {
			if v.Metric != metric || !matchesFilters(v, filterText) {
				continue
			}
			if len(numbers) > 0 && !maps.Equal(v.Group, firstGroup) {
				return 0, newReferenceError("it selects several groups. Choose one with %s[%s=…].", metric, strings.Join(slices.Sorted(maps.Keys(v.Group)), "=…,"))
			}
			number := v.Recomputed
			if v.Basis == report.AsReported && !number.IsFinite() {
				number = v.Reported
			}
			if !number.IsFinite() {
				return 0, newReferenceError("`%s` could not be computed. Run `gatekeeper score` to see why.", metric)
			}
			numbers, firstGroup = append(numbers, float64(number)), v.Group
		}
	}
	if len(numbers) == 0 {
		return 0, newReferenceError("no metric, seed and group matches `%s`, or the run could not be evaluated. `gatekeeper score` lists the values.", selector)
	}
	return numeric.Mean(numbers), nil
}

func matchesFilters(v report.Value, filterText string) bool {
	for filter := range strings.FieldsFuncSeq(filterText, func(r rune) bool { return r == ',' }) {
		key, expected, _ := strings.Cut(filter, "=")
		key, expected = strings.TrimSpace(key), strings.TrimSpace(expected)
		actual := v.Group[key]
		if key == "seed" && v.Seed != nil {
			actual = float64(*v.Seed)
		}
		if number, err := strconv.ParseFloat(expected, 64); actual != expected && (err != nil || actual != number) {
			return false
		}
	}
	return true
}

type parsedFile struct {
	path    string
	content any
	err     error
}

// readNumber returns the number at a JSONPath in the head's file at path.
func (k *Checker) readNumber(ctx context.Context, path, queryText string) (float64, error) {
	query, err := jsonpath.Parse(queryText)
	if err != nil {
		return 0, newReferenceError("%q is not a JSONPath. Write one such as $.metrics.auc.", queryText)
	}
	if !k.Head.Files.Has(path) {
		return 0, newReferenceError("%q is not in git. Commit it, or correct the path.", path)
	}
	if k.lastFile == nil || k.lastFile.path != path {
		content, err := pyjson.LoadFile(ctx, k.Head.Files, path)
		k.lastFile = &parsedFile{path, content, err}
	}
	file := k.lastFile
	if file.err != nil {
		return 0, file.err
	}
	if nodes := query.Select(file.content); len(nodes) == 1 {
		literal, _ := nodes[0].(json.Number)
		if number, err := literal.Float64(); err == nil && report.Number(number).IsFinite() {
			return number, nil
		}
	}
	return 0, newReferenceError("%s does not have exactly one number at %s. Correct the path.", path, queryText)
}
