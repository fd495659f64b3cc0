package amendment

import (
	"slices"

	"github.com/gatekeeper/gatekeeper/gatekeeper/internal/contract"
	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

// checkHistory reports any change to the gate's histories other than appended entries, and returns those entries.
func (c *transitionChecker) checkHistory() (added []*contract.Block) {
	const message = "The history of `%s` is append-only, but this change %s. Restore it and append a correcting entry, or have a maintainer comment `/ratify HEAD_SHA reason`."
	for _, oldHistory := range c.Before.Histories {
		if findHistory(c.After, oldHistory.Pointer) == nil {
			c.addFinding(report.HistoryEdited, report.NeedsRatification, compareBlocks(&oldHistory.Block, &contract.Block{Line: c.After.Line}), message, c.After.Name, "removes it")
		}
	}
	for _, history := range c.After.Histories {
		existingCount := 0
		if oldHistory := findHistory(c.Before, history.Pointer); oldHistory != nil {
			existingCount = min(len(oldHistory.Entries), len(history.Entries))
			if !history.Extends(oldHistory) {
				c.addFinding(report.HistoryEdited, report.NeedsRatification, compareBlocks(&oldHistory.Block, &history.Block), message, c.After.Name, "edits, reorders or removes existing entries")
			}
		}
		added = append(added, history.Entries[existingCount:]...)
	}
	return added
}

func findHistory(gate *contract.Gate, pointer string) *contract.History {
	if i := slices.IndexFunc(gate.Histories, func(h *contract.History) bool { return h.Pointer == pointer }); i >= 0 {
		return gate.Histories[i]
	}
	return nil
}
