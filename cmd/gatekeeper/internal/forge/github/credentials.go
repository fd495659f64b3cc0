package github

import "github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge"

// Credentials let another process act as one installation of an App, without the App's private key.
type Credentials struct {
	Endpoints    Endpoints
	Login, Token string
}

// NewCredentials returns credentials for the installation installationID. They are valid for at least minTokenLifetime.
func (a *App) NewCredentials(installationID int64) (Credentials, error) {
	client, err := a.NewClient(installationID, forge.RepositoryName{})
	if err != nil {
		return Credentials{}, err
	}
	token, err := client.Token()
	return Credentials{a.endpoints, a.login, token}, err
}

// NewInstallationClient is App.NewClient for a process that has only credentials.
func NewInstallationClient(credentials Credentials, repository forge.RepositoryName) (*Client, error) {
	client, err := NewClient(credentials.Endpoints, repository, credentials.Token)
	client.login, client.isApp = credentials.Login, true
	return client, err
}
