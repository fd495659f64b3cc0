package comment

import (
	"slices"
	"strings"

	"github.com/gatekeeper/gatekeeper/comment/document"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

func summarizeAmendment(a report.Amendment) document.Line {
	gate := newNameSpan(a.Gate, "a gate")
	switch a.Step {
	case report.Proposed:
		return buildLine("an amendment to ", gate, " is proposed")
	case report.Withdrawn:
		return buildLine("a proposal for ", gate, " is withdrawn")
	}
	return buildLine(gate, " is amended")
}

func buildAmendmentSection(a report.Amendment) document.Section {
	var description []document.Line
	if a.Reason != "" {
		description = append(description, buildLine("Reason: “", strings.Join(strings.Fields(a.Reason), " "), "”"))
	}
	if a.Step == report.Proposed {
		description = append(description, buildLine("Nothing takes effect until a later change flips the gate."))
	}
	if a.TextOnly {
		description = append(description, buildLine("The proposal has no patch, so the flip cannot be checked against it and needs ratification."))
	}
	blocks := []document.Block{document.Paragraph{Line: document.JoinLines(" ", description...)}, buildEffectsTable(a.Effects)}
	if len(a.Reevaluations) > 0 {
		blocks = append(blocks,
			document.Paragraph{Line: buildLine("The amended gate would give these committed runs a different verdict. Their recorded verdicts do not change.")},
			buildReevaluationTable(a.Reevaluations))
	}
	title := buildLine(document.JoinLines(" ", buildLine("Amendment"), buildLine(newCodeSpan(a.ID))), " to ", newCodeSpan(a.Gate), ": ", string(a.Step))
	return document.Section{Title: title, Blocks: document.OmitEmpty(blocks...)}
}

// buildEffectsTable returns a table of effects, starting with those that may allow more runs to pass.
func buildEffectsTable(effects []report.Effect) document.Table {
	var looseningRows, otherRows []document.Row
	for _, effect := range effects {
		kind := string(effect.Kind)
		if effect.Kind == report.Demotes {
			kind = "demotes to reported"
		}
		row := document.Row{Cells: document.NewCells(kind, newCodeSpan(effect.Subject), effect.Before, effect.After)}
		if slices.Contains([]report.EffectKind{report.Tightens, report.Adds, report.Describes}, effect.Kind) {
			row.Status, row.Rank = document.Info, document.Main
			otherRows = append(otherRows, row)
		} else {
			row.Status = document.Warn
			looseningRows = append(looseningRows, row)
		}
	}
	return document.Table{Columns: document.NewColumns("Effect", "Subject", "Before", "After"), Rows: append(looseningRows, otherRows...)}
}

func buildReevaluationTable(reevaluations []report.Reevaluation) document.Table {
	table := document.Table{Columns: document.NewColumns("Run", "Scope", "Recorded", "If amended")}
	for _, r := range reevaluations {
		scope := buildLine("the entire gate")
		if r.Rule != "" {
			scope = buildLine("rule ", newCodeSpan(r.Rule))
		}
		table.Rows = append(table.Rows, document.Row{Cells: document.NewCells(newCodeSpan(r.Run), scope, string(r.RecordedVerdict), string(r.AmendedVerdict))})
	}
	return table
}
