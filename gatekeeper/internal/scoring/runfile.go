package scoring

import (
	"context"
	"slices"

	"github.com/theory/jsonpath"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/pyjson"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// RunFile is a parsed run file and its metadata. Omitted fields are empty.
type RunFile struct {
	Commit     string
	Supersedes string
	Selected   string
	// Registered is the path of the run's specification file.
	Registered string

	content any
}

// RunKeys contains the gate settings that ReadRun depends on. It is comparable, for use as a cache key.
type RunKeys struct {
	commitQuery, registeredQuery, selectionQuery string
	usesSelection                                bool
}

// NewRunKeys returns the RunKeys of spec.
func NewRunKeys(spec *gate.Spec) RunKeys {
	usesSelection := spec.After != "" || slices.ContainsFunc(spec.Rules, func(r *gate.Rule) bool { return r.Select != nil })
	return RunKeys{spec.ReportedCommit, spec.Registered, spec.ReportedSelection, usesSelection}
}

// ReadRun reads the run file at path. Invalid content is an *input.Error.
func ReadRun(ctx context.Context, files *source.Snapshot, spec *gate.Spec, path string) (*RunFile, error) {
	content, err := pyjson.LoadFile(ctx, files, path)
	if err != nil {
		return nil, err
	}
	switch content.(type) {
	case map[string]any, []any:
	default:
		return nil, input.Errorf(path, "the file is not a JSON object. For a run without claims, write {}.")
	}
	run, keys := &RunFile{content: content}, NewRunKeys(spec)
	for _, key := range []struct {
		query       string
		destination *string
		// isStrict is false if the gate does not use the key, so that the run may store any type there.
		isStrict bool
	}{
		{keys.commitQuery, &run.Commit, true}, {"$.supersedes", &run.Supersedes, true},
		{keys.selectionQuery, &run.Selected, keys.usesSelection}, {keys.registeredQuery, &run.Registered, true},
	} {
		if key.query == "" {
			continue
		}
		query, err := jsonpath.Parse(key.query)
		if err != nil {
			return nil, err
		}
		claim := run.findClaim(query)
		text, ok := claim.toText()
		if !ok && key.isStrict {
			return nil, input.Errorf(path, "the file has %s at %s. Write one string there, or omit the key.", claim, key.query)
		}
		*key.destination = text
	}
	return run, nil
}

// readRunFile reads the run file of job, and adds a finding for each value of `expect` that it lacks.
func (e *Evaluator) readRunFile(ctx context.Context, job Job, findings *findingList) (*RunFile, error) {
	run, err := ReadRun(ctx, e.sources.Head.Git, job.Spec, job.Run)
	if err != nil {
		return nil, err
	}
	for query, literal := range job.Spec.Expect {
		expected, err := pyjson.Parse(literal)
		if err != nil {
			return nil, err
		}
		actual := run.findClaim(jsonpath.MustParse(query))
		if actual.value != expected && actual.toNumber() != (claim{expected, 1}).toNumber() {
			findings.addFinding(report.RunNotAllowed, report.Error, "", "The gate expects %.200s at %s, but the run file has another value, or none. Repeat the run under the registered conditions.",
				literal, query)
		}
	}
	return run, nil
}

// readFromFiles reads the file of each metric that has `from`, keyed by that value.
func (e *Evaluator) readFromFiles(ctx context.Context, job Job) (map[string]*RunFile, error) {
	files := map[string]*RunFile{}
	for _, m := range job.Spec.Metrics {
		if m.From == "" || files[m.From] != nil {
			continue
		}
		path := m.NewFromRef(job.Run).Path
		if !e.sources.Head.Git.Has(path) {
			return nil, input.Errorf(path, "metric %s reads this file, but it is not in git. Commit it.", m.Name)
		}
		content, err := pyjson.LoadFile(ctx, e.sources.Head.Git, path)
		if err != nil {
			return nil, err
		}
		files[m.From] = &RunFile{content: content}
	}
	return files, nil
}
