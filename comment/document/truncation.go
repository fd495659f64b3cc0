package document

import (
	"slices"
	"sort"

	"github.com/gatekeeper/gatekeeper/gatekeeper/report"
)

const (
	maxSpanBytes     = 1500
	maxListingLines  = 40
	maxOmittedTitles = 5
)

// truncation selects the rendered part of a document: every block below rank, and in each list, table or section the
// first maxCount children of that rank. The per-container limit prevents one long list from using the entire size
// limit.
type truncation struct {
	rank     Rank
	maxCount int
}

var noTruncation = truncation{Bulk + 1, 0}

// newFilter returns a function to call on each child of one container, in order. It returns the child's effective
// rank and whether to include the child.
func (c truncation) newFilter(parentRank Rank) func(Block) (Rank, bool) {
	count := 0
	return func(part Block) (Rank, bool) {
		rank := max(parentRank, part.rank())
		if rank == c.rank {
			count++
			return rank, count <= c.maxCount
		}
		return rank, rank < c.rank
	}
}

func (c truncation) limitSpan(text string) string {
	if c == noTruncation {
		return text
	}
	return report.Truncate(text, maxSpanBytes)
}

func (c truncation) limitLines(lines []string) []string {
	if c == noTruncation {
		return lines
	}
	truncated := slices.Clone(lines[:min(len(lines), maxListingLines)])
	for i, line := range truncated {
		truncated[i] = c.limitSpan(line)
	}
	if len(truncated) < len(lines) {
		truncated = append(truncated, formatOmittedCount(len(lines)-len(truncated)))
	}
	return truncated
}

func formatOmittedCount(count int) string { return "… and " + FormatInteger(count) + " more" }

// RenderTruncatedMarkdown renders d in at most maxBytes; 0 means no limit. It omits the highest ranks first, then appends a
// truncation notice that ends with fullReportHint.
func (d Document) RenderTruncatedMarkdown(maxBytes int, fullReportHint Line) string {
	tryRender := func(c truncation) (string, bool) {
		w := markdownWriter{truncation: c, maxBytes: maxBytes}
		w.writeDocument(d)
		if c != noTruncation {
			w.println()
			w.println("> ", w.renderInline(NoStatus, buildTruncationNotice(w.omittedTitles, fullReportHint)))
		}
		return w.out.String(), !w.isOverLimit()
	}
	if text, fits := tryRender(noTruncation); fits {
		return text
	}
	for rank := Bulk; rank >= Essential; rank-- {
		best, fits := tryRender(truncation{rank, 0})
		if !fits {
			continue
		}
		// maxBytes is an upper bound on the number of children that fit in one container.
		sort.Search(maxBytes, func(count int) bool {
			text, fits := tryRender(truncation{rank, count + 1})
			if fits {
				best = text
			}
			return !fits
		})
		return best
	}
	return report.Truncate(EscapeMarkdown(d.Title.String()), maxBytes)
}

func buildTruncationNotice(omittedTitles []Line, fullReportHint Line) Line {
	if len(omittedTitles) == 0 {
		return BuildLine("Truncated to the size limit, lowest priority first. ", fullReportHint)
	}
	return BuildLine("Truncated to the size limit, lowest priority first. Omitted sections include: ", JoinLines("; ", omittedTitles...), ". ", fullReportHint)
}
