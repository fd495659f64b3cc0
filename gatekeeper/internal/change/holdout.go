package change

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/gate"
	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/scoring"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
	"github.com/gatekeeper/gatekeeper/gatekeeper/source"
)

// Holdouts is what a check may use to answer queries on hidden tables.
type Holdouts struct {
	// Key decrypts sealed tables. It may be nil.
	Key source.Decrypter
	// ReadQueries reads the ledger once. It is nil if no budget is enforced.
	ReadQueries func() (*report.QueryLog, error)
	// Untrusted is set if the author of the change has no write access.
	Untrusted bool
	// LedgerUnprotected is set if the ledger's branch can be rewritten, which would reset every budget.
	LedgerUnprotected bool
}

// ListSpecsInForce returns the scored gates of the default branch.
func (c *Change) ListSpecsInForce() (specs []*gate.Spec) {
	if c.DefaultGates != nil {
		return slices.Collect(maps.Values(c.DefaultGates.Specs))
	}
	for _, g := range c.Gates {
		if g.BaseSpec != nil {
			specs = append(specs, g.BaseSpec)
		}
	}
	return specs
}

// ListAllSpecs returns the scored gates of the default branch, the base and the head.
func (c *Change) ListAllSpecs() []*gate.Spec {
	specs := c.ListSpecsInForce()
	for _, g := range c.Gates {
		specs = append(specs, g.BaseSpec, g.HeadSpec)
	}
	return slices.DeleteFunc(specs, func(spec *gate.Spec) bool { return spec == nil })
}

// ComputeSecrecy returns the strictest secrecy of each frozen table. Only a gate in force can disclose one.
func (c *Change) ComputeSecrecy() map[string]source.Secrecy {
	secrecy, inForce := map[string]source.Secrecy{}, c.ListSpecsInForce()
	for _, spec := range c.ListAllSpecs() {
		for _, t := range spec.Tables {
			for _, seed := range gate.GetSeedsOrDefault(t.Seeds) {
				if ref := t.NewRef("", seed); ref.Role == source.Frozen && (ref.Secrecy != source.Disclosed || slices.Contains(inForce, spec)) {
					secrecy[ref.Path] = max(secrecy[ref.Path], ref.Secrecy)
				}
			}
		}
	}
	return secrecy
}

// ScoreMerged scores a merged run, or a gate without runs on the base. recorded has the digests in its run file.
// On hidden tables that costs no query if the run's files are fixed on the default branch. Otherwise only a signed answer is used.
func (c *Change) ScoreMerged(ctx context.Context, sources source.Sources, job scoring.Job, recorded map[string]string) (report.Run, []report.Finding, error) {
	evaluator := scoring.NewEvaluator(sources, nil)
	result, findings, err := evaluator.Score(ctx, job)
	if err != nil || result.Query == nil {
		return result, findings, err
	}
	result.Query.Status = report.QueryUnavailable
	var answer report.Outcome
	if c.DefaultGates == nil && len(c.ListUnprovenInputs(job.Spec, &result, recorded)) == 0 {
		if answer, err = evaluator.AnswerQuery(ctx, job); errors.Is(err, source.ErrSealed) {
			err = nil
		}
	}
	if answer == "" && err == nil && c.Holdouts.ReadQueries != nil {
		var log *report.QueryLog
		if log, err = c.Holdouts.ReadQueries(); err == nil {
			answer = log.Answers[result.Query.ID]
		}
	}
	if answer != "" && err == nil {
		findings = append(findings, scoring.ApplyAnswer(job, &result, answer)...)
	}
	return result, findings, err
}
