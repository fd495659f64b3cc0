package scaffold

import (
	"fmt"
	"strings"

	"github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/workflows"
	"github.com/gatekeeper/gatekeeper/comment/document"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// mdeFactor is z(0.975) + z(0.8), which converts a standard error to the effect that is detected with 80% power.
const mdeFactor = 2.8

// FormatSummary describes the inferred task, today's values, the verdict in run, and how rows are matched.
func (g *Gate) FormatSummary(predictionsPath string, run report.Run) string {
	var lines []string
	if g.Task != "" {
		lines = append(lines, "Task: "+g.Task+". To choose another metric, use --metric.")
	}
	verdict := "passes"
	if run.Verdict != report.Passed {
		verdict = "FAILS"
	}
	var values []string
	for _, m := range g.metrics {
		values = append(values, strings.Replace("a "+m.name, "a auc", "a ROC AUC", 1)+" of "+document.FormatRounded(m.value, 4))
	}
	lines = append(lines, fmt.Sprintf("%s has %s, which %s the gate.", predictionsPath, strings.Join(values, " and "), verdict))
	rowMatching := "by position, since no column identifies a row. Later files must have the same row order"
	if len(g.Keys) > 0 {
		rowMatching = "by " + strings.Join(g.Keys, " and ")
	}
	lines = append(lines, fmt.Sprintf("The %s of the test set are frozen, and matched %s.", document.FormatCount(g.RowCount, "row"), rowMatching))
	if m := g.metrics[0]; !g.hasHardLimits() {
		line := fmt.Sprintf("A change blocks if it makes %s significantly worse, by more than %s.", m.name, formatDecimal(g.computeMargin(m)))
		if m.standardError > 0 {
			line += fmt.Sprintf(" With these rows, a loss of up to about %s could go unnoticed.", document.FormatRounded(mdeFactor*m.standardError, 2))
		}
		lines = append(lines, line)
	}
	if run.Verdict != report.Passed {
		lines = append(lines, "The change that adds this gate is blocked until the file passes. Improve the model, or", "edit the bound in "+ContractPath+" before it merges.")
	}
	return joinFormattedItems(lines, "\n", document.EscapeNonGraphic) + "\n"
}

// Steps describes the manual setup steps that remain after init.
type Steps struct {
	// Draft is true if the contract is an unedited template.
	Draft bool
	// StageCommand is the argument list of the git command that stages the files.
	StageCommand []string
	// Workflow is true if a workflow was written, and PullRequestWorkflow if its trigger is pull_request.
	Workflow, PullRequestWorkflow bool
	// DefaultBranchWithKey is the default branch's name if the gate is sealed.
	DefaultBranchWithKey string
	HasDataDirectory     bool
}

func (s Steps) String() string {
	var steps []string
	if s.Draft {
		steps = append(steps, "Fill in "+ContractPath+", test it with `gatekeeper score "+GateName+"`, and set `locked: true`.")
	}
	if s.Workflow {
		steps = append(steps, "In "+workflows.Path+", replace OWNER with the account that hosts the Action.")
	}
	if s.HasDataDirectory {
		steps = append(steps, "In "+workflows.Path+", download the labels in an earlier step, and pass their directory as the input `data`. Locally, pass --data.")
	}
	if s.DefaultBranchWithKey != "" && !s.Workflow {
		steps = append(steps, "In "+workflows.Path+", pass the input `key` from the environment, as the manual's page on holdouts shows.")
	}
	steps = append(steps, "Check the change, commit it, and merge it into the default branch:\n"+
		"  "+document.FormatCommand(s.StageCommand...)+"\n  gatekeeper check\n  git commit -m 'Add an evaluation gate'")
	if s.DefaultBranchWithKey != "" {
		steps = append(steps, "Store the key in an environment that only the default branch may use:\n  "+strings.Join(workflows.ListEnvironmentCommands(s.DefaultBranchWithKey), "\n  ")+
			"\n  gh secret set GATEKEEPER_KEY --env "+workflows.Environment+" < KEY_FILE")
	}
	if s.Workflow {
		steps = append(steps, "As an admin, require the check and protect the ledger:\n  "+workflows.FormatRequiredCheckCommand("")+"\n  "+workflows.FormatLedgerCommand())
		if s.PullRequestWorkflow {
			steps = append(steps, `A fork's token cannot publish that check. If you accept pull requests from forks, require the job "evaluate" instead.`)
		} else {
			steps = append(steps, "In a public repository, allow this workflow's events. Other workflows are not affected:\n  "+workflows.FormatPolicyCommand())
		}
		steps = append(steps, "Confirm the settings:\n  GH_TOKEN=$(gh auth token) gatekeeper doctor")
	}
	var text strings.Builder
	text.WriteString("Remaining steps:\n")
	for i, step := range steps {
		fmt.Fprintf(&text, "%d. %s\n", i+1, strings.ReplaceAll(strings.TrimSpace(step), "\n", "\n   "))
	}
	return text.String()
}
