package forge

import (
	"context"
	"time"
)

// WorkflowRun is one run of a workflow.
type WorkflowRun struct {
	ID        int64
	EventName string
	Head      string
	// CreatedAt is the creation time of the first attempt, or zero if it is unknown.
	CreatedAt        time.Time
	HeadRepositoryID int64
	// Conclusion is empty until the run has completed.
	Conclusion string
}

// Succeeded reports whether the run has completed successfully.
func (r WorkflowRun) Succeeded() bool { return r.Conclusion == "success" }

// WorkflowService reads and starts workflow runs. A workflow is identified by its file name.
type WorkflowService interface {
	ListWorkflowRuns(ctx context.Context, workflow, commit string) ([]WorkflowRun, error)
	GetWorkflowRun(ctx context.Context, runID int64) (WorkflowRun, error)
	// DispatchWorkflow starts the version of workflow that is on branch, and returns the run ID.
	DispatchWorkflow(ctx context.Context, workflow, branch string, inputs map[string]any) (int64, error)
	// WorkflowRunURL returns the URL of the run's web page.
	WorkflowRunURL(runID int64) string
}

// Artifact is a zip archive that a workflow run uploaded.
type Artifact struct {
	ID        int64
	Name      string
	IsExpired bool
	CreatedAt time.Time
	ExpiresAt time.Time
	SizeBytes int64
	// SHA256 is empty if the forge stores no digest.
	SHA256 string
}

// ArtifactService finds and downloads artifacts.
type ArtifactService interface {
	// ListArtifacts returns the artifacts called name, newest first. A run that was repeated may have several.
	ListArtifacts(ctx context.Context, runID int64, name string) ([]Artifact, error)
	// DownloadArtifact extracts artifact into directory, which must be empty, and returns the
	// SHA-256 of the archive.
	DownloadArtifact(ctx context.Context, artifact Artifact, directory string) (digest string, err error)
}
