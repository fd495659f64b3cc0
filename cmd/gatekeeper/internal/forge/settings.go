package forge

import (
	"context"
)

// Repository describes a repository.
type Repository struct {
	ID            int64
	DefaultBranch string
	IsPublic      bool
}

// BranchRules is the effect of the active rulesets on one branch.
type BranchRules struct {
	RequiredChecks []RequiredCheck
	// RequiresUpToDate is set by a strict check or a merge queue.
	RequiresUpToDate                bool
	BlocksForcePush, BlocksDeletion bool
}

// RequiredCheck is a check that must pass. AppID is 0 if anyone may report it.
type RequiredCheck struct {
	Name  string
	AppID int64
}

// EventPolicy is an active policy that lets some workflows run only for AllowedEvents.
type EventPolicy struct {
	Name string
	// Include and Exclude are patterns of workflow paths. An empty Include means every workflow.
	Include, Exclude []string
	AllowedEvents    []string
}

// SettingsService reads the settings that a deployment depends on.
type SettingsService interface {
	GetBranchRules(ctx context.Context, branch string) (BranchRules, error)
	GetRepository(ctx context.Context) (Repository, error)
	// ListClassicChecks returns the checks that a classic branch protection rule requires.
	ListClassicChecks(ctx context.Context, branch string) ([]RequiredCheck, error)
	ListEventPolicies(ctx context.Context) ([]EventPolicy, error)
	// ListEnvironmentBranches returns the patterns of the refs that may use an environment, or "*" if it lists none.
	ListEnvironmentBranches(ctx context.Context, name string) ([]string, error)
}
