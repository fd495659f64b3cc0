package github

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	api "github.com/google/go-github/v93/github"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

const (
	annotationsPerRequest = 50
	maxAnnotations        = 5 * annotationsPerRequest
	maxTitleBytes         = 255
	maxMessageBytes       = 4096

	statusInProgress = "in_progress"
)

// checkRun implements [forge.CheckRun]. An App's falls back to a commit status if it cannot create check runs.
type checkRun struct {
	client *Client
	name   string
	commit string
	id     int64
}

// NewCheckRun implements [forge.CheckService].
func (c *Client) NewCheckRun(name, commit string) forge.CheckRun {
	run := &checkRun{client: c, name: name, commit: commit}
	if c.isApp {
		return run
	}
	return statusCheck{fallback: run}
}

func (r *checkRun) Start(ctx context.Context) error {
	err := r.createRun(ctx, api.CreateCheckRunOptions{Status: new(statusInProgress)})
	return r.fallBackToStatus(ctx, err, api.RepoStatus{State: new("pending")})
}

func (r *checkRun) Resume(ctx context.Context) error {
	// Only the App that created a check run can update it, so a successful update proves ownership.
	newest := r.findNewestRun(ctx)
	if r.id = newest.GetID(); newest.GetStatus() == statusInProgress && r.updateRun(ctx, api.UpdateCheckRunOptions{Status: new(statusInProgress)}) == nil {
		return nil
	}
	r.id = 0
	return r.Start(ctx)
}

func (r *checkRun) GetState(ctx context.Context) forge.CheckState {
	return convertConclusion(r.findNewestRun(ctx).GetConclusion())
}

// findNewestRun returns nil if there is no run.
func (r *checkRun) findNewestRun(ctx context.Context) *api.CheckRun {
	runs := slices.DeleteFunc(r.listRuns(ctx), func(run *api.CheckRun) bool { return run.GetName() != r.name })
	return slices.MaxFunc(append(runs, nil), func(a, b *api.CheckRun) int { return cmp.Compare(a.GetID(), b.GetID()) })
}

func (r *checkRun) Finish(ctx context.Context, result forge.CheckResult) error {
	return r.fallBackToStatus(ctx, r.finishRun(ctx, result), convertResultToStatus(result))
}

// finishRun writes result to the started check run. It falls back to a new check run.
func (r *checkRun) finishRun(ctx context.Context, result forge.CheckResult) error {
	status, outputs := convertResultToStatus(result), buildCheckOutputs(result)
	err := forge.ErrDenied
	if r.id != 0 {
		err = r.updateRun(ctx, api.UpdateCheckRunOptions{Status: new("completed"), Conclusion: status.State, DetailsURL: status.TargetURL, Output: outputs[0]})
	}
	if err != nil {
		err = r.createRun(ctx, api.CreateCheckRunOptions{Status: new("completed"), Conclusion: status.State, DetailsURL: status.TargetURL, Output: outputs[0]})
	}
	if err != nil {
		return err
	}
	for _, output := range outputs[1:] {
		if err := r.updateRun(ctx, api.UpdateCheckRunOptions{Output: output}); err != nil {
			return fmt.Errorf("%w: %s", forge.ErrIncomplete, err.Error())
		}
	}
	return nil
}

func (r *checkRun) createRun(ctx context.Context, options api.CreateCheckRunOptions) error {
	c := r.client
	options.Name, options.HeadSHA, options.ExternalID = r.name, r.commit, new(rand.Text())
	isRetry := false
	return c.retryRequest(ctx, "creating the check run", func() error {
		if isRetry && r.recoverRunID(ctx, *options.ExternalID) {
			return nil
		}
		isRetry = true
		run, _, err := c.api.Checks.CreateCheckRun(ctx, c.repository.Owner, c.repository.Name, options)
		r.id = run.GetID()
		return err
	})
}

// recoverRunID sets r.id to the check run with externalID, whose creation response was lost.
// It reports whether that run exists.
func (r *checkRun) recoverRunID(ctx context.Context, externalID string) bool {
	for _, run := range r.listRuns(ctx) {
		if run.GetExternalID() == externalID {
			r.id = run.GetID()
			return true
		}
	}
	return false
}

// listRuns returns nil on error. The caller then creates a duplicate check run, which supersedes the older one.
func (r *checkRun) listRuns(ctx context.Context) []*api.CheckRun {
	c := r.client
	var results *api.ListCheckRunsResults
	_ = c.retryRequest(ctx, "listing check runs", func() (err error) {
		results, _, err = c.api.Checks.ListCheckRunsForRef(ctx, c.repository.Owner, c.repository.Name, r.commit, &api.ListCheckRunsOptions{CheckName: &r.name})
		return err
	})
	return results.GetCheckRuns()
}

func (r *checkRun) updateRun(ctx context.Context, options api.UpdateCheckRunOptions) error {
	c := r.client
	options.Name = r.name
	return c.retryRequest(ctx, "updating the check run", func() error {
		_, _, err := c.api.Checks.UpdateCheckRun(ctx, c.repository.Owner, c.repository.Name, r.id, options)
		return err
	})
}

// fallBackToStatus sets status if checkRunErr denies an App's check run. Otherwise, or if the
// status is denied too, it returns checkRunErr.
func (r *checkRun) fallBackToStatus(ctx context.Context, checkRunErr error, status api.RepoStatus) error {
	if !r.client.isApp || !errors.Is(checkRunErr, forge.ErrDenied) {
		return checkRunErr
	}
	if err := r.client.createStatus(ctx, r.name, r.commit, status); !errors.Is(err, forge.ErrDenied) {
		return err
	}
	return checkRunErr
}

// buildCheckOutputs returns one output for each batch of result.Annotations, and at least one output.
func buildCheckOutputs(result forge.CheckResult) []*api.CheckRunOutput {
	var annotations []*api.CheckRunAnnotation
	for _, a := range result.Annotations {
		if a.Path != "" && len(annotations) < maxAnnotations {
			line := max(a.Line, 1)
			annotations = append(annotations, &api.CheckRunAnnotation{
				Path: &a.Path, StartLine: &line, EndLine: &line, AnnotationLevel: new(string(a.Level)),
				Title: new(sanitizeText(a.Title, maxTitleBytes)), Message: new(sanitizeText(a.Message, maxMessageBytes)),
			})
		}
	}
	batches := slices.Collect(slices.Chunk(annotations, annotationsPerRequest))
	if len(batches) == 0 {
		batches = append(batches, nil)
	}
	var outputs []*api.CheckRunOutput
	for _, batch := range batches {
		outputs = append(outputs, &api.CheckRunOutput{
			Title: new(sanitizeText(result.Title, maxTitleBytes)), Summary: new(sanitizeText(result.Summary, forge.MaxCommentBytes)), Annotations: batch,
		})
	}
	return outputs
}

// sanitizeText replaces invalid UTF-8 in text, and truncates the result to maxBytes.
func sanitizeText(text string, maxBytes int) string {
	return report.Truncate(strings.ToValidUTF8(text, "\uFFFD"), maxBytes)
}
