package github

import (
	"context"
	"net/http"

	api "github.com/google/go-github/v93/github"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge"
)

// GetRole implements [forge.RoleService].
func (c *Client) GetRole(ctx context.Context, login string) (forge.Role, error) {
	var level *api.RepositoryPermissionLevel
	err := c.retryRequest(ctx, "reading the permission level of "+login, func() (err error) {
		level, _, err = c.api.Repositories.GetPermissionLevel(ctx, c.repository.Owner, c.repository.Name, login)
		if status, _ := getStatusAndHeader(err); status == http.StatusNotFound {
			return nil
		}
		return err
	})
	if err != nil {
		return forge.Reader, err
	}
	switch permission := level.GetPermission(); {
	case permission == "admin", permission == "owner": // Gitea uses "owner"
		return forge.Maintainer, nil
	case permission != "write":
		return forge.Reader, nil
	case level.GetRoleName() == "maintain" || level.GetUser().GetPermissions().GetMaintain():
		return forge.Maintainer, nil
	default:
		return forge.Writer, nil
	}
}
