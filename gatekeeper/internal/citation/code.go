package citation

import (
	"regexp"
	"strings"
)

var (
	fencePattern    = regexp.MustCompile("^[ \t>]*(```+|~~~+)([^`]*)$")
	codeSpanPattern = regexp.MustCompile("``.*?``|`[^`]*`")
)

// findCodeBytes reports for each byte of a Markdown text whether it is in a fenced block or a code span.
func findCodeBytes(text string) []bool {
	inCode, offset, openFence := make([]bool, len(text)), 0, ""
	for line := range strings.Lines(text) {
		spans := [][]int{{0, len(line)}}
		switch fence := fencePattern.FindStringSubmatch(line); {
		case fence != nil && openFence == "":
			openFence = fence[1]
		case fence != nil && strings.HasPrefix(fence[1], openFence) && strings.TrimSpace(fence[2]) == "":
			openFence = ""
		case openFence == "":
			spans = codeSpanPattern.FindAllStringIndex(line, -1)
		}
		for _, span := range spans {
			for i := span[0]; i < span[1]; i++ {
				inCode[offset+i] = true
			}
		}
		offset += len(line)
	}
	return inCode
}
