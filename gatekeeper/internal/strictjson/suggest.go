package strictjson

import (
	"fmt"
	"slices"
	"strings"
)

// FormatChoices returns a sentence that lists the valid names, which noun describes, and suggests the one closest
// to actual.
func FormatChoices(actual, noun string, valid []string) string {
	const maxListed = 80
	if len(valid) == 0 {
		return fmt.Sprintf("There are no %s to choose from: add one.", noun)
	}
	listed := strings.Join(valid[:min(len(valid), maxListed)], ", ")
	if len(valid) > maxListed {
		listed += ", …"
	}
	sentence := fmt.Sprintf("The valid %s are: %s.", noun, listed)
	if closest := findClosestName(actual, valid); closest != "" {
		return fmt.Sprintf("Did you mean %q? %s", closest, sentence)
	}
	return sentence
}

// findClosestName returns the name that actual is most likely a misspelling of, or "".
func findClosestName(actual string, names []string) string {
	actual = strings.ToLower(TruncateText(actual))
	best, limit := "", len(actual)/3+2
	for _, name := range names {
		if distance := computeEditDistance(actual, strings.ToLower(TruncateText(name))); distance < limit {
			best, limit = name, distance
		}
	}
	if best == "" && len(actual) > 2 {
		if i := slices.IndexFunc(names, func(name string) bool {
			return strings.Contains(name, actual) || len(name) > 2 && strings.HasPrefix(actual, name)
		}); i >= 0 {
			return names[i]
		}
	}
	return best
}

// computeEditDistance returns the Levenshtein distance between a and b, in bytes.
func computeEditDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
