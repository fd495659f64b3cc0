// Package forge defines the interfaces and data types through which the bot uses a code
// hosting service. Package github implements them.
package forge

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// ErrDenied matches a request that the token lacks permission for, or that the forge does not support.
var ErrDenied = errors.New("request denied")

// Client is the API of one repository. It serves one job and is not safe for concurrent use.
type Client interface {
	GitRemote
	RoleService
	SettingsService
	PullRequestService
	CommentService
	CheckService
	WorkflowService
	ArtifactService
}

// GitRemote provides the URL, the credential and the default branch of a repository.
type GitRemote interface {
	// RepositoryURL returns the URL of the repository's web page.
	RepositoryURL() string
	// Token returns the credential for git.
	Token() (string, error)
	// GetDefaultBranch returns the name of the default branch.
	GetDefaultBranch(ctx context.Context) (string, error)
}

// RepositoryName identifies a repository.
type RepositoryName struct {
	Owner string
	Name  string
}

func (r RepositoryName) String() string { return r.Owner + "/" + r.Name }

// ParseRepositoryName parses fullName, which has the form "owner/name".
func ParseRepositoryName(fullName string) (RepositoryName, error) {
	owner, name, _ := strings.Cut(fullName, "/")
	if owner == "" || name == "" || strings.Contains(name, "/") {
		return RepositoryName{}, fmt.Errorf("invalid repository name %q: expected owner/name", fullName)
	}
	return RepositoryName{owner, name}, nil
}

// Role is an account's effective permission level in a repository.
type Role int

// The roles, in ascending order of privilege.
const (
	Reader Role = iota
	Writer
	Maintainer // includes admins
)

// RoleService reads permission levels.
type RoleService interface {
	// GetRole returns the role of the account login. An unknown account is a Reader.
	// The error matches ErrDenied if the token may not read roles.
	GetRole(ctx context.Context, login string) (Role, error)
}
