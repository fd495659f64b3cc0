package scoring

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/parallel"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// listInputs returns the digest of every file that the verdict depends on.
func (e *Evaluator) listInputs(ctx context.Context, job Job, findings *findingList) ([]report.Input, error) {
	type tableRef struct {
		tableName string
		source.Ref
	}
	var refs []tableRef
	seen := map[tableRef]bool{}
	addRef := func(ref tableRef) {
		if !seen[ref] {
			seen[ref], refs = true, append(refs, ref)
		}
	}
	for _, t := range job.Spec.Tables {
		for _, seed := range gate.GetSeedsOrDefault(t.Seeds) {
			addRef(tableRef{t.Name, t.NewRef(job.Run, seed)})
		}
	}
	for _, m := range job.Spec.Metrics {
		for _, template := range m.Plan.Files {
			for _, seed := range gate.GetSeedsOrDefault(m.Seeds) {
				addRef(tableRef{Ref: job.Spec.NewArrayRef(m, template, job.Run, seed)})
			}
		}
		if m.From != "" {
			addRef(tableRef{Ref: m.NewFromRef(job.Run)})
		}
	}
	identifiedInputs, err := parallel.Map(ctx, refs, func(ref tableRef) (*report.Input, error) {
		entry, err := e.identifyFile(ctx, ref.Ref)
		if err != nil {
			// An invalid file already has a finding.
			return nil, input.IgnoreError(err)
		}
		entry.Table = ref.tableName
		return &entry, nil
	})
	var inputs []report.Input
	for i, entry := range identifiedInputs {
		if entry == nil {
			continue
		}
		inputs = append(inputs, *entry)
		if refs[i].Role == source.Baseline && !entry.AtBase {
			findings.addFinding(report.DataNoBase, report.Notice, entry.Path,
				"%s does not exist on the base yet, so table %s is read from the head. After the merge, it is the baseline for later changes.", entry.Path, entry.Table)
		}
	}
	return inputs, err
}

// ListMissingFiles returns the sorted paths of the files that job needs for seed and that the resolver does not provide.
func (e *Evaluator) ListMissingFiles(ctx context.Context, job Job, seed int) []string {
	var refs []source.Ref
	for _, m := range job.Spec.Metrics {
		for _, t := range job.Spec.ListMetricTables(m) {
			refs = appendUnique(refs, t.NewRef(job.Run, seed))
		}
		for _, template := range m.Plan.Files {
			refs = append(refs, job.Spec.NewArrayRef(m, template, job.Run, seed))
		}
	}
	var missing []string
	for _, ref := range refs {
		if _, _, err := e.resolveFile(ctx, ref); err != nil {
			missing = append(missing, ref.Path)
		}
	}
	slices.Sort(missing)
	return slices.Compact(missing)
}

// listDiagnosticSeeds returns job.Seeds and, up to the seed limit, the seeds for which the run has committed all files.
func (e *Evaluator) listDiagnosticSeeds(ctx context.Context, job Job) ([]int, error) {
	if e.readsHiddenTable(job) {
		return nil, nil
	}
	valuesPerSeed := 1
	for _, m := range job.Spec.Metrics {
		for _, field := range m.Fields {
			valuesPerSeed += field.Groups.Count()
		}
	}
	limit := min(gate.MaxSeeds, gate.MaxValues/valuesPerSeed+1)
	seeds := slices.Compact(slices.Sorted(slices.Values(job.Seeds)))
	if len(seeds) > limit || len(seeds) > 0 && (seeds[0] < 0 || seeds[len(seeds)-1] > gate.MaxSeed) {
		return nil, fmt.Errorf("gate %s accepts at most %d diagnostic seeds, each from 0 to %d", job.Gate, limit, gate.MaxSeed)
	}
	for _, seed := range e.listCommittedSeeds(job) {
		if len(seeds) < limit && len(e.ListMissingFiles(ctx, job, seed)) == 0 {
			seeds = appendUnique(seeds, seed)
		}
	}
	slices.Sort(seeds)
	return seeds, nil
}

// listCommittedSeeds returns the seeds that occur in the run's file names and that the gate does not list.
func (e *Evaluator) listCommittedSeeds(job Job) []int {
	listedSeeds := job.Spec.AllSeeds()
	var seeds []int
	for _, glob := range job.Spec.ListRunFileGlobs() {
		if !strings.Contains(glob, "[0-9]") {
			continue
		}
		for _, path := range e.sources.Head.Git.Glob(glob) {
			if seed, ok := job.Spec.ParseSeed(job.Run, path); ok && !slices.Contains(listedSeeds, seed) {
				seeds = append(seeds, seed)
			}
		}
	}
	slices.Sort(seeds)
	return slices.Compact(seeds)
}
