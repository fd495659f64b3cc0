package protection

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/table"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/change"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/scoring"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// checkUpdate reports a change to a frozen table that has `append_only` or `updated_from`. It
// returns false if the table at path has neither, or the change adds or removes the file.
func (p *checker) checkUpdate(ctx context.Context, g *change.Gate, path string) (handled bool, err error) {
	if g.BaseSpec == nil || !p.Base.Files.HasInput(path) || !p.Head.Files.HasInput(path) {
		return false, nil
	}
	t, seed := g.BaseSpec.FindUpdatableTable(path)
	if t == nil {
		return false, nil
	}
	verify := p.verifyCopy
	if t.AppendOnly {
		verify = p.verifyAppend
	}
	description, err := verify(ctx, g, t, seed)
	if invalid, ok := input.AsError(err); ok {
		p.result.Add(g.NewFinding(report.DataFrozen, report.Error, path, "This file is frozen by `%s`, and the change is not an update that its table allows: %s. "+
			"For any other change, propose an amendment with `gatekeeper amend %[1]s --table %[3]s=FILE`.", g.Before.Name, strings.TrimSuffix(invalid.Problem, "."), t.Name))
		return true, nil
	}
	if err == nil {
		p.result.Add(g.NewFinding(report.DataFrozen, report.NeedsRatification, path, "This file is frozen by `%s`, and the change %s. Ask a maintainer to ratify that.", g.Before.Name, description))
	}
	return true, err
}

// verifyCopy returns an input.Error unless t has the bytes of the table that its `updated_from` names.
func (p *checker) verifyCopy(ctx context.Context, g *change.Gate, t *gate.Table, seed int) (description string, err error) {
	path := t.NewRef("", seed).Path
	actual, err := p.Head.Files.Digest(ctx, path)
	if err != nil {
		return "", err
	}
	runs := []string{""}
	if g.BaseSpec.Runs != "" {
		runs = slices.Concat(g.AddedRuns, runs, p.Base.Files.Glob(g.BaseSpec.Runs))
	}
	for _, run := range runs {
		ref := g.BaseSpec.Table(t.UpdatedFrom).NewRef(run, seed)
		file, err := p.NewSources(g, g.BaseSpec, run).Resolve(ctx, ref)
		var expected source.Digest
		if err == nil {
			expected, err = file.Digest(ctx)
		}
		if input.IgnoreError(err) != nil {
			return "", err
		}
		// A restricted candidate is compared once the change is ratified, which lets the gate read it.
		if err == nil && expected == actual || errors.Is(err, source.ErrRestricted) && slices.Contains(append(slices.Clip(g.AddedRuns), ""), run) {
			return "replaces it with the bytes of " + ref.Path, p.RequireReadable(ctx, path)
		}
	}
	return "", input.Errorf(path, "`updated_from` requires exactly the bytes of table %s", t.UpdatedFrom)
}

// verifyAppend returns an input.Error unless t has every row that it has on the base, in the columns that the gate reads.
func (p *checker) verifyAppend(ctx context.Context, g *change.Gate, t *gate.Table, seed int) (description string, err error) {
	var tables [2]*table.Table
	for i, files := range []*source.Snapshot{p.Base.Files, p.Head.Files} {
		sources := p.NewSources(g, g.BaseSpec, "")
		sources.Head.Git = files
		if tables[i], _, err = scoring.NewEvaluator(sources, nil).LoadTable(ctx, change.NewJob(g.Before, g.BaseSpec, "", ""), t.Name, seed); tables[i] == nil {
			return "", err
		}
	}
	oldRows, newRows := tables[0], tables[1]
	// Where rows are matched by position, the old ones must also stay in place.
	isPositional := slices.ContainsFunc(g.BaseSpec.Tables, func(other *gate.Table) bool {
		return other.SameRows != nil && other.SameRows.As == t.Name && other.SameRows.InOrder
	})
	if row := table.FindMissingRow(oldRows, newRows, isPositional); row >= 0 {
		return "", input.Errorf(newRows.Path, "`append_only` requires every existing row, but data row %d of the base's copy is edited, moved or removed", row+1)
	}
	return fmt.Sprintf("adds %d rows to its %d", newRows.RowCount-oldRows.RowCount, oldRows.RowCount), nil
}
