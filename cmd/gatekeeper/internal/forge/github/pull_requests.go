package github

import (
	"cmp"
	"context"
	"fmt"
	"iter"

	api "github.com/google/go-github/v93/github"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge"
)

// convertPullRequest also caches the default branch that p contains.
func (c *Client) convertPullRequest(p *api.PullRequest) forge.PullRequest {
	c.defaultBranch = cmp.Or(p.GetBase().GetRepo().GetDefaultBranch(), c.defaultBranch)
	return forge.PullRequest{
		Number:           p.GetNumber(),
		IsOpen:           p.GetState() != "closed",
		Author:           p.GetUser().GetLogin(),
		Head:             p.GetHead().GetSHA(),
		HeadRepositoryID: p.GetHead().GetRepo().GetID(),
		IsFork:           p.GetHead().GetRepo().GetID() != p.GetBase().GetRepo().GetID(),
		BaseBranch:       p.GetBase().GetRef(),
	}
}

// GetPullRequest implements [forge.PullRequestService].
func (c *Client) GetPullRequest(ctx context.Context, number int) (forge.PullRequest, error) {
	var pull *api.PullRequest
	err := c.retryRequest(ctx, fmt.Sprintf("reading pull request %d", number), func() (err error) {
		pull, _, err = c.api.PullRequests.Get(ctx, c.repository.Owner, c.repository.Name, number)
		return err
	})
	return c.convertPullRequest(pull), err
}

// ListOpenPullRequests implements [forge.PullRequestService].
func (c *Client) ListOpenPullRequests(ctx context.Context) ([]forge.PullRequest, error) {
	return collectPages(ctx, c.session, "listing pull requests", func() iter.Seq2[*api.PullRequest, error] {
		return c.api.PullRequests.ListIter(ctx, c.repository.Owner, c.repository.Name, &api.PullRequestListOptions{State: "open", PerPage: pageSize})
	}, c.convertPullRequest)
}
