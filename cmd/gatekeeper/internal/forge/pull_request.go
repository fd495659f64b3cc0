package forge

import "context"

// PullRequest is the current state of a pull request. It omits the base commit, because the
// value that GitHub reports may be stale.
type PullRequest struct {
	Number           int
	IsOpen           bool
	Author           string
	Head             string
	HeadRepositoryID int64
	IsFork           bool // the head and base repositories differ
	BaseBranch       string
}

// PullRequestService reads pull requests.
type PullRequestService interface {
	GetPullRequest(ctx context.Context, number int) (PullRequest, error)
	ListOpenPullRequests(ctx context.Context) ([]PullRequest, error)
}
