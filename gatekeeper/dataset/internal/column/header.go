package column

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/datafile"
	"github.com/gatekeeper/gatekeeper/gatekeeper/dataset/internal/limit"
)

// EqualNames reports whether a and b are equal, ignoring case and surrounding white space.
func EqualNames(a, b string) bool {
	return strings.EqualFold(strings.TrimSpace(a), strings.TrimSpace(b))
}

// MatchHeader returns a Builder for each requested name that is in header, exactly or else by
// EqualNames. A column that matches one name exactly never matches another; otherwise labels
// could be scored against themselves.
func MatchHeader(header, requested []string) ([]*Builder, error) {
	if err := limit.CheckColumnCount(len(header)); err != nil {
		return nil, err
	}
	var builders []*Builder
	textBytes := new(limit.ByteCounter)
	for _, name := range requested {
		hasExactMatch := slices.Contains(header, name)
		var matches []int
		for i, headerName := range header {
			if headerName == name || !hasExactMatch && EqualNames(headerName, name) && !slices.Contains(requested, headerName) {
				matches = append(matches, i)
			}
		}
		switch {
		case len(matches) > 1:
			return nil, datafile.Errorf("columns %d and %d both match the name %q. Rename or remove one.", matches[0]+1, matches[1]+1, name)
		case len(matches) == 0:
			if utf8.RuneCountInString(name) < len(name) && !utf8.ValidString(strings.Join(header, ",")) {
				return nil, datafile.Errorf("the header is not UTF-8, so column %q cannot be found. Save the file as \"CSV UTF-8\".", name)
			}
			continue
		}
		if i := slices.IndexFunc(builders, func(b *Builder) bool { return b.HeaderIndex == matches[0] }); i >= 0 {
			return nil, datafile.Errorf("column %d matches both %q and %q. Use one spelling of its name in the contract.", matches[0]+1, builders[i].Name, name)
		}
		builders = append(builders, &Builder{Name: name, HeaderIndex: matches[0], Levels: Dictionary{textBytes: textBytes}})
	}
	return builders, nil
}
