package workflows

import (
	"fmt"
	"strings"

	"github.com/gatekeeper/gatekeeper/comment/document"
	"github.com/gatekeeper/gatekeeper/gatekeeper/ledger"
)

// Environment is the deployment environment that stores the key.
const Environment = "gatekeeper"

// DefaultEvents lists the events that trigger the default workflow.
var DefaultEvents = []string{"pull_request_target", "issue_comment", "merge_group", "push"}

// formatRequest returns a shell command that sends body to a path of the current repository's API.
func formatRequest(method, path, body string) string {
	return document.FormatCommand("echo", body) + " | " + document.FormatCommand("gh", "api", "--method", method, "repos/{owner}/{repo}/"+path, "--input", "-")
}

func formatRulesetCommand(name, ref, rules string) string {
	return formatRequest("POST", "rulesets", fmt.Sprintf(
		`{"name":%q,"target":"branch","enforcement":"active","conditions":{"ref_name":{"include":[%q],"exclude":[]}},"rules":[%s]}`, name, ref, rules))
}

// FormatRequiredCheckCommand returns the command that requires the check on branch, or on the default branch if that is "".
func FormatRequiredCheckCommand(branch string) string {
	ref := "refs/heads/" + branch
	if branch == "" {
		ref = "~DEFAULT_BRANCH"
	}
	return formatRulesetCommand(strings.TrimSpace("Gatekeeper "+branch), ref,
		`{"type":"required_status_checks","parameters":{"strict_required_status_checks_policy":false,"required_status_checks":[{"context":"gatekeeper"}]}}`)
}

// FormatLedgerCommand returns the command that blocks force-pushes to the ledger, and its deletion.
func FormatLedgerCommand() string {
	return formatRulesetCommand("Gatekeeper ledger", "refs/heads/"+ledger.Branch, `{"type":"non_fast_forward"},{"type":"deletion"}`)
}

// FormatPolicyCommand returns the command that allows the default workflow's events. The policy names
// that workflow, because it would otherwise stop every other workflow's events.
func FormatPolicyCommand() string {
	return formatRequest("POST", "actions/policies", fmt.Sprintf(
		`{"name":"Gatekeeper","enforcement":"active","conditions":{"workflow_path":{"include":[%q],"exclude":[]}},"rules":[{"type":"restrict_action_events","parameters":{"allowed_events":["%s"]}}]}`,
		Path, strings.Join(DefaultEvents, `","`)))
}

// ListEnvironmentCommands returns the commands that create Environment, for defaultBranch alone.
func ListEnvironmentCommands(defaultBranch string) []string {
	return []string{
		formatRequest("PUT", "environments/"+Environment, `{"deployment_branch_policy":{"protected_branches":false,"custom_branch_policies":true}}`),
		formatRequest("POST", "environments/"+Environment+"/deployment-branch-policies", fmt.Sprintf(`{"name":%q,"type":"branch"}`, defaultBranch)),
	}
}
