package github

import (
	"context"
	"crypto/rsa"
	"errors"
	"fmt"
	"iter"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"
	api "github.com/google/go-github/v93/github"
	"golang.org/x/oauth2"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge"
)

// minTokenLifetime is the minimum remaining lifetime of an installation token that is passed to git.
const minTokenLifetime = 45 * time.Minute

// App is a GitHub App. It is safe for concurrent use.
type App struct {
	session
	login string

	mutex                sync.Mutex
	installationSessions map[int64]session
}

// NewApp authenticates as the App appID with privateKey, which is PEM-encoded.
func NewApp(ctx context.Context, endpoints Endpoints, appID string, privateKey []byte) (*App, error) {
	key, err := jwt.ParseRSAPrivateKeyFromPEM(privateKey)
	if err != nil {
		return nil, errors.New("the App's private key is not a PEM-encoded RSA key: use the .pem file from the App's settings page")
	}
	s, err := newSession(endpoints, oauth2.ReuseTokenSourceWithExpiry(nil, appTokenSource{appID, key}, time.Minute))
	if err != nil {
		return nil, err
	}
	var metadata *api.App
	err = s.retryRequest(ctx, "authenticating as App "+appID, func() (err error) {
		metadata, _, err = s.api.Apps.Get(ctx, "")
		return err
	})
	if err != nil {
		return nil, err
	}
	return &App{session: s, login: metadata.GetSlug() + "[bot]", installationSessions: map[int64]session{}}, nil
}

// NewClient returns a client for repository that authenticates as the installation installationID.
func (a *App) NewClient(installationID int64, repository forge.RepositoryName) (*Client, error) {
	s, err := a.getInstallationSession(installationID)
	return &Client{session: s, repository: repository, login: a.login, isApp: true}, err
}

// ListInstallations returns the IDs of the App's installations.
func (a *App) ListInstallations(ctx context.Context) ([]int64, error) {
	return collectPages(ctx, a.session, "listing installations", func() iter.Seq2[*api.Installation, error] {
		return a.api.Apps.ListInstallationsIter(ctx, &api.ListOptions{PerPage: pageSize})
	}, (*api.Installation).GetID)
}

// ListRepositories returns the repositories that the installation installationID can access.
func (a *App) ListRepositories(ctx context.Context, installationID int64) ([]forge.RepositoryName, error) {
	s, err := a.getInstallationSession(installationID)
	if err != nil {
		return nil, err
	}
	return collectPages(ctx, s, "listing repositories", func() iter.Seq2[*api.Repository, error] {
		return s.api.Apps.ListReposIter(ctx, &api.ListOptions{PerPage: pageSize})
	}, convertRepository)
}

func convertRepository(r *api.Repository) forge.RepositoryName {
	return forge.RepositoryName{Owner: r.GetOwner().GetLogin(), Name: r.GetName()}
}

func (a *App) getInstallationSession(installationID int64) (session, error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if s, ok := a.installationSessions[installationID]; ok {
		return s, nil
	}
	s, err := newSession(a.endpoints, oauth2.ReuseTokenSourceWithExpiry(nil, installationTokenSource{a.session, installationID}, minTokenLifetime))
	if err == nil {
		a.installationSessions[installationID] = s
	}
	return s, err
}

type installationTokenSource struct {
	app            session
	installationID int64
}

func (s installationTokenSource) Token() (*oauth2.Token, error) {
	ctx := context.Background() // the token is cached beyond the request that first needs it
	var token *api.InstallationToken
	err := s.app.retryRequest(ctx, fmt.Sprintf("creating a token for installation %d", s.installationID), func() (err error) {
		token, _, err = s.app.api.Apps.CreateInstallationToken(ctx, s.installationID, &api.InstallationTokenOptions{})
		return err
	})
	if err != nil {
		// Not wrapped: a missing token must not match forge.ErrDenied, which callers may ignore.
		return nil, errors.New(err.Error())
	}
	return &oauth2.Token{AccessToken: token.GetToken(), Expiry: token.GetExpiresAt().Time}, nil
}

// appTokenSource signs the RS256 JSON Web Tokens that authenticate an App.
type appTokenSource struct {
	appID string
	key   *rsa.PrivateKey
}

func (s appTokenSource) Token() (*oauth2.Token, error) {
	// GitHub's maximum lifetime is ten minutes. One minute at each end allows for clock skew.
	issuedAt, expiresAt := time.Now().Add(-time.Minute), time.Now().Add(9*time.Minute)
	claims := jwt.RegisteredClaims{Issuer: s.appID, IssuedAt: jwt.NewNumericDate(issuedAt), ExpiresAt: jwt.NewNumericDate(expiresAt)}
	signedToken, err := jwt.NewWithClaims(jwt.SigningMethodRS256, claims).SignedString(s.key)
	if err != nil {
		return nil, err
	}
	return &oauth2.Token{AccessToken: signedToken, Expiry: expiresAt}, nil
}
