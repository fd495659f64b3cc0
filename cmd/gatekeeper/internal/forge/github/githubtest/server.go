// Package githubtest is a fake GitHub on the loopback interface. git http-backend serves its
// repository, and every API request and response is validated against GitHub's OpenAPI description.
package githubtest

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// The only repository, and the only token that can access it.
const (
	Owner         = "lab"
	Name          = "model"
	DefaultBranch = "main"
	Token         = "ghs_loopback.0123456789-token"
)

// Operations that are not in the OpenAPI description.
const (
	GitFetch = "git/fetch"
	GitPush  = "git/push"
	LFSBatch = "git/lfs"
	Download = "storage/download"
	GraphQL  = "graphql"
)

// Server is the fake. It uses the URL layout of GitHub Enterprise Server, so that a client
// that ignores the configured URLs fails.
type Server struct {
	ServerURL, APIURL, GraphQLURL string

	Accounts  *AccountStore
	Pulls     *PullStore
	Comments  *CommentStore
	Checks    *CheckStore
	Workflows *WorkflowStore
	Settings  *SettingsStore
	Storage   *BlobStore
	Events    *EventFactory

	state *sharedState
}

// sharedState is the state that all stores use. Its mutex also guards the stores' fields.
type sharedState struct {
	t           testing.TB
	mutex       sync.Mutex
	interceptor Interceptor
	operations  []string
	lastID      int64
	// remainingRequests is nil if there is no rate limit.
	remainingRequests *int
}

// Interceptor is middleware around the fake's handler, next. operation is an operationId of
// the OpenAPI description, or one of the operation constants.
type Interceptor func(operation string, w http.ResponseWriter, r *http.Request, next http.Handler)

// NewServer serves the repository in repositoryDirectory until the test ends.
func NewServer(t testing.TB, repositoryDirectory string) *Server {
	state := &sharedState{t: t, lastID: 1000}
	s := &Server{
		state:    state,
		Accounts: &AccountStore{sharedState: state, login: "github-actions[bot]", roles: map[string]string{}},
		Pulls:    &PullStore{sharedState: state},
		Checks:   &CheckStore{sharedState: state},
		Settings: &SettingsStore{sharedState: state},
		Storage:  &BlobStore{sharedState: state, blobs: map[string][]byte{}},
	}
	s.Checks.accounts = s.Accounts
	s.Comments = &CommentStore{sharedState: state, accounts: s.Accounts}
	s.Workflows = &WorkflowStore{sharedState: state, storage: s.Storage}
	s.Events = &EventFactory{state, s}

	mux := http.NewServeMux()
	(&apiRouter{state, s.Accounts}).registerRoutes(mux, newHandlerTable(s))
	mux.HandleFunc("POST /api/graphql", func(w http.ResponseWriter, r *http.Request) {
		state.serveOperation(GraphQL, w, r, http.HandlerFunc(s.Comments.handleGraphQL))
	})
	mux.Handle("/"+Owner+"/"+Name+".git/", &gitHandler{sharedState: state, directory: repositoryDirectory, storage: s.Storage})
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("no route for %s %s", r.Method, r.URL)
		http.NotFound(w, r)
	})
	apiServer := httptest.NewServer(mux)
	t.Cleanup(apiServer.Close)
	storageServer := httptest.NewServer(http.HandlerFunc(s.Storage.handleDownload))
	t.Cleanup(storageServer.Close)
	s.Storage.baseURL = storageServer.URL
	s.ServerURL, s.APIURL, s.GraphQLURL = apiServer.URL, apiServer.URL+apiPrefix, apiServer.URL+"/api/graphql"
	return s
}

// newHandlerTable maps each operationId to its handler.
func newHandlerTable(s *Server) map[string]apiHandler {
	handlers := map[string]apiHandler{
		"actions/create-workflow-dispatch":           s.Workflows.handleDispatch,
		"actions/download-artifact":                  s.Workflows.handleDownloadArtifact,
		"actions/get-workflow-run":                   s.Workflows.handleGetRun,
		"actions/list-workflow-run-artifacts":        s.Workflows.handleListArtifacts,
		"actions/list-workflow-runs":                 s.Workflows.handleListRuns,
		"apps/create-installation-access-token":      handleCreateToken,
		"apps/get-authenticated":                     handleGetApp,
		"apps/list-installations":                    handleListInstallations,
		"apps/list-repos-accessible-to-installation": handleListRepositories,
		"checks/create":                              s.Checks.handleCreate,
		"checks/list-for-ref":                        s.Checks.handleList,
		"checks/update":                              s.Checks.handleUpdate,
		"issues/create-comment":                      s.Comments.handleCreate,
		"issues/delete-comment":                      s.Comments.requireAuthor(s.Comments.handleDelete),
		"issues/list-comments":                       s.Comments.handleList,
		"issues/update-comment":                      s.Comments.requireAuthor(s.Comments.handleUpdate),
		"pulls/get":                                  s.Pulls.handleGet,
		"pulls/list":                                 s.Pulls.handleList,
		"reactions/create-for-issue-comment":         s.Comments.handleCreateReaction,
		"repos/create-commit-status":                 s.Checks.handleCreateStatus,
		"repos/get":                                  handleGetRepository,
		"repos/get-combined-status-for-ref":          s.Checks.handleGetCombinedStatus,
		"repos/get-collaborator-permission-level":    s.Accounts.handleGetPermission,
	}
	maps.Copy(handlers, s.Settings.listHandlers())
	return handlers
}

// SetInterceptor replaces the interceptor. nil removes it.
func (s *Server) SetInterceptor(interceptor Interceptor) {
	defer s.state.lock()()
	s.state.interceptor = interceptor
}

// DenyOperations sets an interceptor that returns status 403 for operations, as if the token lacked their permissions.
func (s *Server) DenyOperations(operations ...string) {
	s.SetInterceptor(func(operation string, w http.ResponseWriter, r *http.Request, next http.Handler) {
		if slices.Contains(operations, operation) {
			WriteError(w, http.StatusForbidden, "Resource not accessible by integration")
			return
		}
		next.ServeHTTP(w, r)
	})
}

// SetRateLimit makes every API request after the next requestCount fail until a reset in 40 minutes.
func (s *Server) SetRateLimit(requestCount int) {
	defer s.state.lock()()
	s.state.remainingRequests = &requestCount
}

// DrainRequests returns the operation of each API request since the previous call.
func (s *Server) DrainRequests() []string {
	defer s.state.lock()()
	operations := s.state.operations
	s.state.operations = nil
	return operations
}

func (s *sharedState) lock() (unlock func()) {
	s.mutex.Lock()
	return s.mutex.Unlock
}

func (s *sharedState) allocateID() int64 {
	s.lastID++
	return s.lastID
}

// serveOperation records operation, and calls next through the interceptor.
func (s *sharedState) serveOperation(operation string, w http.ResponseWriter, r *http.Request, next http.Handler) {
	if strings.Contains(r.URL.String(), Token) {
		s.t.Errorf("the URL of %s contains the token", operation)
	}
	s.mutex.Lock()
	interceptor, isRateLimited := s.interceptor, false
	if !strings.HasPrefix(operation, "git/") && operation != Download {
		s.operations = append(s.operations, operation)
		if s.remainingRequests != nil {
			*s.remainingRequests--
			isRateLimited = *s.remainingRequests < 0
		}
	}
	s.mutex.Unlock()
	if isRateLimited {
		w.Header().Set("X-Ratelimit-Remaining", "0")
		w.Header().Set("X-Ratelimit-Reset", fmt.Sprint(time.Now().Add(40*time.Minute).Unix()))
		WriteError(w, http.StatusForbidden, "API rate limit exceeded for installation")
		return
	}
	if interceptor == nil {
		next.ServeHTTP(w, r)
		return
	}
	interceptor(operation, w, r, next)
}

// copyMatching returns copies of the items that satisfy predicate.
func copyMatching[T any](items []*T, predicate func(*T) bool) []T {
	var matches []T
	for _, item := range items {
		if predicate(item) {
			matches = append(matches, *item)
		}
	}
	return matches
}

// findItem returns the first of items that satisfies predicate, or nil.
func findItem[T any](items []*T, predicate func(*T) bool) *T {
	if i := slices.IndexFunc(items, predicate); i >= 0 {
		return items[i]
	}
	return nil
}
