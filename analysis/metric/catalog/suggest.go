package catalog

import (
	"regexp"
	"slices"
	"strings"
)

var (
	cutoffPattern = regexp.MustCompile(`(@|_at_?)(\d+|k)$`)
	digitsPattern = regexp.MustCompile(`\d+$`)
	separators    = strings.NewReplacer("_", "", "-", "", " ", "")
)

// FindByMeaning returns the kind that name is another name of, or "". It ignores case, separators,
// a cutoff as in recall@10, and scikit-learn's suffix _score.
func FindByMeaning(name string) string {
	name = cutoffPattern.ReplaceAllString(strings.ToLower(name), "_at_k")
	for _, variant := range []string{name, strings.TrimSuffix(name, "_score"), digitsPattern.ReplaceAllString(name, "")} {
		matches := func(other string) bool { return separators.Replace(other) == separators.Replace(variant) }
		for _, kind := range Kinds {
			if matches(kind.Name) || slices.ContainsFunc(kind.Aliases, matches) {
				return kind.Name
			}
		}
	}
	return ""
}
