package admission

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/change"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/contract"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/derivation"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/revision"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/scoring"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// ScoreCache has recent results, keyed by everything that they depend on.
type ScoreCache = revision.Cache[scoreKey, scoredRun]

type scoreKey struct {
	spec   *gate.Spec
	inputs string
}

type scoredRun struct {
	run      report.Run
	findings []report.Finding
}

// Scorer scores the runs of one change.
type Scorer struct {
	Cache    *ScoreCache
	Progress func(done, total int)
	// Shard has the values that other machines computed. If ShardCount is set, the Scorer instead
	// writes the values of shard ShardIndex (1-based) to it, and gives no verdict.
	Shard                  scoring.ShardValues
	ShardIndex, ShardCount int
	// Evaluations lists the runs that have been scored.
	Evaluations []Evaluation
}

// Evaluation is a scored run, with what is needed to score it again.
type Evaluation struct {
	Gate    *contract.Gate
	Job     scoring.Job
	Commit  string
	Sources source.Sources
	Result  *report.Run
}

func (s *Scorer) score(ctx context.Context, c *change.Change, g *change.Gate, job scoring.Job) (report.Run, []report.Finding, error) {
	definition, _ := g.Effective()
	sources := c.NewSources(g, job.Spec, job.Run)
	evaluator := scoring.NewEvaluator(sources, s.Progress)
	if s.ShardCount > 0 {
		return report.Run{Verdict: report.Errored}, nil, evaluator.ComputeShard(ctx, job, s.ShardIndex-1, s.ShardCount, s.Shard)
	}
	paths := append(job.Spec.ListInputFiles(job.Run), derivation.ListFloorFiles(definition)...)
	inputs := slices.Concat(change.ListBlobIDs(c.Base.Files, paths), change.ListBlobIDs(c.Head.Files, append(paths, job.Run)),
		[]string{job.Selected, fmt.Sprintf("%p %p %p %p", sources.Head.Data, sources.Base.Data, sources.Head.Artifact, sources.Base.Artifact),
			fmt.Sprint(c.RestrictData, g.InForce, g.Ratified)})
	if job.Run != "" {
		// A run also depends on the files of its diagnostic seeds.
		inputs = append(inputs, c.BaseCommit, c.HeadCommit)
	}
	scored, err := s.Cache.GetOrCompute(scoreKey{job.Spec, fmt.Sprintf("%q", inputs)}, func() (scored scoredRun, err error) {
		shardedJob := job
		shardedJob.ShardValues = s.Shard
		if scored.run, scored.findings, err = evaluator.Score(ctx, shardedJob); err != nil {
			return scored, err
		}
		return scored, AddFloors(ctx, definition, c.Head.Files, scored.run)
	})
	s.Evaluations = append(s.Evaluations, Evaluation{definition, job, c.HeadCommit, sources, &scored.run})
	return scored.run, slices.Clone(scored.findings), err
}

// AddFloors sets the noise floor of each derived bound in run.
func AddFloors(ctx context.Context, definition *contract.Gate, files *source.Snapshot, run report.Run) error {
	floors, err := derivation.LoadFloors(ctx, definition, files)
	for _, rule := range run.Rules {
		for i, bound := range rule.Bounds {
			groups := []string{""}
			for _, column := range slices.Sorted(maps.Keys(bound.Group)) {
				groups = append(groups, fmt.Sprint(bound.Group[column]))
			}
			for _, group := range groups {
				if floor, ok := floors[derivation.Bound{Rule: rule.Name, Metric: bound.Metric, Group: group}]; ok {
					rule.Bounds[i].Floor = &floor
				}
			}
		}
	}
	return err
}
