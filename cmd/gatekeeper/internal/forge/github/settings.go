package github

import (
	"context"
	"iter"

	api "github.com/google/go-github/v93/github"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge"
)

// getResource sends one read request, with retries.
func getResource[T any](ctx context.Context, s session, operation string, get func() (T, *api.Response, error)) (resource T, err error) {
	err = s.retryRequest(ctx, operation, func() (err error) {
		resource, _, err = get()
		return err
	})
	return resource, err
}

// GetRepository implements [forge.SettingsService].
func (c *Client) GetRepository(ctx context.Context) (forge.Repository, error) {
	repository, err := getResource(ctx, c.session, "reading the repository", func() (*api.Repository, *api.Response, error) {
		return c.api.Repositories.Get(ctx, c.repository.Owner, c.repository.Name)
	})
	return forge.Repository{ID: repository.GetID(), DefaultBranch: repository.GetDefaultBranch(), IsPublic: !repository.GetPrivate()}, err
}

// GetBranchRules implements [forge.SettingsService].
func (c *Client) GetBranchRules(ctx context.Context, branch string) (rules forge.BranchRules, err error) {
	pages, err := collectPages(ctx, c.session, "reading the rules of the branch "+branch, func() iter.Seq2[*api.BranchRules, error] {
		return func(yield func(*api.BranchRules, error) bool) {
			for options := (&api.ListOptions{PerPage: pageSize}); ; {
				page, response, err := c.api.Repositories.ListRulesForBranch(ctx, c.repository.Owner, c.repository.Name, branch, options)
				if !yield(page, err) || err != nil || response.NextPage == 0 {
					return
				}
				options.Page = response.NextPage
			}
		}
	}, func(page *api.BranchRules) *api.BranchRules { return page })
	for _, page := range pages {
		rules.BlocksForcePush = rules.BlocksForcePush || len(page.GetNonFastForward()) > 0
		rules.BlocksDeletion = rules.BlocksDeletion || len(page.GetDeletion()) > 0
		rules.RequiresUpToDate = rules.RequiresUpToDate || len(page.GetMergeQueue()) > 0
		for _, rule := range page.GetRequiredStatusChecks() {
			rules.RequiresUpToDate = rules.RequiresUpToDate || rule.Parameters.StrictRequiredStatusChecksPolicy
			for _, check := range rule.Parameters.RequiredStatusChecks {
				rules.RequiredChecks = append(rules.RequiredChecks, forge.RequiredCheck{Name: check.Context, AppID: check.GetIntegrationID()})
			}
		}
	}
	return rules, err
}

// ListClassicChecks implements [forge.SettingsService]. Unlike the protection endpoints, it needs no admin.
func (c *Client) ListClassicChecks(ctx context.Context, branch string) (checks []forge.RequiredCheck, err error) {
	result, err := getResource(ctx, c.session, "reading the branch "+branch, func() (*api.Branch, *api.Response, error) {
		return c.api.Repositories.GetBranch(ctx, c.repository.Owner, c.repository.Name, branch, 0)
	})
	for _, check := range result.GetProtection().GetRequiredStatusChecks().GetChecks() {
		checks = append(checks, forge.RequiredCheck{Name: check.Context, AppID: max(check.GetAppID(), 0)})
	}
	return checks, err
}

// ListEventPolicies implements [forge.SettingsService].
func (c *Client) ListEventPolicies(ctx context.Context) (policies []forge.EventPolicy, err error) {
	listedPolicies, err := collectPages(ctx, c.session, "listing the Actions policies", func() iter.Seq2[*api.ActionsPolicy, error] {
		return c.api.Actions.ListRepositoryPoliciesIter(ctx, c.repository.Owner, c.repository.Name, &api.ActionsPolicyListOptions{PerPage: pageSize})
	}, func(policy *api.ActionsPolicy) *api.ActionsPolicy { return policy })
	for _, policy := range listedPolicies {
		if policy.Enforcement != api.RulesetEnforcementActive {
			continue
		}
		// A list may omit a policy's conditions and rules.
		if policy.Rules == nil {
			if policy, err = getResource(ctx, c.session, "reading the Actions policy "+policy.Name, func() (*api.ActionsPolicy, *api.Response, error) {
				return c.api.Actions.GetRepositoryPolicy(ctx, c.repository.Owner, c.repository.Name, policy.ID)
			}); err != nil {
				return nil, err
			}
		}
		for _, rule := range policy.Rules {
			if paths := policy.GetConditions().GetWorkflowPath(); rule.Type == api.ActionsPolicyRuleTypeRestrictActionEvents {
				policies = append(policies, forge.EventPolicy{Name: policy.Name, Include: paths.GetInclude(), Exclude: paths.GetExclude(), AllowedEvents: rule.GetParameters().GetAllowedEvents()})
			}
		}
	}
	return policies, err
}

// ListEnvironmentBranches implements [forge.SettingsService].
func (c *Client) ListEnvironmentBranches(ctx context.Context, name string) ([]string, error) {
	environment, err := getResource(ctx, c.session, "reading the environment "+name, func() (*api.Environment, *api.Response, error) {
		return c.api.Repositories.GetEnvironment(ctx, c.repository.Owner, c.repository.Name, name)
	})
	if err != nil || !environment.GetDeploymentBranchPolicy().GetCustomBranchPolicies() {
		return []string{"*"}, err
	}
	return collectPages(ctx, c.session, "listing the branches of the environment "+name, func() iter.Seq2[*api.DeploymentBranchPolicy, error] {
		return c.api.Repositories.ListDeploymentBranchPoliciesIter(ctx, c.repository.Owner, c.repository.Name, name, &api.ListOptions{PerPage: pageSize})
	}, func(policy *api.DeploymentBranchPolicy) string {
		if policy.GetType() == "tag" {
			return "refs/tags/" + policy.GetName()
		}
		return policy.GetName()
	})
}
