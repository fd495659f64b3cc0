package githubtest

import (
	"cmp"
	"net/http"
	"slices"
	"time"
)

// Check is a check run.
type Check struct {
	ID         int64  `json:"-"`
	Name       string `json:"name"`
	Head       string `json:"head_sha"`
	ExternalID string `json:"external_id"`
	Status     string `json:"status"`
	Conclusion string `json:"conclusion"`
	DetailsURL string `json:"details_url"`
	// isSuperseded is true if the check suite that the run joined has been replaced.
	isSuperseded bool
	Output       struct {
		Title       string       `json:"title"`
		Summary     string       `json:"summary"`
		Annotations []Annotation `json:"annotations"`
	} `json:"output"`
}

// Annotation is a check run annotation.
type Annotation struct {
	Path    string `json:"path"`
	Level   string `json:"annotation_level"`
	Message string `json:"message"`
}

// Status is a commit status.
type Status struct {
	Head        string `json:"-"`
	Context     string `json:"context"`
	State       string `json:"state"`
	Description string `json:"description"`
}

// CheckStore contains the check runs and commit statuses.
type CheckStore struct {
	*sharedState
	accounts *AccountStore
	checks   []*Check
	statuses []Status
}

// List returns the check runs on commit, oldest first.
func (s *CheckStore) List(commit string) []Check {
	defer s.lock()()
	return copyMatching(s.checks, func(c *Check) bool { return c.Head == commit })
}

// GetLatest returns the newest check run on commit, of any name, or the zero value.
func (s *CheckStore) GetLatest(commit string) Check {
	checks := s.List(commit)
	if len(checks) == 0 {
		return Check{}
	}
	return checks[len(checks)-1]
}

// ReplaceSuite models another run of an unrelated workflow on commit, as after a title edit. A
// check run that a workflow's token created has joined that workflow's suite, and no longer counts.
func (s *CheckStore) ReplaceSuite(commit string) {
	defer s.lock()()
	for _, check := range s.checks {
		check.isSuperseded = check.isSuperseded || check.Head == commit && s.accounts.appKey == nil
	}
}

// GetRequiredState returns the state of the requirement name on commit: "success", "failure",
// "pending" or "expected". If there are both a commit status and a check run, both must pass.
func (s *CheckStore) GetRequiredState(commit, name string) string {
	defer s.lock()()
	var statusState, runState string
	for _, status := range s.statuses {
		if status.Head == commit && status.Context == name {
			statusState = status.State
		}
	}
	for _, check := range s.checks {
		if check.Head == commit && check.Name == name && !check.isSuperseded {
			runState = cmp.Or(check.Conclusion, "pending")
		}
	}
	for _, state := range []string{"failure", "pending", "success"} {
		if statusState == state || runState == state {
			return state
		}
	}
	return "expected"
}

// AddStatus adds a commit status, as an earlier job would have.
func (s *CheckStore) AddStatus(status Status) {
	defer s.lock()()
	s.statuses = append(s.statuses, status)
}

// ListStatuses returns every commit status, oldest first.
func (s *CheckStore) ListStatuses() []Status {
	defer s.lock()()
	return slices.Clone(s.statuses)
}

func renderCheck(c Check) object {
	var conclusion any
	if c.Conclusion != "" {
		conclusion = c.Conclusion
	}
	return object{"id": c.ID, "name": c.Name, "head_sha": c.Head, "status": c.Status, "external_id": c.ExternalID, "conclusion": conclusion}
}

func (s *CheckStore) handleCreate(_ http.ResponseWriter, r *http.Request) (int, any) {
	check := &Check{ID: s.allocateID()}
	if !s.applyRequest(r, check) {
		return newTooLongResponse()
	}
	s.checks = append(s.checks, check)
	return http.StatusCreated, renderCheck(*check)
}

func (s *CheckStore) handleUpdate(_ http.ResponseWriter, r *http.Request) (int, any) {
	check := findItem(s.checks, func(c *Check) bool { return c.ID == int64(getIntParameter(r, "check_run_id")) })
	if check == nil {
		return newNotFoundResponse()
	}
	if !s.applyRequest(r, check) {
		return newTooLongResponse()
	}
	return http.StatusOK, renderCheck(*check)
}

// applyRequest copies the fields of r to check, and appends its annotations. It returns false if the summary is too long.
func (s *CheckStore) applyRequest(r *http.Request, check *Check) bool {
	updatedCheck := *check
	updatedCheck.Output.Annotations = nil
	s.decodeBody(r, &updatedCheck)
	if len(updatedCheck.Output.Summary) > maxTextBytes {
		return false
	}
	if !slices.Contains([]string{"", "success", "failure"}, updatedCheck.Conclusion) {
		s.t.Errorf("got the conclusion %q, expected success or failure", updatedCheck.Conclusion)
	}
	updatedCheck.Output.Annotations = slices.Concat(check.Output.Annotations, updatedCheck.Output.Annotations)
	*check = updatedCheck
	return true
}

func (s *CheckStore) handleList(w http.ResponseWriter, r *http.Request) (int, any) {
	checks := copyMatching(s.checks, func(c *Check) bool {
		return c.Head == r.PathValue("ref") && c.Name == cmp.Or(r.URL.Query().Get("check_name"), c.Name) && !c.isSuperseded
	})
	return http.StatusOK, object{"total_count": len(checks), "check_runs": renderPage(w, r, checks, renderCheck)}
}

func (s *CheckStore) handleCreateStatus(_ http.ResponseWriter, r *http.Request) (int, any) {
	status := Status{Head: r.PathValue("sha")}
	s.decodeBody(r, &status)
	s.statuses = append(s.statuses, status)
	timestamp := time.Now().UTC().Format(time.RFC3339)
	return http.StatusCreated, object{"state": status.State, "context": status.Context, "created_at": timestamp, "updated_at": timestamp}
}

func (s *CheckStore) handleGetCombinedStatus(w http.ResponseWriter, r *http.Request) (int, any) {
	var latest []Status
	for _, status := range slices.Backward(s.statuses) {
		if status.Head == r.PathValue("ref") && !slices.ContainsFunc(latest, func(newer Status) bool { return newer.Context == status.Context }) {
			latest = append(latest, status)
		}
	}
	return http.StatusOK, object{"statuses": renderPage(w, r, latest, func(status Status) object { return object{"state": status.State, "context": status.Context} })}
}
