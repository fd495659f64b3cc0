// Package embedding implements the metric kinds that read arrays of item vectors.
package embedding

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/metric/internal/option"
	"github.com/gatekeeper/gatekeeper/analysis/table"
)

// fileOptions contains the options that all embedding kinds have.
type fileOptions struct {
	Vectors  string       `json:"vectors" doc:"The .npy file of shape items × dimensions. Paths may use {run}, {seed} and each {COLUMN} of by."`
	Counts   string       `json:"counts" doc:"The .npy file of each item's number of observations. Without it every item is included."`
	Items    string       `json:"items" doc:"The file that names the rows: a JSON object from item to row, or one item per line."`
	Anchor   table.Groups `json:"anchor" doc:"The period that others are compared with, such as {year: 2018}. An item must also reach min_count in it."`
	MinCount *float64     `json:"min_count" doc:"The minimum number of observations for an item to be included. The default is 50."`
}

func (o *fileOptions) minCount() float64 { return option.GetOrDefault(o.MinCount, 50) }

func (o *fileOptions) validateOptions() error {
	switch {
	case o.Anchor.Count() != 1 || len(o.Anchor) > 1:
		return errors.New("`anchor` must name one period, such as {year: 2018}")
	case o.MinCount != nil && (o.Counts == "" || *o.MinCount <= 0):
		return errors.New("`min_count` must be greater than 0, and requires `counts`")
	}
	return option.Require("vectors", o.Vectors)
}

// requirePlaceholders returns an error if the path `vectors` has no placeholder for a column of groups.
func (o *fileOptions) requirePlaceholders(groups table.Groups) error {
	for _, column := range groups.Columns() {
		if o.Vectors != "" && !strings.Contains(o.Vectors, "{"+column+"}") {
			return fmt.Errorf("`vectors` is the same file for every %s; add {%[1]s} to its path", column)
		}
	}
	return nil
}

// expandPaths returns the sorted, distinct paths of templates in groups. It skips empty templates (unset options).
func expandPaths(groups []table.Group, templates ...string) []string {
	var paths []string
	for _, template := range templates {
		for _, group := range groups {
			if template != "" {
				paths = append(paths, group.ExpandTemplate(template))
			}
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// readCounts returns each item's number of observations in group, or +Inf if `counts` is unset.
func (o *fileOptions) readCounts(ctx context.Context, files metric.Files, group table.Group, itemCount int) ([]float64, error) {
	if o.Counts == "" {
		return slices.Repeat([]float64{math.Inf(1)}, itemCount), nil
	}
	return readItemValues(ctx, files, group.ExpandTemplate(o.Counts), itemCount, func(int) bool { return true })
}

// readItemNames returns the name of each row of v, or nil if `items` is unset.
func (o *fileOptions) readItemNames(ctx context.Context, files metric.Files, v *vectors) ([]string, error) {
	if o.Items == "" {
		return nil, nil
	}
	names, err := files.Items(ctx, o.Items)
	if err == nil && len(names) != v.itemCount {
		return nil, input.Errorf(v.path, "has %d rows, but %s names %d items; save one vector for each item", v.itemCount, o.Items, len(names))
	}
	return names, err
}
