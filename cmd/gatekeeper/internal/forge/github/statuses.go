package github

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	api "github.com/google/go-github/v93/github"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge"
)

const (
	maxStatusBytes = 140
	// reportSuffix ends the name of the check run that accompanies a commit status.
	reportSuffix = " report"
)

// statusCheck implements [forge.CheckRun] with a commit status. A check run that a workflow's
// token creates joins a check suite, and disappears when that suite's workflow runs again.
// If the token cannot set statuses, it uses fallback.
type statusCheck struct {
	fallback *checkRun
}

func (s statusCheck) Start(ctx context.Context) error { return s.setPending(ctx, s.fallback.Start) }

func (s statusCheck) Resume(ctx context.Context) error { return s.setPending(ctx, s.fallback.Resume) }

func (s statusCheck) setPending(ctx context.Context, startFallback func(context.Context) error) error {
	c := s.fallback.client
	if !c.isStatusDenied {
		err := c.createStatus(ctx, s.fallback.name, s.fallback.commit, api.RepoStatus{State: new("pending")})
		if c.isStatusDenied = errors.Is(err, forge.ErrDenied); !c.isStatusDenied {
			return err
		}
	}
	return startFallback(ctx)
}

func (s statusCheck) Finish(ctx context.Context, result forge.CheckResult) error {
	c, name, commit := s.fallback.client, s.fallback.name, s.fallback.commit
	err := c.createStatus(ctx, name, commit, convertResultToStatus(result))
	switch {
	case errors.Is(err, forge.ErrDenied), err == nil && s.fallback.id != 0:
		return s.fallback.Finish(ctx, result)
	case err != nil:
		return err
	}
	reportRun := &checkRun{client: c, name: name + reportSuffix, commit: commit}
	if err := reportRun.finishRun(ctx, result); err != nil && !errors.Is(err, forge.ErrDenied) {
		return errors.Join(forge.ErrIncomplete, err)
	}
	return nil
}

func (s statusCheck) GetState(ctx context.Context) forge.CheckState {
	c := s.fallback.client
	var combined *api.CombinedStatus
	_ = c.retryRequest(ctx, "listing commit statuses", func() (err error) {
		combined, _, err = c.api.Repositories.GetCombinedStatus(ctx, c.repository.Owner, c.repository.Name, s.fallback.commit, &api.ListOptions{PerPage: pageSize})
		return err
	})
	statuses := combined.GetStatuses()
	if i := slices.IndexFunc(statuses, func(status *api.RepoStatus) bool { return status.GetContext() == s.fallback.name }); i >= 0 {
		return convertConclusion(statuses[i].GetState())
	}
	return s.fallback.GetState(ctx)
}

func (c *Client) createStatus(ctx context.Context, name, commit string, status api.RepoStatus) error {
	status.Context = &name
	return c.retryRequest(ctx, "setting the commit status", func() error {
		_, _, err := c.api.Repositories.CreateStatus(ctx, c.repository.Owner, c.repository.Name, commit, status)
		return err
	})
}

func convertResultToStatus(result forge.CheckResult) api.RepoStatus {
	// A commit status rejects four-byte characters.
	description := sanitizeText(strings.Map(func(r rune) rune {
		if utf8.RuneLen(r) == utf8.UTFMax {
			return -1
		}
		return r
	}, result.Title), maxStatusBytes)
	status := api.RepoStatus{State: new("failure"), Description: &description}
	if result.Passed {
		status.State = new("success")
	}
	if result.URL != "" {
		status.TargetURL = &result.URL
	}
	return status
}

// convertConclusion converts the state of a commit status, or the conclusion of a check run.
func convertConclusion(conclusion string) forge.CheckState {
	switch conclusion {
	case "success":
		return forge.CheckPassed
	case "failure":
		return forge.CheckFailed
	}
	return forge.CheckIncomplete
}
