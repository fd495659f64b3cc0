package github

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"net/http"
	"strings"

	api "github.com/google/go-github/v93/github"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge"
)

// workflowLogin is the account of every workflow's GITHUB_TOKEN.
const workflowLogin = "github-actions[bot]"

const giteaAPIPath = "/api/v1"

func convertComment(c *api.IssueComment) forge.Comment {
	return forge.Comment{
		ID:        c.GetID(),
		NodeID:    c.GetNodeID(),
		Author:    c.GetUser().GetLogin(),
		IsByBot:   c.GetUser().GetType() == "Bot",
		Body:      c.GetBody(),
		CreatedAt: c.GetCreatedAt().Time,
		IsUpdated: c.CreatedAt == nil || !c.GetUpdatedAt().Equal(c.GetCreatedAt()),
	}
}

// ListComments implements [forge.CommentService].
func (c *Client) ListComments(ctx context.Context, pullNumber int) ([]forge.Comment, error) {
	return collectPages(ctx, c.session, "listing comments", func() iter.Seq2[*api.IssueComment, error] {
		return c.api.Issues.ListCommentsIter(ctx, c.repository.Owner, c.repository.Name, pullNumber, &api.IssueListCommentsOptions{PerPage: pageSize})
	}, convertComment)
}

// FindMarkedComment implements [forge.CommentService].
func (c *Client) FindMarkedComment(ctx context.Context, comments []forge.Comment, marker string) (forge.Comment, bool) {
	for _, comment := range comments {
		if strings.HasPrefix(comment.Body, marker) && c.isAuthor(ctx, comment) {
			return comment, true
		}
	}
	return forge.Comment{}, false
}

// isAuthor reports whether the authenticated account is the author of comment.
func (c *Client) isAuthor(ctx context.Context, comment forge.Comment) bool {
	if c.login == "" {
		var data struct{ Viewer struct{ Login string } }
		c.queryGraphQL(ctx, "{viewer{login}}", nil, &data)
		if c.login = data.Viewer.Login; c.login == "" && strings.HasSuffix(c.endpoints.API, giteaAPIPath) {
			// Gitea has no GraphQL. GitHub refuses this request to an installation's token.
			user, _, _ := c.api.Users.Get(ctx, "")
			c.login = user.GetLogin()
		}
		c.login = cmp.Or(c.login, workflowLogin)
	}
	return comment.Author == c.login || comment.Author == c.login+"[bot]"
}

// IsEdited implements [forge.CommentService]. Only GraphQL distinguishes edits from other
// updates; if it is unavailable, the result is comment.IsUpdated.
func (c *Client) IsEdited(ctx context.Context, comment forge.Comment) bool {
	var data struct {
		Node struct {
			CreatedAt    string
			LastEditedAt string
		}
	}
	const query = "query($id:ID!){node(id:$id){...on IssueComment{createdAt lastEditedAt}}}"
	if !c.queryGraphQL(ctx, query, map[string]string{"id": comment.NodeID}, &data) || data.Node.CreatedAt == "" {
		return comment.IsUpdated
	}
	return data.Node.LastEditedAt != ""
}

// queryGraphQL decodes the result of query into data, and reports whether there was no error.
// Every caller has a fallback.
func (s session) queryGraphQL(ctx context.Context, query string, variables map[string]string, data any) bool {
	body := struct {
		Query     string            `json:"query"`
		Variables map[string]string `json:"variables,omitempty"`
	}{query, variables}
	response := struct {
		Data   any
		Errors []any
	}{Data: data}
	err := s.retryRequest(ctx, "querying GraphQL", func() error {
		request, err := s.api.NewRequest(ctx, http.MethodPost, s.endpoints.GraphQL, body)
		if err == nil {
			_, err = s.api.Do(request, &response)
		}
		return err
	})
	return err == nil && len(response.Errors) == 0
}

// UpsertComment implements [forge.CommentService].
func (c *Client) UpsertComment(ctx context.Context, pullNumber int, comments []forge.Comment, marker, body string) error {
	if existing, ok := c.FindMarkedComment(ctx, comments, marker); ok {
		// ErrDenied may mean that the comment was deleted after it was listed.
		if err := c.updateComment(ctx, existing, body); !errors.Is(err, forge.ErrDenied) {
			return err
		}
	}
	createdComment, err := c.createComment(ctx, pullNumber, marker, body)
	if err != nil {
		return err
	}
	// A concurrent job may have created the same comment. Only the oldest is retained.
	if comments, err = c.ListComments(ctx, pullNumber); err != nil {
		return err
	}
	oldest, ok := c.FindMarkedComment(ctx, comments, marker)
	if !ok || oldest.ID == createdComment.ID {
		return nil
	}
	if err := c.updateComment(ctx, oldest, body); err != nil {
		return err
	}
	return c.retryRequest(ctx, "deleting a duplicate comment", func() error {
		_, err := c.api.Issues.DeleteComment(ctx, c.repository.Owner, c.repository.Name, createdComment.ID)
		return err
	})
}

func (c *Client) createComment(ctx context.Context, pullNumber int, marker, body string) (created forge.Comment, err error) {
	isRetry := false
	err = c.retryRequest(ctx, "creating a comment", func() error {
		if isRetry {
			comments, err := c.ListComments(ctx, pullNumber)
			if err != nil {
				return err
			}
			if existing, ok := c.FindMarkedComment(ctx, comments, marker); ok {
				created = existing
				return c.updateComment(ctx, existing, body)
			}
		}
		isRetry = true
		response, _, err := c.api.Issues.CreateComment(ctx, c.repository.Owner, c.repository.Name, pullNumber, api.IssueCommentRequest{Body: body})
		if err == nil {
			created = convertComment(response)
			c.login = cmp.Or(created.Author, c.login)
		}
		return err
	})
	return created, err
}

func (c *Client) updateComment(ctx context.Context, comment forge.Comment, body string) error {
	if comment.Body == body {
		return nil
	}
	return c.retryRequest(ctx, "updating a comment", func() error {
		_, _, err := c.api.Issues.UpdateComment(ctx, c.repository.Owner, c.repository.Name, comment.ID, api.IssueCommentRequest{Body: body})
		return err
	})
}

// AcknowledgeComment implements [forge.CommentService].
func (c *Client) AcknowledgeComment(ctx context.Context, comment forge.Comment) error {
	return c.retryRequest(ctx, "adding a reaction to a comment", func() error {
		_, _, err := c.api.Reactions.CreateIssueCommentReaction(ctx, c.repository.Owner, c.repository.Name, comment.ID, "eyes")
		return err
	})
}
