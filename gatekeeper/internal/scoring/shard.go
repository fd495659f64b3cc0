package scoring

import (
	"context"
	"crypto/sha256"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"slices"
	"strconv"

	"github.com/gatekeeper/gatekeeper/analysis/input"
	"github.com/gatekeeper/gatekeeper/analysis/metric"
	"github.com/gatekeeper/gatekeeper/analysis/table"
)

// ShardValues contains the metric outputs that shards computed, one entry per seed. The key is a digest
// of every input of the outputs, so only a job with identical inputs finds the entry.
// The entry of a seed with an input error is null; that seed is recomputed to obtain its findings.
type ShardValues map[string]jsontext.Value

// losslessOptions preserves NaN and the difference between nil and empty slices.
var losslessOptions = json.JoinOptions(
	json.FormatNilSliceAsNull(true),
	jsontext.AllowInvalidUTF8(true),
	json.WithMarshalers(json.JoinMarshalers(
		json.MarshalToFunc(func(out *jsontext.Encoder, x float64) error {
			return out.WriteToken(jsontext.String(strconv.FormatFloat(x, 'g', -1, 64)))
		}),
		json.MarshalFunc(func(v table.Value) ([]byte, error) { return json.Marshal(v.Any(), jsontext.AllowInvalidUTF8(true)) }),
	)),
	json.WithUnmarshalers(json.UnmarshalFromFunc(func(in *jsontext.Decoder, x *float64) error {
		token, err := in.ReadToken()
		if err == nil {
			*x, err = strconv.ParseFloat(token.String(), 64)
		}
		return err
	})),
)

// ComputeShard computes the steps of job at index, index+count, … and adds their outputs to values.
func (e *Evaluator) ComputeShard(ctx context.Context, job Job, index, count int, values ShardValues) error {
	s, err := e.scheduleJob(ctx, job)
	if err != nil {
		return input.IgnoreError(err) // Score reports it
	}
	var shardSteps []*step
	for i := index; i < len(s.steps); i += count {
		shardSteps = append(shardSteps, s.steps[i])
	}
	if err := s.prefetchFiles(ctx, shardSteps); err != nil {
		return err
	}
	if err := s.runSteps(ctx, shardSteps); err != nil {
		return err
	}
	for _, step := range shardSteps {
		key, err := s.computeShardKey(ctx, step)
		if err != nil {
			return err
		}
		if values[key], err = json.Marshal(step.listOutputs(), losslessOptions); err != nil {
			return err
		}
	}
	return nil
}

// listOutputs returns the output of each task, or nil if the step has an input error or another finding.
func (s *step) listOutputs() []metric.Output {
	if s.copyErr != nil || slices.ContainsFunc(s.tables, func(t *seedTable) bool { return t.err != nil || len(t.unfrozenColumns) > 0 }) {
		return nil
	}
	var outputs []metric.Output
	for _, t := range s.tasks {
		if t.err != nil {
			return nil
		}
		outputs = append(outputs, t.output)
	}
	return outputs
}

// loadShardValues sets task outputs from the job's shard values, if any, and returns the steps that remain to be computed.
func (s *schedule) loadShardValues(ctx context.Context) (pending []*step, err error) {
	if s.job.ShardValues == nil {
		return s.steps, nil
	}
	for _, step := range s.steps {
		key, err := s.computeShardKey(ctx, step)
		if err != nil {
			return nil, err
		}
		var outputs []metric.Output
		if s.job.ShardValues[key] == nil {
			return nil, fmt.Errorf("no shard contains seed %d of gate %s for these rules and files; run all of the shards again, with the same data", step.seed, s.job.Gate)
		} else if err := json.Unmarshal(s.job.ShardValues[key], &outputs, losslessOptions); err != nil || outputs != nil && len(outputs) != len(step.tasks) {
			return nil, fmt.Errorf("the shard that contains seed %d of gate %s is corrupt; run all of the shards again", step.seed, s.job.Gate)
		}
		if outputs == nil {
			pending = append(pending, step)
		}
		for i, output := range outputs {
			step.tasks[i].output = output
		}
	}
	return pending, nil
}

func (s *schedule) computeShardKey(ctx context.Context, step *step) (string, error) {
	components := []string{string(s.job.Definition), s.job.Run, s.job.Selected, strconv.Itoa(step.seed)}
	for _, t := range step.tasks {
		components = append(components, t.metric.Name)
	}
	for _, ref := range step.listFileRefs(s.job) {
		entry, err := s.evaluator.identifyFile(ctx, ref)
		if input.IgnoreError(err) != nil {
			return "", err
		}
		components = append(components, fmt.Sprint(entry))
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", components))), nil
}
