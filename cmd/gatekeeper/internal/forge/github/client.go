// Package github implements the forge interfaces for GitHub: the REST API, App authentication,
// events and the Actions runner.
package github

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"net/http"
	"strings"
	"time"

	api "github.com/google/go-github/v93/github"
	"golang.org/x/oauth2"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge"
)

const (
	requestTimeout = 30 * time.Second
	pageSize       = 100
)

// Endpoints contains the URLs of a GitHub instance. Empty fields are derived from Server, which
// defaults to github.com.
type Endpoints struct {
	Server  string
	API     string
	GraphQL string
}

func (e Endpoints) withDefaults() Endpoints {
	const publicServerURL = "https://github.com"
	e.Server = strings.TrimSuffix(cmp.Or(e.Server, publicServerURL), "/")
	if e.API == "" {
		e.API = e.Server + "/api/v3"
		if e.Server == publicServerURL {
			e.API = "https://api.github.com"
		}
	}
	e.API = strings.TrimSuffix(e.API, "/")
	e.GraphQL = cmp.Or(e.GraphQL, strings.TrimSuffix(e.API, "/v3")+"/graphql")
	return e
}

// session is an API client that authenticates with one token source.
type session struct {
	endpoints Endpoints
	tokens    oauth2.TokenSource
	api       *api.Client
}

func newSession(endpoints Endpoints, tokens oauth2.TokenSource) (session, error) {
	endpoints = endpoints.withDefaults()
	httpClient := &http.Client{
		Transport: &oauth2.Transport{Source: tokens},
		Timeout:   requestTimeout,
		// oauth2.Transport would send the token to the target of a redirect, on any host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	client, err := api.NewClient(api.WithHTTPClient(httpClient), api.WithURLs(&endpoints.API, &endpoints.API),
		api.WithUserAgent("gatekeeper"), api.WithDisableRateLimitCheck())
	return session{endpoints, tokens, client}, err
}

// Client implements [forge.Client].
type Client struct {
	session
	repository forge.RepositoryName
	// login is the authenticated account, or "" until it has been queried.
	login string
	// defaultBranch is "" until a response has contained it.
	defaultBranch         string
	isApp, isStatusDenied bool
}

// NewClient returns a client that authenticates with a static token, such as a workflow's.
func NewClient(endpoints Endpoints, repository forge.RepositoryName, token string) (*Client, error) {
	s, err := newSession(endpoints, oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token}))
	return &Client{session: s, repository: repository}, err
}

// Token implements [forge.GitRemote].
func (c *Client) Token() (string, error) {
	token, err := c.tokens.Token()
	if err != nil {
		return "", err
	}
	return token.AccessToken, nil
}

// RepositoryURL implements [forge.GitRemote].
func (c *Client) RepositoryURL() string { return c.endpoints.Server + "/" + c.repository.String() }

// GetDefaultBranch implements [forge.GitRemote]. It sends no request if a pull request has been read.
func (c *Client) GetDefaultBranch(ctx context.Context) (string, error) {
	if c.defaultBranch != "" {
		return c.defaultBranch, nil
	}
	repository, err := c.GetRepository(ctx)
	c.defaultBranch = repository.DefaultBranch
	if err == nil && c.defaultBranch == "" {
		err = errors.New("the repository has no default branch")
	}
	return c.defaultBranch, err
}

// collectPages reads every page of list and applies convert to each item. If a page fails, the
// retry restarts at the first page.
func collectPages[From, To any](ctx context.Context, s session, operation string, list func() iter.Seq2[From, error], convert func(From) To) ([]To, error) {
	var items []To
	err := s.retryRequest(ctx, operation, func() error {
		items = nil
		for item, err := range list() {
			if err != nil {
				return err
			}
			items = append(items, convert(item))
		}
		return nil
	})
	return items, err
}
