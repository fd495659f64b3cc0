package comment

import (
	"cmp"

	"github.com/gatekeeper/gatekeeper/comment/document"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

func buildRegeneration(seeds []report.RerunSeed) document.Document {
	var d document.Document
	regeneratedCount, mismatchCount := 0, 0
	for _, seed := range seeds {
		if seed.Regenerated == nil {
			continue
		}
		if regeneratedCount++; !seed.Regenerated.Reproduction.IsReproduced() {
			mismatchCount++
		}
		d.Blocks = append(d.Blocks, document.Section{
			Title:  buildLine("Seed ", seed.Seed, " of ", newCodeSpan(cmp.Or(seed.Run, seed.Gate))),
			Blocks: buildReproductionBlocks(seed.Regenerated),
		})
	}
	switch {
	case regeneratedCount == 0:
		d.Status, d.Title = document.Warn, buildLine("Not compared: no seed has committed files")
	case mismatchCount > 0:
		d.Status, d.Title = document.Fail, buildLine("Not reproduced: ", document.FormatInteger(mismatchCount), " of ", document.FormatCount(regeneratedCount, "seed"))
	default:
		d.Status, d.Title = document.Pass, buildLine("Reproduced: ", document.FormatCount(regeneratedCount, "seed"))
	}
	d.Facts = append(d.Facts, buildLine("The verdict uses the committed files; regeneration does not change it"))
	return d
}

func buildReproductionBlocks(regenerated *report.Regenerated) []document.Block {
	var list document.List
	switch regenerated.Reproduction {
	case report.SameBytes:
		list = append(list, document.Item{Status: document.Pass, Line: buildLine("The regenerated files have the same bytes as the committed ones.")})
	case report.SameValues:
		list = append(list, document.Item{Status: document.Pass, Line: buildLine("The regenerated files have different bytes but give the same values.")})
	case report.DifferentValues:
		list = append(list, document.Item{Status: document.Fail, Line: buildLine("The regenerated files do not give the committed values.")})
	case report.NotRegenerated:
	}
	for _, problem := range regenerated.Errors {
		list = append(list, document.Item{Status: document.Fail, Line: document.ParseMessage(problem)})
	}
	changedTable := document.Table{Columns: document.NewColumns("Metric", "Group", "#Committed", "#Regenerated")}
	for _, v := range regenerated.Changed {
		changedTable.Rows = append(changedTable.Rows, document.Row{Rank: document.Main, Cells: document.NewCells(newCodeSpan(v.Metric), FormatGroup(v.Group),
			cmp.Or(formatDistinct(v.Committed, v.Regenerated), "no value"), cmp.Or(formatDistinct(v.Regenerated, v.Committed), "no value"))})
	}
	return ensureNonEmpty([]document.Block{list, changedTable})
}
