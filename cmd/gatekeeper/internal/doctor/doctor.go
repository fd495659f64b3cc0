// Package doctor compares a repository's settings on GitHub with those that its gates depend on.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge"
	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/workflows"
	"github.com/gatekeeper/gatekeeper/gatekeeper"
	"github.com/gatekeeper/gatekeeper/gatekeeper/ledger"
)

// Status is the result of one diagnosis.
type Status string

// The statuses. Only OK and Advice are healthy.
const (
	OK      Status = "ok"
	Advice  Status = "advice"
	Missing Status = "missing"
	Unsafe  Status = "unsafe"
	// Unknown means that the token could not read the setting.
	Unknown Status = "unknown"
)

// Diagnosis describes one setting, with the shell commands that correct it.
type Diagnosis struct {
	Status   Status   `json:"status"`
	Message  string   `json:"message"`
	Commands []string `json:"commands,omitempty"`
}

// IsHealthy reports whether the setting was read and needs no correction.
func (d Diagnosis) IsHealthy() bool { return d.Status == OK || d.Status == Advice }

// Deployment is what the default branch has.
type Deployment struct {
	forge.Repository
	Settings *gatekeeper.Settings
	// Workflow is the text of workflows.Path, or "" if there is none.
	Workflow string
}

type examiner struct {
	Deployment
	service   forge.SettingsService
	diagnoses []Diagnosis
}

// Examine reads the settings that deployment depends on. It changes none.
func Examine(ctx context.Context, service forge.SettingsService, deployment Deployment) ([]Diagnosis, error) {
	e := &examiner{Deployment: deployment, service: service}
	steps := []func(context.Context) error{e.examineLedger, e.examinePolicies, e.examineKey}
	for _, branch := range slices.Backward(append([]string{e.DefaultBranch}, e.Settings.ProtectedBranches...)) {
		steps = slices.Insert(steps, 0, func(ctx context.Context) error { return e.examineBranch(ctx, branch) })
	}
	e.examineWorkflow()
	for _, examine := range steps {
		if err := examine(ctx); errors.Is(err, forge.ErrDenied) {
			e.add(Unknown, nil, "The token cannot read a setting, or the repository's plan lacks it: %v", err)
		} else if err != nil {
			return nil, err
		}
	}
	return e.diagnoses, nil
}

func (e *examiner) add(status Status, commands []string, format string, args ...any) {
	e.diagnoses = append(e.diagnoses, Diagnosis{status, fmt.Sprintf(format, args...), commands})
}

func (e *examiner) examineWorkflow() {
	switch {
	case e.Workflow == "":
		e.add(Advice, nil, "%s is not on %s. Unless the App is installed, run `gatekeeper init` and merge that file.", workflows.Path, e.DefaultBranch)
	case strings.Contains(e.Workflow, "uses: OWNER/"):
		e.add(Missing, nil, "%s still names OWNER. Replace it with the account that hosts the Action.", workflows.Path)
	case !strings.Contains(e.Workflow, "pull_request_target"):
		e.add(Unsafe, nil, "%s runs on pull_request, so a pull request can edit the job that checks it. Use pull_request_target or the App, or require a review of that file.", workflows.Path)
	case !strings.Contains(e.Workflow, "statuses: write"):
		e.add(Advice, nil, "%s lacks `statuses: write`, so its result is a check run, which can vanish from the merge box. Add that permission.", workflows.Path)
	default:
		e.add(OK, nil, "%s is on %s.", workflows.Path, e.DefaultBranch)
	}
}

func (e *examiner) examineBranch(ctx context.Context, branch string) error {
	rules, rulesErr := e.service.GetBranchRules(ctx, branch)
	classic, err := e.service.ListClassicChecks(ctx, branch)
	checks := slices.Concat(rules.RequiredChecks, classic)
	i := slices.IndexFunc(checks, func(check forge.RequiredCheck) bool { return strings.EqualFold(check.Name, "gatekeeper") })
	switch {
	case i < 0 && errors.Join(rulesErr, err) != nil:
		return errors.Join(rulesErr, err)
	case i < 0:
		e.add(Missing, []string{workflows.FormatRequiredCheckCommand(branch)}, "%s does not require the check `gatekeeper`, so a blocked pull request can merge.", branch)
		return nil
	}
	e.add(OK, nil, "%s requires the check `gatekeeper`.", branch)
	if checks[i].AppID == 0 && e.Workflow == "" {
		e.add(Unsafe, nil, "Anyone with write access can report that check. In the rule, select the App as its source.")
	}
	if !rules.RequiresUpToDate {
		e.add(Advice, nil, "No ruleset of %s requires up-to-date branches or a merge queue, so a pass is stale for the seconds between a merge and its re-evaluation.", branch)
	}
	return nil
}

func (e *examiner) examineLedger(ctx context.Context) error {
	rules, err := e.service.GetBranchRules(ctx, ledger.Branch)
	switch {
	case err != nil:
	case !rules.BlocksForcePush || !rules.BlocksDeletion:
		e.add(Unsafe, []string{workflows.FormatLedgerCommand()}, "No ruleset blocks both force-pushes to %s and its deletion, so anyone with write access can rewrite the ledger.", ledger.Branch)
	case len(rules.RequiredChecks) > 0:
		e.add(Missing, nil, "A ruleset requires checks on %s, so no verdict can be pushed to it. Exclude that branch from the ruleset.", ledger.Branch)
	default:
		e.add(OK, nil, "%s cannot be force-pushed or deleted.", ledger.Branch)
	}
	return err
}

func (e *examiner) examinePolicies(ctx context.Context) error {
	if !strings.Contains(e.Workflow, "pull_request_target") {
		return nil
	}
	policies, err := e.service.ListEventPolicies(ctx)
	if err != nil {
		return err
	}
	matchesWorkflow := func(pattern string) bool {
		return pattern == "~ALL" || doublestar.MatchUnvalidated(pattern, workflows.Path)
	}
	policies = slices.DeleteFunc(policies, func(policy forge.EventPolicy) bool {
		return len(policy.Include) > 0 && !slices.ContainsFunc(policy.Include, matchesWorkflow) || slices.ContainsFunc(policy.Exclude, matchesWorkflow)
	})
	previousCount := len(e.diagnoses)
	for _, policy := range policies {
		blocked := slices.DeleteFunc(slices.Clone(workflows.DefaultEvents), func(event string) bool { return slices.Contains(policy.AllowedEvents, event) })
		if len(blocked) > 0 {
			e.add(Missing, nil, "The Actions policy %q does not allow %s for %s. Add those events to it.", policy.Name, strings.Join(blocked, ", "), workflows.Path)
		} else if len(policy.Include) == 0 && !slices.Contains(policy.AllowedEvents, "pull_request") {
			e.add(Unsafe, []string{workflows.FormatPolicyCommand()}, "The Actions policy %q applies to every workflow, so it stops those that run on pull_request or a schedule. Delete it, and create one for this workflow alone.", policy.Name)
		}
	}
	if len(policies) == 0 && e.IsPublic {
		e.add(Missing, []string{workflows.FormatPolicyCommand()}, "A public repository blocks pull_request_target unless an Actions policy allows it, and none does.")
	} else if len(e.diagnoses) == previousCount {
		e.add(OK, nil, "The workflow's events are allowed.")
	}
	return nil
}

func (e *examiner) examineKey(ctx context.Context) error {
	if len(e.Settings.Signers) == 0 || e.Workflow == "" {
		return nil
	}
	if !e.Settings.Frozen.Match(".github/workflows/any.yml") {
		e.add(Unsafe, nil, "A new workflow could read the key. Add `.github/workflows/**` to `frozen` in %s.", gatekeeper.SettingsPath)
	}
	if !strings.Contains(e.Workflow, "environment:") || !strings.Contains(e.Workflow, " key:") {
		e.add(Missing, nil, "The settings list `signers`, but %s does not pass the input `key` from the environment `%s`, so no verdict is recorded.", workflows.Path, workflows.Environment)
	}
	branches, err := e.service.ListEnvironmentBranches(ctx, workflows.Environment)
	switch {
	case errors.Is(err, forge.ErrDenied):
		e.add(Missing, workflows.ListEnvironmentCommands(e.DefaultBranch), "The environment `%s`, which should store the key, does not exist or cannot be read.", workflows.Environment)
	case err != nil:
		return err
	case !slices.Equal(branches, []string{e.DefaultBranch}):
		e.add(Unsafe, workflows.ListEnvironmentCommands(e.DefaultBranch), "The environment `%s` is not limited to %s, so a workflow on another branch could read the key.", workflows.Environment, e.DefaultBranch)
	default:
		e.add(OK, nil, "Only %s may use the environment `%s`.", e.DefaultBranch, workflows.Environment)
	}
	return nil
}
