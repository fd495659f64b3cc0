package github

import (
	"context"
	"fmt"
	"iter"

	api "github.com/google/go-github/v93/github"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge"
)

func convertWorkflowRun(r *api.WorkflowRun) forge.WorkflowRun {
	run := forge.WorkflowRun{ID: r.GetID(), EventName: r.GetEvent(), Head: r.GetHeadSHA(), CreatedAt: r.GetCreatedAt().Time, HeadRepositoryID: r.GetHeadRepository().GetID()}
	// A fork's run that awaits approval has the status "completed", although it has not started.
	if r.GetStatus() == "completed" && r.GetConclusion() != "action_required" {
		run.Conclusion = r.GetConclusion()
	}
	return run
}

// WorkflowRunURL implements [forge.WorkflowService].
func (c *Client) WorkflowRunURL(runID int64) string {
	return fmt.Sprintf("%s/actions/runs/%d", c.RepositoryURL(), runID)
}

// ListWorkflowRuns implements [forge.WorkflowService].
func (c *Client) ListWorkflowRuns(ctx context.Context, workflow, commit string) ([]forge.WorkflowRun, error) {
	options := &api.ListWorkflowRunsOptions{HeadSHA: commit, ExcludePullRequests: true, PerPage: pageSize}
	return collectPages(ctx, c.session, "listing the runs of "+workflow, func() iter.Seq2[*api.WorkflowRun, error] {
		return c.api.Actions.ListWorkflowRunsByFileNameIter(ctx, c.repository.Owner, c.repository.Name, workflow, options)
	}, convertWorkflowRun)
}

// GetWorkflowRun implements [forge.WorkflowService].
func (c *Client) GetWorkflowRun(ctx context.Context, runID int64) (forge.WorkflowRun, error) {
	var run *api.WorkflowRun
	err := c.retryRequest(ctx, fmt.Sprintf("reading workflow run %d", runID), func() (err error) {
		run, _, err = c.api.Actions.GetWorkflowRunByID(ctx, c.repository.Owner, c.repository.Name, runID)
		return err
	})
	return convertWorkflowRun(run), err
}

// DispatchWorkflow implements [forge.WorkflowService]. If a response is lost, the retry starts
// a second run, and the first run's output is unused.
func (c *Client) DispatchWorkflow(ctx context.Context, workflow, branch string, inputs map[string]any) (int64, error) {
	var details *api.WorkflowDispatchRunDetails
	request := api.CreateWorkflowDispatchEventRequest{Ref: "refs/heads/" + branch, Inputs: inputs, ReturnRunDetails: new(true)}
	err := c.retryRequest(ctx, "dispatching "+workflow, func() (err error) {
		details, _, err = c.api.Actions.CreateWorkflowDispatchEventByFileName(ctx, c.repository.Owner, c.repository.Name, workflow, request)
		return err
	})
	if err == nil && details.GetWorkflowRunID() == 0 {
		err = fmt.Errorf("dispatching %s: this GitHub version does not return workflow_run_id", workflow)
	}
	return details.GetWorkflowRunID(), err
}
