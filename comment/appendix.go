package comment

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/gatekeeper/gatekeeper/comment/document"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

func formatGateStatus(status report.GateStatus) string {
	switch status {
	case report.Scored:
		return "locked and scored"
	case report.Locked:
		return "locked, not scored"
	case report.Retired:
		return "retired: locked, and accepts no runs"
	}
	return "draft, not enforced"
}

func buildGatesSection(gates []report.Gate) document.Section {
	table := document.Table{Columns: document.NewColumns("Gate", "Status", "#Attempts", "Location")}
	for _, g := range gates {
		var attempts document.Line
		if g.Attempts > 0 {
			attempts = buildLine(g.Attempts)
			if g.AttemptsAllowed > 0 {
				attempts = buildLine(attempts, " of ", g.AttemptsAllowed)
			}
		}
		table.Rows = append(table.Rows, document.Row{Cells: document.NewCells(newCodeSpan(g.Name), formatGateStatus(g.Status), attempts, newLocationSpan(g.Path, g.Line))})
	}
	return document.NewCollapsedTable("Gates", document.Detail, table)
}

func buildHistorySection(history []HistoryEntry) document.Section {
	table := document.Table{Columns: document.NewColumns("Verdict", "Head", "Base", "Trigger", "Time (UTC)")}
	for _, entry := range slices.Backward(history) {
		// A mergeable change has not necessarily passed a gate, so its status is Info instead of Pass.
		status, timestamp := document.Fail, ""
		if entry.Verdict == report.Pass {
			status = document.Info
		}
		if !entry.Time.IsZero() {
			timestamp = entry.Time.UTC().Format("2006-01-02 15:04")
		}
		verdict := document.Span{Text: cmp.Or(entry.Headline, string(entry.Verdict))}.WithURL(entry.URL)
		table.Rows = append(table.Rows, document.Row{
			Status: status,
			Cells:  document.NewCells(verdict, document.NewCommitSpan(entry.Head), document.NewCommitSpan(entry.Base), entry.Trigger, timestamp),
		})
	}
	return document.NewCollapsedTable("Verdict history", document.Main, table)
}

func buildUnmergedSection(attempts []Attempt) document.Section {
	table := document.Table{Columns: document.NewColumns("Verdict", "Gate", "Run", "Pull request", "Head")}
	for _, a := range attempts {
		pull := document.Span{Text: strconv.Itoa(a.PullNumber)}.WithURL(a.URL)
		table.Rows = append(table.Rows, document.Row{
			Status: ToStatus(a.Verdict),
			Cells:  document.NewCells(string(a.Verdict), newCodeSpan(a.Gate), newCodeSpan(a.Run), pull, document.NewCommitSpan(a.Head)),
		})
	}
	return document.NewCollapsedTable("Attempts in unmerged pull requests", document.Main, table)
}

func buildReproduceSection(r *report.Report) document.Section {
	arguments := []string{"gatekeeper", "check"}
	if r.Base != "" {
		arguments = append(arguments, "--base", r.Base)
	}
	if r.Head != "" && !r.Uncommitted {
		arguments = append(arguments, "--head", r.Head)
	}
	addFlag := func(isSet bool, flag ...string) {
		if isSet {
			arguments = append(arguments, flag...)
		}
	}
	addFlag(r.DefaultTip != "", "--default-tip", r.DefaultTip)
	for _, tip := range r.ProtectedTips {
		arguments = append(arguments, "--protected-tip", tip)
	}
	origins := r.Origins
	for _, run := range r.Runs {
		for _, input := range run.Inputs {
			if input.External && input.Origin != "artifact" {
				origins.HasData, origins.HasBaseData = origins.HasData || !input.AtBase, origins.HasBaseData || input.AtBase
			}
		}
	}
	addFlag(origins.HasData, "--data", "DATA_DIR")
	addFlag(origins.HasBaseData, "--base-data", "BASE_DATA_DIR")
	addFlag(slices.ContainsFunc(r.Runs, func(run report.Run) bool {
		return run.Verdict.IsKnown() && slices.ContainsFunc(run.Inputs, func(input report.Input) bool { return input.Origin == "sealed" })
	}), "--key-file", "KEY_FILE")
	addFlag(slices.ContainsFunc(r.Runs, func(run report.Run) bool { return run.Withheld && run.Verdict.IsKnown() }), "--redact")
	addFlag(origins.IsRestricted, "--restrict-data")
	addFlag(origins.HasArtifact, "--artifact", "ARTIFACT_DIR")
	addFlag(origins.HasBaseArtifact, "--base-artifact", "BASE_ARTIFACT_DIR")
	addFlag(origins.ArtifactBase != "", "--artifact-base", origins.ArtifactBase)
	if len(r.ListUnratifiedSubjects()) == 0 {
		addFlag(formatRatificationSuffix(r) != "", "--ratified")
	} else {
		for _, finding := range r.Findings {
			addFlag(finding.RatifiedBy != "", "--ratified-subject", finding.Subject)
		}
	}
	return document.NewCollapsedSection("Reproduce this locally", document.Main,
		document.Paragraph{Line: buildLine("With ", document.JoinLines(" ", buildLine("Gatekeeper"), buildLine(r.Version)), ", in a clone that has both commits:")},
		document.Listing{Language: "sh", Lines: []string{document.FormatCommand(arguments...)}})
}
