package bot

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge"
	"github.com/gatekeeper/gatekeeper/comment"
	"github.com/gatekeeper/gatekeeper/gatekeeper"
)

// authorizer decides whether the author of a comment may issue its command.
type authorizer struct {
	roles       forge.RoleService
	comments    forge.CommentService
	mirror      *mirror
	cachedRoles map[string]forge.Role
	// changedCommentID is the comment that the event reports as edited or deleted. It overrides the API's state.
	changedCommentID int64
}

// authorizeCommands rejects the pending commands in thread that are malformed or unauthorized.
func (a *authorizer) authorizeCommands(ctx context.Context, thread *commentThread) error {
	for _, command := range thread.commands {
		if !command.isPending {
			continue
		}
		reason, err := a.getRejectionReason(ctx, thread.pull, command)
		if err != nil {
			return err
		}
		if reason != "" {
			command.rejectCommand(reason)
		}
	}
	return nil
}

// getRejectionReason returns "" if command is valid and authorized.
func (a *authorizer) getRejectionReason(ctx context.Context, pull forge.PullRequest, command *commandComment) (string, error) {
	switch {
	case command.syntaxError != "":
		return command.syntaxError, nil
	case !pull.IsOpen:
		return "This pull request is closed. To re-run a merged run, specify its run file in any open pull request.", nil
	case command.name == unsealName:
		defaultTip, err := a.mirror.fetchDefaultTip(ctx)
		if err != nil {
			return "", err
		}
		// self_ratify concerns the author's change, and a table is none.
		return a.getRatifyRejectionReason(ctx, forge.PullRequest{}, branchTips{base: defaultTip}, command)
	case command.isRatify():
		tips, err := a.mirror.fetchTips(ctx, pull.BaseBranch)
		if err != nil {
			return "", err
		}
		return a.getRatifyRejectionReason(ctx, pull, tips, command)
	}
	if command.name == evaluateName && a.isEdited(ctx, command) {
		return "An edited comment cannot spend a query, because another user may have edited it.", nil
	}
	return a.requireRole(ctx, command.Author, forge.Writer, "`"+command.name+"` requires write access to this repository.")
}

// getRatifyRejectionReason returns "" if the settings at both of tips allow command to ratify
// pull. The author of pull may have written the settings of any branch except the default one.
func (a *authorizer) getRatifyRejectionReason(ctx context.Context, pull forge.PullRequest, tips branchTips, command *commandComment) (reason string, err error) {
	if tips.defaultTip != "" {
		if reason, err = a.checkRatifier(ctx, pull, "default", tips.defaultTip, command.Author); reason != "" || err != nil {
			return reason, err
		}
	}
	if reason, err = a.checkRatifier(ctx, pull, "base", tips.base, command.Author); reason != "" || err != nil {
		return reason, err
	}
	if a.isEdited(ctx, command) {
		return "An edited comment cannot ratify, because another user may have edited it.", nil
	}
	return "", nil
}

// checkRatifier returns the reason why the settings at commit forbid login to ratify pull, or "". branchKind describes commit.
func (a *authorizer) checkRatifier(ctx context.Context, pull forge.PullRequest, branchKind, commit, login string) (string, error) {
	settings, err := gatekeeper.ReadSettings(ctx, a.mirror.repository, commit)
	isRatifier := func(other string) bool { return strings.EqualFold(other, login) }
	switch {
	case err != nil:
		return "", err
	case !settings.SelfRatify && isRatifier(pull.Author):
		return "The " + branchKind + " branch sets `self_ratify: false`, so the author of the pull request may not ratify it.", nil
	case len(settings.Ratifiers) == 0:
		return a.requireRole(ctx, login, forge.Maintainer, "Only a maintainer or an admin of this repository may ratify.")
	case !slices.ContainsFunc(settings.Ratifiers, isRatifier):
		return "Only the " + branchKind + " branch's `ratifiers` may ratify: " + comment.EscapeMarkdown(strings.Join(settings.Ratifiers, ", ")) + ".", nil
	}
	return "", nil
}

// requireRole returns reason if the role of login is below minRole, and another reason if the token may not read it.
func (a *authorizer) requireRole(ctx context.Context, login string, minRole forge.Role, reason string) (string, error) {
	switch role, err := a.getRole(ctx, login); {
	case errors.Is(err, forge.ErrDenied):
		return "Gatekeeper's token may not read your role: " + formatError(err) + ". Use a token that can read the repository's collaborators.", nil
	case err != nil || role < minRole:
		return reason, err
	}
	return "", nil
}

func (a *authorizer) isEdited(ctx context.Context, command *commandComment) bool {
	return command.ID == a.changedCommentID || a.comments.IsEdited(ctx, command.Comment)
}

// isUntrusted reports whether the head of pull may come from someone without write access.
func (a *authorizer) isUntrusted(ctx context.Context, pull forge.PullRequest) (bool, error) {
	if !pull.IsFork {
		return false, nil
	}
	role, err := a.getRole(ctx, pull.Author)
	if errors.Is(err, forge.ErrDenied) {
		return true, nil
	}
	return role < forge.Writer, err
}

// getRole caches the role of login. It does not cache errors.
func (a *authorizer) getRole(ctx context.Context, login string) (forge.Role, error) {
	if role, ok := a.cachedRoles[login]; ok {
		return role, nil
	}
	role, err := a.roles.GetRole(ctx, login)
	if err == nil {
		a.cachedRoles[login] = role
	}
	return role, err
}
