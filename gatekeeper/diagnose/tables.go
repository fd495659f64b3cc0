package diagnose

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/metric/catalog"
	"github.com/gatekeeper/gatekeeper/analysis/table"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// listClassifiers returns the metrics that can be explained. For a gate without a classifier,
// it returns a default one on the first compatible view.
func (e *explainer) listClassifiers() ([]*gate.Metric, error) {
	candidateMetrics := slices.DeleteFunc(slices.Clone(e.Spec.Metrics), func(m *gate.Metric) bool {
		return m.View == "" || cmp.Or(m.Table, metric.Candidate) != metric.Candidate
	})
	classifiers := slices.DeleteFunc(slices.Clone(candidateMetrics), func(m *gate.Metric) bool {
		return getClassifier(m) == nil || e.Metric != "" && m.Name != e.Metric
	})
	if len(classifiers) > 0 {
		return classifiers, nil
	}
	if e.Metric != "" {
		return nil, input.Rejectf("%q is not a c2st_auc metric on the candidate of %s. Name one, or omit --metric.", e.Metric, e.Gate)
	}
	kind, _ := catalog.Find("c2st_auc")
	for _, m := range candidateMetrics {
		computedMetric := &metric.Metric{Kind: kind, Options: kind.New(), View: m.Computed.View, Where: m.Where, Constants: e.Spec.Constants}
		if plan, err := computedMetric.Plan(); err == nil {
			return []*gate.Metric{{View: m.View, Seeds: m.Seeds, Computed: computedMetric, Plan: plan}}, nil
		}
	}
	return nil, input.Rejectf("No metric of %s reads the candidate through a view with values, so there are no samples for a classifier to compare.", e.Gate)
}

// listColumns returns the names of the columns that the classifiers read.
func (e *explainer) listColumns() (names []string) {
	for _, m := range e.classifiers {
		for _, column := range m.Plan.Columns {
			if !slices.Contains(names, column.Name) {
				names = append(names, column.Name)
			}
		}
	}
	return names
}

// loadTable reads the classifiers' columns of the named table. Unless joinReal is set, the
// candidate's `same_rows` is ignored, so that the real table is not opened.
func (e *explainer) loadTable(ctx context.Context, name, run string, joinReal bool) (fullTable, rows *table.Table, err error) {
	spec, job := *e.Spec, e.Job
	spec.Metrics, spec.Tables = e.classifiers, slices.Clone(spec.Tables)
	for i, t := range spec.Tables {
		if t.Name == metric.Candidate && !joinReal {
			unjoinedTable := *t
			unjoinedTable.SameRows, spec.Tables[i] = nil, &unjoinedTable
		}
	}
	job.Spec, job.Run = &spec, run
	return e.evaluator.LoadTable(ctx, job, name, e.result.Seed)
}

// loadCandidate reads the candidate of run. Only missing weight and covariate columns come from the holdout.
func (e *explainer) loadCandidate(ctx context.Context, run string) (*table.Table, error) {
	_, rows, err := e.loadTable(ctx, metric.Candidate, run, e.Holdout)
	if err != nil || e.Holdout || e.Spec.Table(metric.Candidate).SameRows == nil {
		return rows, err
	}
	missingColumns := slices.DeleteFunc(e.listColumns(), rows.HasColumn)
	if len(missingColumns) > 0 {
		e.result.Reference.CopiedColumns = missingColumns
		_, rows, err = e.loadTable(ctx, metric.Candidate, run, true)
	}
	return rows, err
}

// loadReference reads the real rows that the candidate is compared with.
func (e *explainer) loadReference(ctx context.Context) (*table.Table, error) {
	reference, realTable := &e.result.Reference, e.Spec.Table(metric.Real)
	if e.Against != nil {
		reference.Kind, reference.Path = report.ExplicitFile, e.Against.Name
		if err := e.rejectHoldoutFile(ctx, realTable); err != nil {
			return nil, err
		}
		return dataset.ReadTable(ctx, e.Against.Source, e.Against.Path, e.listColumns())
	}
	switch holdout := realTable.Holdout; {
	case e.Holdout:
	case holdout == nil:
		return nil, input.Rejectf("%s holds out all of its real table, so there is no training split to compare with. Pass --against FILE with real data "+
			"that is available for training, or --holdout to use the holdout, which the output then states.", e.Gate)
	case e.Spec.Table(metric.Candidate).Path == realTable.Path:
		return nil, input.Rejectf("The candidate of %s is drawn from the real table, so the training split is not an independent sample. Pass --holdout, or --against FILE.", e.Gate)
	}
	fullTable, rows, err := e.loadTable(ctx, metric.Real, e.Run, false)
	if err != nil {
		return nil, err
	}
	if reference.Kind, reference.Path = report.Holdout, fullTable.Path; e.Holdout {
		return rows, nil
	}
	reference.Kind = report.TrainingSplit
	return table.SelectHoldout(fullTable, realTable.Holdout.By, realTable.Holdout.Fraction, e.result.Seed, !realTable.Holdout.Rest)
}

// rejectHoldoutFile rejects an --against file with the digest of realTable, which would use the holdout without disclosing it.
func (e *explainer) rejectHoldoutFile(ctx context.Context, realTable *gate.Table) error {
	againstDigest, err := e.Against.Source.Digest(ctx, e.Against.Path)
	if err != nil {
		return err
	}
	for _, seed := range gate.GetSeedsOrDefault(realTable.Seeds) {
		file, err := e.sources.Resolve(ctx, realTable.NewRef(e.Run, seed))
		if errors.Is(err, source.ErrNotFound) {
			continue
		}
		var realDigest source.Digest
		if err == nil {
			realDigest, err = file.Digest(ctx)
		}
		if err != nil {
			return err
		}
		if realDigest == againstDigest {
			return input.Rejectf("%s is the gate's real table %s, holdout included. Name other real data, or pass --holdout to use it explicitly.", e.Against.Name, file.Path)
		}
	}
	return nil
}

// buildSamples applies the view of m to first and second.
func (e *explainer) buildSamples(ctx context.Context, m *gate.Metric, first, second *table.Table) (a, b *sample, err error) {
	for _, t := range []*table.Table{first, second} {
		if i := slices.IndexFunc(m.Plan.Columns, func(c metric.Column) bool { return !t.HasColumn(c.Name) }); i >= 0 {
			return nil, nil, input.Errorf(t.Path, "has no column %q, which the view reads; add or rename the column", m.Plan.Columns[i].Name)
		}
	}
	tables := map[string]*table.Table{metric.Real: first, metric.Candidate: second}
	x, y, err := m.Computed.LoadSamples(ctx, metric.Input{Seed: e.result.Seed, Selected: e.Selected, Tables: tables})
	if err != nil {
		return nil, nil, err
	}
	unit := cmp.Or(m.Computed.View.ID, getClassifier(m).FoldsBy)
	a, errA := newSample(x, unit)
	b, errB := newSample(y, unit)
	return a, b, cmp.Or(errA, errB)
}

// convertUndefinedToRejection converts a metric.Undefined error to an *input.RequestError.
func convertUndefinedToRejection(err error) error {
	if reason, undefined := errors.AsType[metric.UndefinedError](err); undefined {
		return input.Rejectf("The classifier's AUC is undefined: %s.", reason)
	}
	return err
}
