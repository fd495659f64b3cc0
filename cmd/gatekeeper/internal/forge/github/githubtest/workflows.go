package githubtest

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"time"
)

// Run is a workflow run. It is in progress until it has a conclusion.
type Run struct {
	ID                            int64
	Workflow, Event, Branch, Head string
	Conclusion                    string
	CreatedAt                     time.Time
	// IsFork is true if Head is from another repository.
	IsFork bool
	// Inputs contains the inputs of a dispatch.
	Inputs    map[string]string
	Artifacts []Artifact
}

// Artifact is an artifact of a Run.
type Artifact struct {
	ID        int64
	Name      string
	IsExpired bool
	CreatedAt time.Time
}

// ArtifactExpiryDate is the expiry date of every artifact.
const ArtifactExpiryDate = "2027-04-05"

// WorkflowStore contains the workflow runs.
type WorkflowStore struct {
	*sharedState
	storage *BlobStore
	runs    []*Run
}

// StartRun adds run, and returns its ID.
func (s *WorkflowStore) StartRun(run Run) int64 {
	defer s.lock()()
	return s.addLocked(run)
}

func (s *WorkflowStore) addLocked(run Run) int64 {
	run.ID, run.CreatedAt = s.allocateID(), time.Now()
	s.runs = append(s.runs, &run)
	return run.ID
}

func (s *WorkflowStore) findRun(id int64) *Run {
	return findItem(s.runs, func(r *Run) bool { return r.ID == id })
}

// ListRuns returns every workflow run, oldest first.
func (s *WorkflowStore) ListRuns() []Run {
	defer s.lock()()
	return copyMatching(s.runs, func(*Run) bool { return true })
}

// UpdateRun applies mutate to the run id, for example to complete it or expire its artifacts.
func (s *WorkflowStore) UpdateRun(id int64, mutate func(*Run)) {
	defer s.lock()()
	mutate(s.findRun(id))
}

// UploadArtifact adds an artifact that contains files to runID, and completes the run successfully.
// It returns the SHA-256 of the archive.
func (s *WorkflowStore) UploadArtifact(runID int64, name string, files map[string]string) string {
	var zipData bytes.Buffer
	archive := zip.NewWriter(&zipData)
	for _, path := range slices.Sorted(maps.Keys(files)) {
		file, _ := archive.Create(path) // writes to a bytes.Buffer cannot fail
		_, _ = io.WriteString(file, files[path])
	}
	_ = archive.Close()
	defer s.lock()()
	r, id := s.findRun(runID), s.allocateID()
	r.Conclusion, r.Artifacts = "success", append(r.Artifacts, Artifact{ID: id, Name: name, CreatedAt: time.Now()})
	s.storage.blobs[strconv.FormatInt(id, 10)] = zipData.Bytes()
	return fmt.Sprintf("%x", sha256.Sum256(zipData.Bytes()))
}

// renderRun omits pull_requests, as GitHub does for a fork.
func renderRun(r Run) object {
	run := object{
		"id": r.ID, "path": ".github/workflows/" + r.Workflow, "event": r.Event, "head_branch": r.Branch, "head_sha": r.Head,
		"created_at": r.CreatedAt.UTC().Format(time.RFC3339), "status": "in_progress", "pull_requests": []object{}, "head_repository": renderRepositoryID(r.IsFork),
	}
	if r.Conclusion != "" {
		run["status"], run["conclusion"] = "completed", r.Conclusion
	}
	return run
}

func (s *WorkflowStore) handleListRuns(w http.ResponseWriter, r *http.Request) (int, any) {
	runs := copyMatching(s.runs, func(run *Run) bool {
		return run.Workflow == r.PathValue("workflow_id") && run.Head == r.URL.Query().Get("head_sha")
	})
	slices.Reverse(runs)
	return http.StatusOK, object{"total_count": len(runs), "workflow_runs": renderPage(w, r, runs, renderRun)}
}

func (s *WorkflowStore) handleGetRun(_ http.ResponseWriter, r *http.Request) (int, any) {
	if run := s.findRun(int64(getIntParameter(r, "run_id"))); run != nil {
		return http.StatusOK, renderRun(*run)
	}
	return newNotFoundResponse()
}

func (s *WorkflowStore) handleDispatch(_ http.ResponseWriter, r *http.Request) (int, any) {
	var request struct {
		Ref           string            `json:"ref"`
		Inputs        map[string]string `json:"inputs"`
		ReturnDetails bool              `json:"return_run_details"`
	}
	s.decodeBody(r, &request)
	id := s.addLocked(Run{Workflow: r.PathValue("workflow_id"), Event: "workflow_dispatch", Branch: request.Ref, Inputs: request.Inputs})
	if !request.ReturnDetails {
		return http.StatusNoContent, nil
	}
	return http.StatusOK, object{"workflow_run_id": id}
}

func (s *WorkflowStore) handleListArtifacts(w http.ResponseWriter, r *http.Request) (int, any) {
	run := s.findRun(int64(getIntParameter(r, "run_id")))
	if run == nil {
		return newNotFoundResponse()
	}
	return http.StatusOK, object{"total_count": len(run.Artifacts), "artifacts": renderPage(w, r, run.Artifacts, func(a Artifact) object {
		zipData := s.storage.blobs[strconv.FormatInt(a.ID, 10)]
		return object{
			"id": a.ID, "name": a.Name, "size_in_bytes": len(zipData), "digest": fmt.Sprintf("sha256:%x", sha256.Sum256(zipData)),
			"created_at": a.CreatedAt.UTC().Format(time.RFC3339), "expired": a.IsExpired, "expires_at": ArtifactExpiryDate + "T12:00:00Z",
		}
	})}
}

func (s *WorkflowStore) handleDownloadArtifact(w http.ResponseWriter, r *http.Request) (int, any) {
	w.Header().Set("Location", s.storage.signURL(r.PathValue("artifact_id")))
	return http.StatusFound, nil
}
